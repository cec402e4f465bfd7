import type { TaskContext } from '../environment/environment.ts';
import { gradeCheckpoint, type GradingRules } from '../grading/grade.ts';
import { savedAt } from '../grading/saved-container.ts';
import { judgesWholeContainer, type Task } from '../grading/task.ts';
import type { Grading } from '../model/grading.ts';
import type { IndexedStep, Step } from '../model/step.ts';
import type { Checkpoint } from '../model/text.ts';
import type { Journal } from '../store/journal.ts';
import type { AttemptFiles } from './attempt-files.ts';
import { markLook } from './create.ts';

interface Graded {
  task: Task;
  journal: Journal;
  snapshot: Checkpoint;
  append(step: Step): Promise<IndexedStep>;
}

/** Grades an attempt whose files and container have just been recorded, and appends the step. */
export async function gradeAttempt(
  context: TaskContext,
  attempt: Graded,
  files: AttemptFiles,
  rules: GradingRules & { final?: boolean },
): Promise<IndexedStep & { grading: Grading }> {
  const [{ snapshot, journal, task }, { checkpoint, container: box }] = [attempt, files];
  const choice = journal.outlines.findLast(({ kind }) => kind === 'choice');
  const proposal = choice && (await journal.step(choice.index)).proposal;
  const saved = judgesWholeContainer(task) ? await savedAt(context.store.blobs, journal) : undefined;
  // The tests go into the attempt's own container only where a restored copy would not do. That one is then replaced,
  // so that the attempt never meets what they left, unless it holds files that were not saved.
  const isIrreplaceable = Boolean(saved?.state.unsaved.length) && !rules.final;
  const isRunning = Boolean(saved?.state.processes.length || saved?.state.serving);
  const live =
    box && saved && (rules.final || isRunning || isIrreplaceable)
      ? { container: box.mirror.container, network: box.network }
      : undefined;
  if (live && !isIrreplaceable) files.release();
  try {
    const grading = await gradeCheckpoint(context, task, { snapshot, checkpoint, proposal, live, saved }, rules);
    // A save may have come while the grader ran.
    const step = await attempt.append({ kind: 'grading', actor: 'system', grading: { ...grading, checkpoint } });
    return { ...step, grading };
  } finally {
    if (live)
      await (isIrreplaceable
        ? markLook(journal, 'a container in which the grader had run')
        : live.container.remove().catch(() => {}));
  }
}
