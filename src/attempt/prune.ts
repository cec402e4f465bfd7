import { clearPartials } from '../host/partial.ts';
import { readdir, rm, stat, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import type { AttemptSummary } from '../model/attempt.ts';
import type { Checkpoint } from '../model/text.ts';
import { plural } from '../model/wording.ts';
import { pacer, type Work } from '../model/work.ts';
import { References } from '../store/references.ts';
import { bytesBelow, filesBelow, type StoredFile } from '../store/size.ts';
import type { Store } from '../store/store.ts';
import { NO_FILES } from '../store/checkpoints.ts';
import { WorkingCopy, workingCopyPath } from './working-copy.ts';

/** Beside what nothing refers to, which always goes. */
export interface PruneChoice {
  attempts?: string[];
  /** Ended attempts this old. Those of a run are kept, since its report opens them. */
  olderThanDays?: number;
  /** The gradings that validation and test runs made. */
  gradings?: boolean;
  /** Snapshots and downloads, which are made again when needed. */
  cache?: boolean;
  /** Also removes the attempts whose working copy has work that no step holds. */
  discardUnrecorded?: boolean;
}

export interface PrunePlan {
  attempts: string[];
  /** Named or old enough, but in use by a window or a command. */
  inUse: string[];
  /** Named or old enough, but spared, since the working copy has these files and no step does. */
  unrecorded: { attempt: string; workingCopy: string; files: string[] }[];
  /** About how much it frees. */
  bytes: number;
  /** Cancelled, it leaves the store whole, with some of that removed. */
  apply(work?: Work): Promise<void>;
}

/** Another process may have stored something newer than this, and not yet have written the step that refers to it. */
const GRACE_MS = 60 * 60_000;
const OWN_FOLDERS = ['attempts', 'blobs', 'cache', 'checkpoints.git', 'leases', 'work'];

/** Says what a prune would remove, and changes nothing. A fork has its own steps, so it loses nothing with its parent. */
export async function planPrune(
  store: Store,
  choice: PruneChoice,
  { graceMs = GRACE_MS, ...work }: Work & { graceMs?: number } = {},
): Promise<PrunePlan> {
  const named = new Set(
    await Promise.all((choice.attempts ?? []).map(async (id) => (await store.attempts.open(id)).id)),
  );
  const [chosen, inUse, unrecorded]: [AttemptSummary[], string[], PrunePlan['unrecorded']] = [[], [], []];
  for (const summary of await store.attempts.list({ all: true })) {
    const { id } = summary.header;
    if (!named.has(id) && !isChosen(summary, choice)) continue;
    work.signal?.throwIfAborted();
    const kept = await unrecordedWork(store, summary, choice);
    if (await store.leases.isHeld(id)) inUse.push(id);
    else if (kept.files.length > 0) unrecorded.push(kept);
    else chosen.push(summary);
  }
  const attempts = chosen.map(({ header }) => header.id);
  const { paths, trees } = await garbage(store, new Set(attempts), graceMs, work);
  const cache = choice.cache ? [store.cachePath()] : [];
  let bytes = await unusedCheckpointBytes(store, trees);
  for (const path of [...attempts.map((id) => store.attempts.pathOf(id)), ...paths, ...cache])
    bytes += await bytesBelow(path, work.signal);

  async function apply(removing: Work = {}): Promise<void> {
    const pace = pacer(removing);
    const lease = await store.leases.take('prune', 'The store');
    try {
      for (const [done, summary] of chosen.entries()) {
        pace(() => `Removing: ${plural(chosen.length - done, 'attempt')} to go`);
        const { attempt, files } = await unrecordedWork(store, summary, choice);
        if (files.length === 0 && !(await store.leases.isHeld(attempt))) await store.attempts.remove(attempt);
      }
      // Worked out afresh: a fork may have been made since the preview.
      const now = await garbage(store, new Set(), graceMs, removing);
      for (const path of [...now.paths, ...cache, store.cachePath('snapshot-checkpoints')])
        await rm(path, { recursive: true, force: true });
      await clearPartials(store.attempts.folder);
      await collectCheckpoints(store, now.trees, graceMs);
    } finally {
      await lease.release();
    }
  }
  return { attempts, inUse, unrecorded, bytes, apply };
}

async function unrecordedWork(
  store: Store,
  { header, checkpoint = NO_FILES }: AttemptSummary,
  { discardUnrecorded }: PruneChoice,
): Promise<PrunePlan['unrecorded'][number]> {
  const workingCopy = workingCopyPath(store, header.id, header.taskId);
  const copy = discardUnrecorded ? undefined : await WorkingCopy.find(store, workingCopy);
  return { attempt: header.id, workingCopy, files: (await copy?.unrecordedWork(checkpoint)) ?? [] };
}

function isChosen({ header, updatedAt }: AttemptSummary, { olderThanDays, gradings }: PruneChoice): boolean {
  if (gradings && header.purpose) return true;
  if (olderThanDays === undefined || header.run || !(header.ending ?? header.source)) return false;
  return Date.parse(updatedAt) < Date.now() - olderThanDays * 86_400_000;
}

async function garbage(
  store: Store,
  going: Set<string>,
  graceMs: number,
  work: Work,
): Promise<{ paths: string[]; trees: Checkpoint[] }> {
  const isOld = ({ modifiedMs }: Pick<StoredFile, 'modifiedMs'>): boolean => modifiedMs <= Date.now() - graceMs;
  const references = new References(store.blobs);
  const [paths, pace] = [[] as string[], pacer(work)];
  let seen = 0;
  const howFar = (): string => `Finding what is in use: ${plural(seen, 'file')} so far`;
  const others = (await readdir(store.folder)).filter((name) => !OWN_FOLDERS.includes(name));
  for (const folder of ['attempts', ...others]) {
    for await (const file of filesBelow(join(store.folder, folder))) {
      seen++;
      pace(howFar);
      if (file.path.endsWith('.partial') && isOld(file)) paths.push(file.path);
      else if (!going.has(basename(file.path, '.jsonl'))) await references.addFile(file.path);
    }
  }
  for await (const file of filesBelow(store.blobs.folder)) {
    seen++;
    pace(howFar);
    const id = `sha256-${basename(dirname(file.path))}${basename(file.path)}`;
    if (!references.blobs.has(id) && isOld(file)) paths.push(file.path);
  }
  for (const id of await readdir(store.workPath('')).catch(() => [])) {
    if (going.has(id) || !store.attempts.has(id)) paths.push(store.workPath(id));
  }
  for (const name of await readdir(store.checkpoints.objects.folder).catch(() => [])) {
    const path = join(store.checkpoints.objects.folder, name);
    if (
      /\.partial|^fast_import_crash_/.test(name) &&
      isOld({ modifiedMs: (await stat(path).catch(() => undefined))?.mtimeMs ?? Infinity })
    )
      paths.push(path);
  }
  const input = [...references.checkpoints].map((hash) => `${hash}\n`).join('');
  const kinds = await store.checkpoints.objects.git(['cat-file', '--batch-check'], { input });
  return { paths, trees: kinds.toString().match(/^[0-9a-f]{40}(?= tree)/gm) ?? [] };
}

async function unusedCheckpointBytes({ checkpoints: { objects } }: Store, trees: Checkpoint[]): Promise<number> {
  const input = trees.map((tree) => `${tree}\n`).join('');
  const used = trees.length ? await objects.git(['rev-list', '--objects', '--disk-usage', '--stdin'], { input }) : '0';
  return Math.max(0, (await bytesBelow(join(objects.folder, 'objects'))) - Number(used.toString()));
}

/** Git keeps what refs reach, so each checkpoint in use gets one. */
async function collectCheckpoints(
  { checkpoints: { objects } }: Store,
  trees: Checkpoint[],
  graceMs: number,
): Promise<void> {
  await writeFile(join(objects.folder, 'packed-refs'), trees.map((tree) => `${tree} refs/kept/${tree}\n`).join(''));
  const expiry = graceMs === 0 ? 'now' : `${Math.ceil(graceMs / 1000)}.seconds.ago`;
  await objects.git([
    '-c',
    'gc.writeCommitGraph=false',
    '-c',
    'repack.writeBitmaps=false',
    'gc',
    '--quiet',
    `--prune=${expiry}`,
  ]);
}
