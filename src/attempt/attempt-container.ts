import { existsSync } from 'node:fs';
import { readFile, rm, stat } from 'node:fs/promises';
import * as z from 'zod';
import type { TaskContext } from '../environment/environment.ts';
import {
  restoreContainer,
  saveContainer,
  savedAt,
  watchContainer,
  type SavedContainer,
} from '../grading/saved-container.ts';
import { snapshotOf } from '../grading/snapshot.ts';
import { judgesWholeContainer, type Task } from '../grading/task.ts';
import { writeFileAtomically } from '../host/durable-file.ts';
import { parseJson } from '../model/loose-json.ts';
import { Checkpoint, type BlobId } from '../model/text.ts';
import { exec } from '../sandbox/exec.ts';
import { IDLE_MINUTES, markRecorded } from '../sandbox/remote/lifeline.ts';
import type { Layer } from '../sandbox/sandbox.ts';
import type { Blobs } from '../store/blobs.ts';
import type { Journal } from '../store/journal.ts';
import { ALWAYS_IGNORED } from '../store/object-store.ts';
import type { Store } from '../store/store.ts';
import { Mirror } from './mirror.ts';
import { markStart } from './outside-files.ts';

/** The container that an attempt's commands run in. */
export interface AttemptContainer {
  mirror: Mirror;
  workdir: string;
  warnings: string[];
  network: boolean;
  /** An earlier process left it running. */
  adopted?: boolean;
  /** It was left for so long that its processes and services have ended. Only its files are of use. */
  hasIdled?: boolean;
  /** What was last saved of it, where the verdict depends on all of it. */
  saved?: SavedContainer;
}

// Agents lean on git diff and git status, so the container gets the one commit that the working copy has.
const ONE_COMMIT = [
  'test ! -e .git',
  'git init -q',
  'mkdir -p .git/info',
  `printf '%s\\n' ${ALWAYS_IGNORED.join(' ')} >.git/info/exclude`,
  'git config user.name attempter',
  'git config user.email attempter@localhost',
  'git config core.looseCompression 0',
  'git config gc.auto 0',
  'git add -A',
  'git commit -qm Snapshot',
].join(' && ');

/** Starts it with the given files, and with all else that was saved of the attempt's last one. */
export async function startAttemptContainer(
  context: TaskContext,
  task: Task,
  journal: Journal,
  files: Checkpoint,
  { layer, lasting }: { layer?: Layer; lasting?: boolean },
): Promise<AttemptContainer> {
  const { blobs, checkpoints } = context.store;
  const { container: spec, workdir, seed, onAttach, warnings: unmet } = await task.environment(context);
  const snapshot = await snapshotOf(context, task);
  const image = layer ? await context.sandbox.extend(spec.image, layer, context) : spec.image;
  context.progress?.('Starting the container');
  const container = await context.sandbox.start(
    { ...spec, image, role: 'attempt', attempt: journal.id, lasting },
    context,
  );
  try {
    const before = judgesWholeContainer(task) ? await savedAt(blobs, journal) : undefined;
    // An image with no git is fine, so the result does not matter.
    await (before
      ? watchContainer(container)
      : exec(container, `${markStart(container)}; ${ONE_COMMIT}`, { cwd: workdir, signal: context.signal }));
    const saved = before && (await restoreContainer(context, container, before.state));
    const isRestored = before && before.state.layers.length > 0;
    if (isRestored) await watchContainer(container);
    const held = isRestored ? before.checkpoint : snapshot;
    const mirror = await Mirror.of(container, workdir, checkpoints.objects, held);
    await mirror.send(await checkpoints.objects.diff(held, files));
    const seeded =
      seed === undefined ? undefined : await exec(container, seed, { cwd: workdir, signal: context.signal });
    if (onAttach)
      await exec(container, `(${onAttach}) >/dev/null 2>&1 </dev/null &`, { cwd: workdir, signal: context.signal });
    const warnings = seeded?.exitCode
      ? [...unmet, `The seed command failed: ${seeded.output.trim().slice(-500)}`]
      : unmet;
    context.signal?.throwIfAborted();
    return { mirror, workdir, warnings, network: Boolean(spec.network), saved };
  } catch (error) {
    await container.remove().catch(() => {});
    throw error;
  }
}

