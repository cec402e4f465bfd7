import { mkdir, open, rename, rm, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf } from '../model/errors.ts';
import { partialPath } from './partial.ts';

const RETRY_WAITS_MS = [10, 20, 50, 100, 200, 400, 800, 1600];

/** Windows refuses a rename for as long as a virus scanner, an indexer or a reader has either file open. */
export async function renameWithRetry(from: string, to: string): Promise<void> {
  for (const waitMs of RETRY_WAITS_MS) {
    try {
      return await rename(from, to);
    } catch (error) {
      if (!['EPERM', 'EACCES', 'EBUSY'].includes(codeOf(error) ?? '')) throw error;
      await sleep(waitMs);
    }
  }
  await rename(from, to);
}

/** Replaces a file whole or not at all. `sync: false` suits a file that can be made again. `partialIn` is on the same disk. */
export async function writeFileAtomically(
  path: string,
  content: string | Uint8Array | AsyncIterable<string | Uint8Array>,
  { sync = true, partialIn = dirname(path) } = {},
): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  const partial = partialPath(join(partialIn, basename(path)));
  try {
    const file = await open(partial, 'wx');
    try {
      await writeFile(file, content);
      if (sync) await file.datasync();
    } finally {
      await file.close();
    }
    await renameWithRetry(partial, path);
  } catch (error) {
    await rm(partial, { force: true }).catch(() => {});
    // Nobody knows the file by its temporary name.
    throw error instanceof Error && 'path' in error && error.path === partial ? Object.assign(error, { path }) : error;
  }
}
