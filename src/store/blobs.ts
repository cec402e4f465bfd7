import { closeSync, existsSync, fstatSync, openSync, readSync } from 'node:fs';
import { readFile, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { writeFileAtomically } from '../host/durable-file.ts';
import { sha256 } from '../host/hash.ts';
import { machineFault } from '../model/errors.ts';
import type { TextPage } from '../model/text-page.ts';
import { BlobId, type Text } from '../model/text.ts';

const INLINE_CHARACTERS = 16_384;
const HEAD_CHARACTERS = 300;
export const PAGE_BYTES = 65_536;

const LONGEST_CHARACTER_BYTES = 4;
/** Every page is read into this one buffer, so that going through 500 MB of text takes no more memory than one page. */
const room = Buffer.allocUnsafe(PAGE_BYTES + LONGEST_CHARACTER_BYTES);
const continuesCharacter = (byte = 0): boolean => (byte & 0xc0) === 0x80;

/** Large outputs, traces and images, by hash. */
export class Blobs {
  constructor(readonly folder: string) {}

  pathOf(id: BlobId): string {
    const hash = BlobId.parse(id).slice('sha256-'.length);
    return join(this.folder, hash.slice(0, 2), hash.slice(2));
  }

  has(id: BlobId): boolean {
    return existsSync(this.pathOf(id));
  }

  async put(content: string | Uint8Array): Promise<BlobId> {
    const bytes = typeof content === 'string' ? Buffer.from(content) : content;
    const id = `sha256-${sha256(bytes)}`;
    const path = this.pathOf(id);
    // Touching a blob that is already there keeps a prune in another process away from it.
    await utimes(path, new Date(), new Date()).catch(() =>
      writeFileAtomically(path, bytes, { partialIn: this.folder }),
    );
    return id;
  }

  async get(id: BlobId): Promise<Buffer> {
    return readFile(this.pathOf(id)).catch((error: unknown) => {
      throw this.missing(id, error);
    });
  }

  /** A page of a text that cuts no character. A negative offset counts from the end. One that fails the sieve has no text. */
  async page(id: BlobId, offset = 0, sieve?: (bytes: Buffer) => boolean): Promise<TextPage> {
    // One turn of the event loop and a short blocking read cost a fifth of four trips through the thread pool.
    await setImmediate();
    const path = this.pathOf(id);
    let file: number | undefined;
    try {
      file = openSync(path, 'r');
      const { size } = fstatSync(file);
      const at = offset < 0 ? Math.max(0, size + offset) : Math.min(offset, size);
      const read = readSync(file, room, 0, room.length, at);
      let [from, to] = [0, Math.min(read, PAGE_BYTES)];
      while (from < Math.min(LONGEST_CHARACTER_BYTES - 1, to) && continuesCharacter(room[from])) from++;
      while (to < read && continuesCharacter(room[to])) to++;
      const text = !sieve || sieve(room.subarray(from, to)) ? room.toString('utf8', from, to) : '';
      return { text, start: at + from, end: at + to, size };
    } catch (error) {
      throw this.missing(id, error);
    } finally {
      if (file !== undefined) closeSync(file);
    }
  }

  async putJson(value: unknown): Promise<BlobId> {
    return this.put(JSON.stringify(value));
  }

  async getJson(id: BlobId): Promise<unknown> {
    return JSON.parse((await this.get(id)).toString());
  }

  async putText(text: string): Promise<Text> {
    if (text.length <= INLINE_CHARACTERS) return text;
    const bytes = Buffer.from(text);
    // Decoded afresh, since a slice would keep the whole text in memory.
    const head = bytes.toString('utf8', 0, 4 * HEAD_CHARACTERS).slice(0, HEAD_CHARACTERS);
    return { head, blob: await this.put(bytes), bytes: bytes.length };
  }

  async getText(text: Text | undefined): Promise<string> {
    return typeof text === 'object' ? (await this.get(text.blob)).toString() : (text ?? '');
  }

  /** At least the last `characters` of a text, up to a page, without reading the rest. */
  async getTail(text: Text | undefined, characters: number): Promise<string> {
    if (typeof text !== 'object') return text ?? '';
    return (await this.page(text.blob, -Math.min(PAGE_BYTES, LONGEST_CHARACTER_BYTES * characters))).text;
  }

  private missing(id: BlobId, cause: unknown): Error {
    return machineFault(
      'blob-missing',
      `${this.pathOf(id)} is missing from the store. Restore it from a backup.`,
      cause,
    );
  }
}
