import { readFile, stat } from 'node:fs/promises';
import { getBOMEncoding, legacyHookDecode, TextDecoder } from '@exodus/bytes/encoding-lite.js';
import { badInput, codeOf, messageOf, type TaskReplayError } from '../model/errors.ts';

export const TEXT_FILE_LIMIT_BYTES = 256 * 2 ** 20;
const PIECE_BYTES = 4 * 2 ** 20;

/** The encoding that a file's byte order mark gives. Without one it is UTF-8. */
export function encodingOf(start: Uint8Array): string {
  return getBOMEncoding(start) ?? 'utf-8';
}

export function decodeText(bytes: Uint8Array): string {
  return legacyHookDecode(bytes);
}

/** Undoes a checkout on Windows, which the first line shows. A patch of a file that really has CRLF is left alone. */
export function withUnixLines(text: string): string {
  return /^[^\n]*\r\n/.test(text) ? text.replaceAll('\r\n', '\n') : text;
}

/** Reads a user's file whole, or says why not. */
export async function readUserFile(path: string, limitBytes = TEXT_FILE_LIMIT_BYTES): Promise<Buffer> {
  const refuse = (error: unknown): never => {
    throw unreadable(path, error);
  };
  const { size } = await stat(path).catch(refuse);
  if (size > limitBytes) {
    const [has, limit] = [size, limitBytes].map((bytes) => Math.ceil(bytes / 2 ** 20));
    throw badInput(
      'file-too-large',
      `${path} is ${has} MB, and the limit is ${limit} MB. Split it or make it smaller.`,
    );
  }
  return readFile(path).catch(refuse);
}

/** Reads a user's text file, however it was saved. */
export async function readTextFile(path: string, limitBytes?: number): Promise<string> {
  return decodeText(await readUserFile(path, limitBytes));
}

/** The same, decoded a piece at a time, and again on each pass. The text of a large file takes twice its size. */
export async function readTextPieces(path: string): Promise<Iterable<string>> {
  const bytes = await readUserFile(path);
  return {
    *[Symbol.iterator]() {
      const decoder = new TextDecoder(encodingOf(bytes));
      for (let at = 0; at < bytes.length; at += PIECE_BYTES)
        yield decoder.decode(bytes.subarray(at, at + PIECE_BYTES), { stream: at + PIECE_BYTES < bytes.length });
    },
  };
}

export function unreadable(path: string, error: unknown): TaskReplayError {
  if (codeOf(error) === 'ENOENT') return badInput('no-such-file', `${path} does not exist. Check the path.`, error);
  if (codeOf(error) === 'EISDIR') return badInput('not-a-file', `${path} is a folder. Name a file.`, error);
  return badInput('unreadable', `${path} cannot be read (${messageOf(error)}). Check its permissions.`, error);
}
