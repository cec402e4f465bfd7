// A container that runs on between commands, and the note by which the next process takes it up.
import { existsSync } from 'node:fs';
import { readFile, rm, stat } from 'node:fs/promises';
import * as z from 'zod';
import type { TaskContext } from '../environment/environment.ts';
import { savedAt } from '../grading/saved-container.ts';
import { judgesWholeContainer, type Task } from '../grading/task.ts';
import { writeFileAtomically } from '../host/durable-file.ts';
import { parseJson } from '../model/loose-json.ts';
import { Checkpoint } from '../model/text.ts';
import { IDLE_MINUTES } from '../sandbox/remote/lifeline.ts';
import type { Journal } from '../store/journal.ts';
import type { Store } from '../store/store.ts';
import type { AttemptContainer } from './attempt-container.ts';
import { Mirror } from './mirror.ts';

/** A command, and the search for files outside the working folder. */
export const EXECS_A_COMMAND = 2;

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

/** Notes what a lasting container holds, for the next process. */
export function noteContainer(
  store: Store,
  attempt: string,
  box: AttemptContainer,
  checkpoint: Checkpoint,
): Promise<void> {
  const { mirror, workdir, warnings, network } = box;
  const left = { id: mirror.container.id, checkpoint, workdir, warnings, network, stamps: mirror.notes() };
  return writeNote(store, attempt, left);
}

/** Whether a container that this process noted, and still holds, can run a command as it is. */
export async function isStillReady(store: Store, attempt: string, box: AttemptContainer): Promise<boolean> {
  return !(await hasIdled(store, attempt)) && !(await box.mirror.causeOfLoss());
}

async function hasIdled(store: Store, attempt: string): Promise<boolean> {
  return Date.now() - (await stat(notePath(store, attempt))).mtimeMs > IDLE_MINUTES * 60_000;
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
  // A saved container would take them for programs of the attempt's.
  if (!judgesWholeContainer(task)) void container.getReady?.(EXECS_A_COMMAND);
  const mirror = await Mirror.of(container, left.workdir, checkpoints.objects, left.checkpoint, left.stamps);
  await mirror.send(await checkpoints.objects.diff(left.checkpoint, files));
  const saved = judgesWholeContainer(task) ? (await savedAt(blobs, journal)).state : undefined;
  return {
    mirror,
    workdir: left.workdir,
    warnings: left.warnings,
    network: left.network,
    adopted: true,
    hasIdled: await hasIdled(context.store, journal.id),
    saved,
  };
}
