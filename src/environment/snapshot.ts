import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { z } from 'zod';
import { renameWithRetry } from '../host/durable-file.ts';
import { sha256 } from '../host/hash.ts';
import { partialPath } from '../host/partial.ts';
import { badInput } from '../model/errors.ts';
import { changedPaths, type FileChanges, type FileEntry } from '../model/files.ts';
import type { Store } from '../store/store.ts';
import type { Snapshot } from './environment.ts';
import { hashFolder, listFolder, readEntry, readFolder, stampFolder, writeFolder } from './folder.ts';

type Stored = { store: Store };

/** Version 1 could hold wrong bytes from a damaged repository, and lacked the modes that the disk had lost. */
const CACHE_VERSION = 2;

const folderHashes = new Map<string, { stamp: string; hash: string }>();

/** The snapshot that `fill` writes into a new folder. `inputs` must fix its content: with the same ones, it runs once. */
export async function cachedSnapshot(
  { store }: Stored,
  inputs: unknown,
  fill: (folder: string) => Promise<void>,
): Promise<Snapshot> {
  const at = (key: string): Snapshot => ({ key, folder: store.cachePath('snapshots', key.slice(0, 32)) });
  const make = async (): Promise<string> => {
    const partial = partialPath(store.cachePath('snapshots', 'new'));
    try {
      await fill(partial);
      const { key, folder } = at(await hashFolder(partial));
      await renameWithRetry(partial, folder).catch((error: unknown) => {
        if (!existsSync(folder)) throw error;
      });
      return key;
    } finally {
      await rm(partial, { recursive: true, force: true });
    }
  };
  const memo = store.memo('snapshot-keys', [CACHE_VERSION, inputs], z.string());
  return at(await memo.get(make, (key) => existsSync(at(key).folder)));
}

export function isDependency(path: string): boolean {
  return /(^|\/)node_modules(\/|$)/.test(path);
}

/** A copy of a folder as it now stands: all but `.git` and `node_modules`, or just `paths`. */
export async function folderSnapshot(context: Stored, folder: string, paths?: string[]): Promise<Snapshot> {
  const taken = paths ?? (await listFolder(folder, isDependency));
  const stamp = await stampFolder(folder, taken);
  const snapshot = await cachedSnapshot(context, ['folder', stamp], (target) =>
    writeFolder(target, readFolder(folder, taken)),
  );
  folderHashes.set(folder, { stamp, hash: snapshot.key });
  return snapshot;
}

/** As `hashFolder`. Each grading asks for it, so the files are read again only once one of them has been touched. */
export async function folderHash(folder: string, paths: string[]): Promise<string> {
  const [known, stamp] = [folderHashes.get(folder), await stampFolder(folder, paths)];
  const hash = known?.stamp === stamp ? known.hash : await hashFolder(folder, paths);
  folderHashes.set(folder, { stamp, hash });
  return hash;
}

/** `name` is what to call the patch when it does not apply. */
export async function patchedSnapshot(
  context: Stored,
  base: Snapshot,
  patch: Uint8Array,
  name: string,
): Promise<Snapshot> {
  return cachedSnapshot(context, ['patched', base.key, sha256(patch)], async (folder) => {
    const { checkpoints } = context.store;
    const before = await checkpoints.fromFiles(readFolder(base.folder));
    const { checkpoint: after, refusal } = await checkpoints.apply(before, patch);
    if (!after || after === before) {
      const cause = refusal ?? 'it is empty';
      throw badInput('bad-patch', `${name} does not apply to the snapshot (${cause}). Make it again with git diff.`);
    }
    const { remove, write } = await checkpoints.changes(before, after);
    const replaced = new Set(changedPaths({ remove, write }));
    const unchanged = (await listFolder(base.folder)).filter((path) => !replaced.has(path));
    async function* files(): AsyncIterable<FileEntry> {
      yield* readFolder(base.folder, unchanged);
      yield* write;
    }
    await writeFolder(folder, files());
  });
}

/** What turns one snapshot into another. */
export async function snapshotChanges(from: Snapshot, to: Snapshot): Promise<FileChanges> {
  if (from.key === to.key) return { remove: [], write: [] };
  const gone = new Set(await listFolder(from.folder));
  const write: FileChanges['write'] = [];
  for await (const file of readFolder(to.folder)) {
    const before = gone.delete(file.path) ? await readEntry(from.folder, file.path) : undefined;
    if (before?.mode !== file.mode || Buffer.compare(before.content, file.content) !== 0) write.push(file);
  }
  return { remove: [...gone], write };
}
