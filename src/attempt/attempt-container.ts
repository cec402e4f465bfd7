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
import type { BlobId, Checkpoint } from '../model/text.ts';
import { exec } from '../sandbox/exec.ts';
import type { Layer } from '../sandbox/sandbox.ts';
import type { Blobs } from '../store/blobs.ts';
import type { Journal } from '../store/journal.ts';
import { ALWAYS_IGNORED } from '../store/object-store.ts';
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
