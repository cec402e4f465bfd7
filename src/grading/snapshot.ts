import { readOnce, type Snapshot, type TaskContext } from '../environment/environment.ts';
import { readFolder } from '../environment/folder.ts';
import type { Task } from './task.ts';
import { sha256 } from '../host/hash.ts';
import { badInput } from '../model/errors.ts';
import { Checkpoint } from '../model/text.ts';

export interface AttemptFiles {
  snapshot: Checkpoint;
  checkpoint: Checkpoint;
}

export function assertRunnable({ info }: Task): void {
  if (info.unsupported) throw badInput('unsupported-task', `${info.id} cannot be run: ${info.unsupported}`);
}

/** The task's snapshot as a checkpoint. */
export async function snapshotOf(context: TaskContext, task: Task): Promise<Checkpoint> {
  assertRunnable(task);
  return checkpointOf(context, await task.snapshot(context));
}

export async function checkpointOf(context: TaskContext, { folder, key }: Snapshot): Promise<Checkpoint> {
  const { checkpoints } = context.store;
  return readOnce(context, checkpoints, key, () =>
    context.store.memo('snapshot-checkpoints', key, Checkpoint).get(
      () => checkpoints.fromFiles(readFolder(folder), context.signal),
      (known) => checkpoints.has(known),
    ),
  );
}

/** The files with the reference solution applied. `refusal` says why there are none. */
export async function solvedCheckpoint(
  context: TaskContext,
  task: Task,
): Promise<{ checkpoint?: Checkpoint; refusal?: string }> {
  const patch = await task.solution(context);
  return patch ? patchedCheckpoint(context, await snapshotOf(context, task), patch) : {};
}

/** A grading of the solution applies it up to three times, and each takes an index of the whole snapshot. */
export function patchedCheckpoint(
  context: TaskContext,
  snapshot: Checkpoint,
  patch: Uint8Array | string,
): Promise<{ checkpoint?: Checkpoint; refusal?: string }> {
  const { checkpoints } = context.store;
  return readOnce(context, checkpoints, `${snapshot} ${sha256(patch)}`, () => checkpoints.apply(snapshot, patch));
}

/** An attempt's files, carried over to the task's snapshot as it is today, which may not be the one it began from. */
export async function onCurrentSnapshot(
  context: TaskContext,
  task: Task,
  given: AttemptFiles | Promise<AttemptFiles>,
): Promise<{ snapshot: Checkpoint; checkpoint?: Checkpoint; refusal?: string }> {
  const { checkpoints } = context.store;
  const [files, snapshot] = await Promise.all([given, snapshotOf(context, task)]);
  if (snapshot === files.snapshot) return files;
  return {
    snapshot,
    ...(await checkpoints.apply(snapshot, await checkpoints.patch(files.snapshot, files.checkpoint))),
  };
}
