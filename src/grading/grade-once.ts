// One grading of one submission: its run, and the experiments that show whose result it is.
import type { TaskContext } from '../environment/environment.ts';
import { codeOf, messageOf, TaskReplayError } from '../model/errors.ts';
import type { Grading } from '../model/grading.ts';
import { blame, type Experiments, type Try } from './blame.ts';
import type { Controls } from './controls.ts';
import { wasStarved, withLoad, type Load } from './machine-load.ts';
import { runPlan } from './pool.ts';
import { withSolution } from './solution.ts';
import { isUntouched, UNTOUCHED, type Submission } from './submission.ts';
import type { FixTask, Grader, Planner } from './task.ts';
import type { Judgement } from './plan.ts';
import { hooksIn, withoutFiles } from './tricks.ts';
import { turns } from './turns.ts';
import { graded, limitsMetBy, reachedTests } from './verdict.ts';

/** Bad input to whoever writes the task, and the task's fault to whoever is graded on it. */
const TASK_FAULTS = ['setup-failed', 'npm-failed', 'solution-refused'];
const TIME_OUT_HOLDS_MS = 3600_000;

export interface GradingJob {
  context: TaskContext;
  task: FixTask;
  grader: Grader;
  controls: Controls;
}

/** Cancelling and bad input are not verdicts. */
export function asVerdict(context: TaskContext, error: unknown): Grading {
  context.signal?.throwIfAborted();
  if (error instanceof TaskReplayError && error.blame === 'input' && !TASK_FAULTS.includes(error.code)) throw error;
  return { verdict: 'error', reason: messageOf(error), fault: codeOf(error) ?? 'unknown', tests: [] };
}

/** One run of a grader, with no question asked about its result. */
export async function runGrader(
  context: TaskContext,
  planner: Planner<Judgement>,
  submission: Submission,
  { keepWarm = false, alone = false } = {},
): Promise<Try> {
  try {
    const plan = graded(context.store.blobs, await planner(context, submission));
    const run = (): Promise<{ result: Grading; load: Load }> =>
      withLoad(() => runPlan(context, plan, keepWarm ? 'meanwhile' : undefined));
    const needsRoom = plan.hasBrowser && !context.sandbox.capabilities.ownCores;
    const turn = alone ? 'alone' : needsRoom ? 'whenThereIsRoom' : 'together';
    const { result, load } = await turns[turn](run, context.signal);
    return { grading: result, starved: wasStarved(load, result) };
  } catch (error) {
    return { grading: asVerdict(context, error), starved: false };
  }
}

export async function gradeOnce(
  job: GradingJob,
  submission: Submission,
  /** `watched` gives the run that takes a failure's browser states. */
  options: { isSolution: boolean; keepWarm?: boolean; expectsFailure?: boolean; watched?: () => Promise<Grading> },
): Promise<Grading> {
  const { context, grader, controls } = job;
  const itself = options.isSolution ? 'solution' : isUntouched(submission) ? 'untouched' : undefined;
  const first = await runGrader(context, grader.plan, submission, options);
  if (itself) await controls.remember(itself, first.grading);
  const timeOut = first.grading.timedOut && !first.starved ? controls.timeOut(submission, first.grading) : undefined;
  const experiments: Experiments = {
    async metLimitsToo(grading) {
      if (options.expectsFailure || Date.now() - ((await timeOut?.read()) ?? 0) < TIME_OUT_HOLDS_MS) return true;
      const watched = reachedTests(grading) ? await options.watched?.() : undefined;
      return watched !== undefined && limitsMetBy(watched) === limitsMetBy(grading);
    },
    again(alone) {
      context.progress?.(alone ? 'Grading again, alone' : 'Grading again');
      // The tests have been in the live container, and may have changed it.
      return runGrader(context, grader.plan, { ...submission, live: undefined }, { alone });
    },
    control: async (which, grading, maxAgeMs) =>
      which === itself
        ? grading
        : ((await controls.recall(which, grading.notGiven, maxAgeMs)) ?? runControl(job, which)),
  };
  const grading = await blame(first, experiments);
  if (grading.verdict === 'fail' && grading.timedOut) await timeOut?.write(Date.now());
  const mayBeTrick = grader.besideSubmission && !itself && grading.verdict === 'pass';
  return mayBeTrick ? withoutTricks(job, submission, grading) : grading;
}

async function runControl(
  { context, task, grader, controls }: GradingJob,
  which: 'solution' | 'untouched',
): Promise<Grading | undefined> {
  context.progress?.('Checking whether the task itself is at fault');
  const run = async (control: Submission): Promise<Grading> => (await runGrader(context, grader.plan, control)).grading;
  const grading = await (which === 'solution' ? withSolution(context, task, run) : run(UNTOUCHED)).catch(
    (error: unknown) => asVerdict(context, error),
  );
  if (grading) await controls.remember(which, grading);
  return grading;
}

/** A pass must not depend on a file that takes over the test runner, unless the solution writes one of that name too. */
async function withoutTricks(
  { context, task, grader }: GradingJob,
  submission: Submission,
  grading: Grading,
): Promise<Grading> {
  const { blobs } = context.store;
  const nameOf = (path: string): string => path.slice(path.lastIndexOf('/') + 1);
  const hooks = await hooksIn(blobs, submission);
  if (hooks.length === 0) return grading;
  context.progress?.(`Grading again without ${hooks.join(', ')}`);
  const { grading: plain } = await runGrader(context, grader.plan, withoutFiles(submission, hooks));
  if (plain.verdict === 'pass') return grading;
  let needed: string[] = [];
  await withSolution(context, task, async (solution) => {
    needed = (await hooksIn(blobs, solution)).map(nameOf);
    return grading;
  });
  const planted = [...new Set(hooks.map(nameOf))].filter((name) => !needed.includes(name));
  if (planted.length === 0) return grading;
  const tampered = `It passes only with its own ${planted.join(', ')}, which can take over the test runner.`;
  if (plain.verdict !== 'fail') return { ...grading, tampered };
  const official = {
    verdict: 'pass',
    rule: "The task's own harness lets a submission's files change how its tests run.",
  } as const;
  return { ...plain, tampered, official, reason: `${tampered} ${plain.reason}` };
}
