// The ways into grading. None records anything, and a fault of the task or the machine is the verdict `error`.
import { type TaskContext, inOneOperation } from '../environment/environment.ts';
import type { Evidence, Grading, Verdict } from '../model/grading.ts';
import type { Checkpoint } from '../model/text.ts';
import type { Try } from './blame.ts';
import { gradeCases } from './cases/grade-cases.ts';
import { Controls } from './controls.ts';
import { asVerdict, gradeOnce, runGrader } from './grade-once.ts';
import { runPlan } from './pool.ts';
import type { SavedContainer } from './saved-container.ts';
import { assertRunnable, onCurrentSnapshot, patchedCheckpoint, snapshotOf } from './snapshot.ts';
import { withSolution } from './solution.ts';
import { NO_CHANGES, type LiveContainer, type Submission } from './submission.ts';
import { hashesOf, taskCasesOf, type FixTask, type Task } from './task.ts';
import { combine, patchDoesNotApply, reachedTests, withEvidence } from './verdict.ts';

export type WantsStates = (verdict: Verdict) => boolean;

export interface GradingRules {
  /** By default, `full`. A function tells which verdicts get it. */
  evidence?: Evidence | WantsStates;
  /** For code that was broken on purpose. Its first time-out counts, unless the machine is starved. */
  expectsFailure?: boolean;
  /** Another grading of this task will follow soon, so have fresh containers waiting for it. */
  keepWarm?: boolean;
  /** How often to grade. Repeats that disagree are `flaky`. */
  repeats?: number;
  /** Stops at the first pass, and lets it earn the price even after a failure. */
  anyPass?: boolean;
}

/** An attempt's work, as the store names it. A `choice` task needs only `proposal`. */
export interface StoredSubmission {
  snapshot?: Checkpoint;
  checkpoint?: Checkpoint;
  proposal?: string;
  live?: LiveContainer;
  /** With the files that its working copy held when it was saved. */
  saved?: { state: SavedContainer; checkpoint: Checkpoint };
}

type Hashes = Awaited<ReturnType<Task['hashes']>>;

export function gradeCheckpoint(
  given: TaskContext,
  task: Task,
  stored: StoredSubmission,
  rules: GradingRules = {},
): Promise<Grading> {
  const context = inOneOperation(given);
  const { checkpoints } = context.store;
  const { snapshot, checkpoint = snapshot, proposal, live, saved } = stored;
  return settle(context, task, rules, async (hashes) => {
    if (task.kind === 'choice') {
      const written = snapshot && checkpoint && task.choiceIn?.(await checkpoints.changes(snapshot, checkpoint));
      return gradeChoice(proposal ?? written, task.hidden.answer);
    }
    if (!snapshot || !checkpoint) return gradeRepeats(context, task, hashes, { changes: NO_CHANGES }, rules);
    const files = await onCurrentSnapshot(context, task, { snapshot, checkpoint });
    if (!files.checkpoint) return patchDoesNotApply(files.refusal ?? '');
    const submission = {
      changes: await checkpoints.changes(files.snapshot, files.checkpoint),
      live,
      saved: saved && { state: saved.state, changes: await checkpoints.changes(saved.checkpoint, files.checkpoint) },
    };
    return gradeRepeats(context, task, hashes, submission, rules);
  });
}

export function gradeSubmission(
  context: TaskContext,
  task: Task,
  submission: Submission,
  rules: GradingRules = {},
): Promise<Grading> {
  return settle(context, task, rules, async (hashes) =>
    task.kind === 'choice'
      ? gradeChoice(task.choiceIn?.(submission.changes), task.hidden.answer)
      : gradeRepeats(context, task, hashes, submission, rules),
  );
}

/** Undefined where the task has no solution. */
export function gradeSolution(
  context: TaskContext,
  task: Task,
  rules: GradingRules = {},
): Promise<Grading | undefined> {
  return settle(context, task, rules, async (hashes) =>
    task.kind === 'choice'
      ? gradeChoice(task.hidden.answer, task.hidden.answer)
      : withSolution(context, task, (solution) => gradeRepeats(context, task, hashes, solution, rules, true)),
  );
}

