import { lstatSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import type { Work } from '../model/work.ts';
import type { Store } from './store.ts';

export interface StoredFile {
  path: string;
  bytes: number;
  modifiedMs: number;
}

/** The files at or below a path. What goes away meanwhile is left out. */
export async function* filesBelow(path: string): AsyncGenerator<StoredFile> {
  const waiting = [path];
  for (let next = waiting.pop(), seen = 0; next !== undefined; next = waiting.pop()) {
    // Blocking calls are several times faster, so other work gets its turn between batches.
    if (++seen % 256 === 0) await setImmediate();
    const stats = lstatSync(next, { throwIfNoEntry: false });
    if (stats?.isDirectory()) for (const name of await readdir(next).catch(() => [])) waiting.push(join(next, name));
    else if (stats) yield { path: next, bytes: stats.size, modifiedMs: stats.mtimeMs };
  }
}

export async function bytesBelow(path: string, signal?: AbortSignal): Promise<number> {
  let total = 0;
  for await (const { bytes } of filesBelow(path)) {
    signal?.throwIfAborted();
    total += bytes;
  }
  return total;
}

const PART_NAMES: Record<string, string> = {
  attempts: 'journals',
  blobs: 'outputs, traces and images',
  'checkpoints.git': 'checkpoints',
  work: 'working copies',
};

/** The store's size, by part, largest first. */
export async function sizeOf(
  { folder }: Store,
  { signal }: Work = {},
): Promise<{ bytes: number; parts: { name: string; bytes: number }[] }> {
  const names = (await readdir(folder)).filter((name) => !['leases', 'store.json'].includes(name));
  const parts = await Promise.all(
    names.map(async (name) => ({
      name: PART_NAMES[name] ?? name,
      bytes: await bytesBelow(join(folder, name), signal),
    })),
  );
  return { bytes: parts.reduce((sum, { bytes }) => sum + bytes, 0), parts: parts.sort((a, b) => b.bytes - a.bytes) };
}
