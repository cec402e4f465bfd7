import { PAGE_BYTES } from '../store/blobs.ts';

const [ESCAPE, BRACKET, SEMICOLON, ZERO, NINE, A, Z, M] = [0x1b, 0x5b, 0x3b, 0x30, 0x39, 0x41, 0x5a, 0x6d];
const LONGEST_PARAMETERS = 64;
const plain = Buffer.allocUnsafe(2 * PAGE_BYTES);

/**
 * Tells from a page's bytes that a query is not in it, so that a search decodes only the few pages that may hold it.
 * It never turns away a page that `excerptOf` would find the query in.
 */
export function sieveFor(query: string): (page: Buffer) => boolean {
  // Only ASCII letters have a case that one byte shows, so the longest ASCII part stands for the query.
  const [part = ''] = query.split(/[^ -~]+/).sort((a, b) => b.length - a.length);
  const needle = Buffer.from(part.toLowerCase());
  return (page) => plain.subarray(0, copyPlain(page)).includes(needle);
}

/** Copies a page in lower case and without its colours, and gives the length. */
function copyPlain(page: Buffer): number {
  let length = 0;
  for (let at = 0, size = page.length; at < size; at++) {
    const byte = page[at]!;
    const end = byte === ESCAPE ? endOfColour(page, at) : -1;
    if (end >= 0) at = end;
    else plain[length++] = byte >= A && byte <= Z ? byte | 0x20 : byte;
  }
  return length;
}

function endOfColour(page: Buffer, start: number): number {
  if (page[start + 1] !== BRACKET) return -1;
  for (let at = start + 2; at < page.length && at <= start + 2 + LONGEST_PARAMETERS; at++) {
    const byte = page[at]!;
    if (byte === M) return at;
    if (byte !== SEMICOLON && (byte < ZERO || byte > NINE)) break;
  }
  return -1;
}