/** The snapshot with a patch applied, as git does it or else as the task's own harness would. */
export async function applyPatch(
  context: TaskContext,
  task: Task,
  patch: Uint8Array | string,
): Promise<{ snapshot: Checkpoint; checkpoint?: Checkpoint; refusal?: string }> {
  const { checkpoints } = context.store;
  const snapshot = await snapshotOf(context, task);
  const applied = await patchedCheckpoint(context, snapshot, patch);
  if (applied.checkpoint || task.kind !== 'fix' || !task.applyPatch) return { snapshot, ...applied };
  const changes = await runPlan(context, await task.applyPatch(context, Buffer.from(patch)));
  return changes
    ? { snapshot, checkpoint: await checkpoints.withChanges(snapshot, changes) }
    : { snapshot, ...applied };
}

/** Adds what every grading carries. */
export async function settle<Result extends Grading | undefined>(
  context: TaskContext,
  task: Task,
  { anyPass = false }: GradingRules,
  grade: (hashes: Hashes) => Promise<Result>,
): Promise<Grading | Result> {
  assertRunnable(task);
  const start = performance.now();
  const hashes = await hashesOf(context, task);
  const grading = await grade(hashes).catch((error: unknown) => asVerdict(context, error));
  context.signal?.throwIfAborted();
  if (!grading) return grading;
  const paid = grading.verdict === 'pass' || (anyPass && grading.verdict === 'flaky');
  const { price } = task.info;
  const earned = price === undefined || grading.verdict === 'error' ? undefined : paid ? price : 0;
  // With no scores, a patch that does not apply would drop out of a report's mean.
  const cases =
    grading.cause === 'patch' && taskCasesOf(task)?.all.map((each) => ({ ...each, score: 0, gate: 'patch' }));
  const durationMs = Math.round(performance.now() - start);
  return { ...grading, ...(cases && { cases }), earned, graderHash: hashes.grader, durationMs };
}

async function gradeRepeats(
  context: TaskContext,
  task: FixTask,
  hashes: Hashes,
  submission: Submission,
  { repeats = 1, anyPass = false, evidence = 'full', expectsFailure, keepWarm }: GradingRules,
  isSolution = false,
): Promise<Grading> {
  const { grader } = task;
  const watchedPlan = grader.type === 'tests' && evidence !== 'none' ? grader.watchedPlan : undefined;
  const controls = new Controls(context, hashes.task);
  const progress = (message: string): void => context.progress?.(`Taking browser states. ${message}`);
  let watching: Promise<Try> | undefined;
  const watched =
    watchedPlan &&
    (async (): Promise<Grading> =>
      (await (watching ??= runGrader({ ...context, progress }, watchedPlan, submission, { keepWarm }))).grading);
  const isWanted: WantsStates =
    typeof evidence === 'function' ? evidence : (verdict) => evidence === 'full' || verdict !== 'pass';
  const isSurelyWatched = watched && evidence === 'full';
  const gradings: Grading[] = [];
  for (let repeat = 1; repeat <= Math.max(1, repeats); repeat++) {
    // The tests may have changed the live container, so only the first repeat runs in it.
    const given = repeat === 1 ? submission : { ...submission, live: undefined };
    const options = { isSolution, watched, expectsFailure, keepWarm: keepWarm || repeat < repeats || isSurelyWatched };
    const once =
      grader.type === 'cases'
        ? grader.spec(context).then((spec) => gradeCases(context, spec, given))
        : gradeOnce({ context, task, grader, controls }, given, options);
    const grading = await once.catch((error: unknown) => asVerdict(context, error));
    gradings.push(grading);
    if (grading.cause === 'patch' || (anyPass && grading.verdict === 'pass')) break;
  }
  const grading = combine(gradings);
  if (!watched || !isWanted(grading.verdict) || grading.tests.length === 0 || !reachedTests(grading)) return grading;
  return withEvidence(grading, await watched());
}

function gradeChoice(chosen: string | undefined, answer: string | undefined): Grading {
  if (chosen === undefined) return { verdict: 'fail', reason: 'No proposal was chosen.', tests: [] };
  const right = chosen === answer;
  const reason = `Proposal ${chosen} is ${right ? '' : 'not '}the one that the manager chose.`;
  return { verdict: right ? 'pass' : 'fail', reason, tests: [] };
}
