import type { Task } from '../grading/task.ts';
import { canRerun } from '../model/rerun.ts';
import { plural } from '../model/wording.ts';
import { knownGradings } from '../replay/checkpoint-gradings.ts';
import type { Journal } from '../store/journal.ts';
import type { Store } from '../store/store.ts';
import { patchOf } from '../store/whole-step.ts';
import { roughTime, usualCost } from '../validate/estimate.ts';

export interface ExplainEstimate {
  gradings: number;
  ms: number;
  text: string;
}

/** The same files twice more, the reference, and the repair once more. */
const FIXED_GRADINGS = 4;

/** It runs nothing. The search takes about two gradings each time that the number of hunks doubles. */
export async function estimateExplaining(store: Store, task: Task, journal: Journal): Promise<ExplainEstimate> {
  if (task.kind === 'choice') return { gradings: 0, ms: 0, text: 'A choice takes no grading.' };
  const patches = `${(await patchOf(store, journal.summary)).toString()}\n${(await task.hidden.solutionText?.()) ?? ''}`;
  const hunks = Math.max(1, patches.match(/^@@ /gm)?.length ?? 0);
  const watched = task.grader.type === 'tests' && task.grader.watchedPlan ? 2 : 0;
  const gradings = FIXED_GRADINGS + Math.round(2 * Math.log2(hunks)) - 1 + watched + (journal.summary.verdict ? 0 : 1);
  const measured = [...(await knownGradings(journal)).values()].findLast(({ durationMs }) => durationMs);
  // A grading that took browser states ran twice.
  const eachMs = measured?.durationMs
    ? measured.durationMs / (measured.browser ? 2 : 1)
    : (await usualCost(store, task.info)).ms;
  const ms = Math.round(gradings * eachMs);
  const rerun = canRerun(journal.summary) ? `, after a re-run of its ${plural(journal.summary.steps, 'step')}` : '';
  return { gradings, ms, text: `About ${plural(gradings, 'run')} of the grader, ${roughTime(ms)}${rerun}.` };
}
