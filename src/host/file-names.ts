// On Linux a file's name is bytes, which need not be UTF-8. In our strings, each byte that is not part of a UTF-8
// character is a lone surrogate from U+DC80 to U+DCFF, as in Python, so that every name comes back as it was.
import { isUtf8 } from 'node:buffer';
import { join } from 'node:path';

const RAW_BYTE = /([\udc80-\udcff])/u;

export function hasRawBytes(name: string): boolean {
  // The first test is several times quicker, and few names pass it.
  return /[\udc80-\udcff]/.test(name) && RAW_BYTE.test(name);
}

export function decodeNames(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  let text = '';
  for (let at = 0; at < bytes.length;) {
    const length = [1, 2, 3, 4].find((count) => isUtf8(bytes.subarray(at, at + count)));
    text += length ? bytes.toString('utf8', at, at + length) : String.fromCharCode(0xdc00 + bytes.readUInt8(at));
    at += length ?? 1;
  }
  return text;
}

export function encodeNames(text: string): Buffer {
  const parts = text.split(RAW_BYTE);
  return Buffer.concat(parts.map((part, i) => (i % 2 ? Buffer.of(part.charCodeAt(0) - 0xdc00) : Buffer.from(part))));
}

/** A path for node:fs. */
export function pathOnDisk(...segments: string[]): string | Buffer {
  const path = join(...segments);
  return hasRawBytes(path) ? encodeNames(path) : path;
}