/** Saves what has changed anywhere in it, if the task needs that, and gives a step's `container`. */
export async function saveAttemptContainer(
  blobs: Blobs,
  box: AttemptContainer | undefined,
): Promise<BlobId | undefined> {
  if (!box?.saved) return undefined;
  const { processes, serving } = box.saved;
  box.saved = await saveContainer(blobs, box.mirror.container, box.saved);
  // What idling has ended is still the attempt's, and starts again in the next container.
  if (box.hasIdled) box.saved = { ...box.saved, processes, serving };
  return blobs.putJson(box.saved);
}

const isStamp = (pair: unknown): boolean =>
  Array.isArray(pair) && pair.length === 2 && typeof pair[0] === 'string' && typeof pair[1] === 'string';
/** There are two for each file, and a schema of tuples is slow over so many. */
const Stamps = z.custom<[string, string][]>((value) => Array.isArray(value) && value.every(isStamp));
const Left = z.object({
  id: z.string(),
  /** Set while an agent or an editor works in it. If that is killed, the container goes, as its own would have. */
  isTakenOver: z.boolean().optional(),
  checkpoint: Checkpoint,
  workdir: z.string(),
  warnings: z.array(z.string()),
  network: z.boolean(),
  stamps: z.object({ first: Stamps, last: Stamps, skip: z.array(z.string()) }),
});

const notePath = (store: Store, attempt: string): string => store.cachePath('containers', attempt);

/** Whether a command may have left the attempt's container running. */
export function mayHaveContainer(store: Store, attempt: string): boolean {
  return existsSync(notePath(store, attempt));
}

/** Call it before the last look at a lasting container's files. It stays for whatever changes after this. */
export async function beforeLeaving({ mirror: { container }, workdir }: AttemptContainer): Promise<void> {
  // The look that follows reports a container that has gone.
  if (container.leave) await exec(container, markRecorded(workdir)).catch(() => {});
}

/** Lets a lasting container run on, with a note of what it holds for the next process. */
export async function leaveAttemptContainer(
  context: TaskContext,
  journal: Journal,
  box: AttemptContainer,
  checkpoint: Checkpoint,
): Promise<void> {
  const { mirror, workdir, warnings, network } = box;
  const left = { id: mirror.container.id, checkpoint, workdir, warnings, network, stamps: mirror.notes() };
  await writeNote(context.store, journal.id, left);
  mirror.container.leave?.();
}

async function readNote(store: Store, attempt: string): Promise<z.infer<typeof Left> | undefined> {
  return Left.safeParse(parseJson(await readFile(notePath(store, attempt), 'utf8').catch(() => ''))).data;
}

function writeNote(store: Store, attempt: string, left: z.infer<typeof Left>): Promise<void> {
  return writeFileAtomically(notePath(store, attempt), JSON.stringify(left), { sync: false });
}

/** Leaving the container again ends this. */
export async function markTakenOver(store: Store, attempt: string): Promise<void> {
  const left = await readNote(store, attempt);
  if (left) await writeNote(store, attempt, { ...left, isTakenOver: true });
}

/** The container that an earlier process left for this attempt, if it still runs. */
export async function adoptAttemptContainer(
  context: TaskContext,
  task: Task,
  journal: Journal,
  files: Checkpoint,
): Promise<AttemptContainer | undefined> {
  const { blobs, checkpoints } = context.store;
  const left = await readNote(context.store, journal.id);
  if (!left) return undefined;
  const container = await context.sandbox.adopt?.(left.id);
  if (!container || left.isTakenOver) {
    await container?.remove();
    await rm(notePath(context.store, journal.id), { force: true });
    return undefined;
  }
  // For a command, and the two errands as it is left. A saved container would take them for programs of the attempt's.
  if (!judgesWholeContainer(task)) void container.getReady?.(3);
  const mirror = await Mirror.of(container, left.workdir, checkpoints.objects, left.checkpoint, left.stamps);
  await mirror.send(await checkpoints.objects.diff(left.checkpoint, files));
  const saved = judgesWholeContainer(task) ? (await savedAt(blobs, journal)).state : undefined;
  const hasIdled = Date.now() - (await stat(notePath(context.store, journal.id))).mtimeMs > IDLE_MINUTES * 60_000;
  return {
    mirror,
    workdir: left.workdir,
    warnings: left.warnings,
    network: left.network,
    adopted: true,
    hasIdled,
    saved,
  };
}
