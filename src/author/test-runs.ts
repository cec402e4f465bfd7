import { UNTOUCHED, type Submission } from '../grading/submission.ts';
import { gradePatch } from '../attempt/grade-patch.ts';
import type { TaskContext } from '../environment/environment.ts';
import { webAppOf } from '../formats/native/native-task.ts';
import { gradingPlan } from '../grading/browser/plans.ts';
import type { TestOptions } from '../grading/browser/test-plan.ts';
import type { Plan } from '../grading/plan.ts';
import { Pool, runPlan, unwatched } from '../grading/pool.ts';
import { graded, reachedTests, withEvidence } from '../grading/verdict.ts';
import type { Grading } from '../model/grading.ts';
import { solutionSubmission, withGraderCopy, type AuthoredTask, type TestFile } from './authored-task.ts';

export interface TestRequest {
  /** All in one language. */
  files: TestFile[];
  solved: boolean;
  /** An attempt's work, to run in place of the unfixed code. */
  attempt?: Submission;
}

/** Runs a grader's tests for its author, each time in fresh containers. Between runs it can have the next app already serving. */
export class TestRuns {
  private next?: { pool: Pool; key?: string };

  /** Nothing watches them. `withStates` runs them again, for whoever wants to look. */
  run(context: TaskContext, authored: AuthoredTask, request: TestRequest): Promise<Grading> {
    return runOnce(context, authored, request, 'verdict');
  }

  /** Resolves when a run like this one would start at once. A fault is left for that run to meet. */
  async warm(context: TaskContext, authored: AuthoredTask, request: TestRequest): Promise<void> {
    // On this machine's own ports, a waiting app with a fixed one would keep every other grading waiting.
    if (!context.sandbox.capabilities.ownPorts && authored.layout.file.app?.port) return;
    const quiet = unwatched(context);
    const plan = await withGraderCopy(quiet, authored, request.files, (tests) =>
      planOf(quiet, authored, request, { tests }),
    );
    const next = { pool: Pool.of(context.sandbox), key: plan.ahead?.key };
    if (this.next?.key !== next.key) void this.cool();
    this.next = next;
    await next.pool.prepare(quiet, plan);
  }

  async cool(): Promise<void> {
    const { next } = this;
    this.next = undefined;
    await next?.pool.discard(next.key);
  }
}

function runOnce(
  context: TaskContext,
  authored: AuthoredTask,
  request: TestRequest,
  purpose: TestOptions['purpose'],
): Promise<Grading> {
  return withGraderCopy(context, authored, request.files, async (tests) =>
    runPlan(context, await planOf(context, authored, request, { tests, purpose })),
  );
}

/** A run's result, with the browser states of a second run of the same tests. */
export async function withStates(
  context: TaskContext,
  authored: AuthoredTask,
  request: TestRequest,
  grading: Grading,
): Promise<Grading> {
  if (grading.browser || !reachedTests(grading)) return grading;
  return withEvidence(grading, await runOnce(context, authored, request, 'evidence'));
}

export async function submissionFor(
  context: TaskContext,
  authored: AuthoredTask,
  { solved, attempt }: TestRequest,
): Promise<Submission> {
  return solved ? solutionSubmission(context, authored) : (attempt ?? UNTOUCHED);
}

async function planOf(
  context: TaskContext,
  authored: AuthoredTask,
  request: TestRequest,
  options: Partial<TestOptions>,
): Promise<Plan<Grading>> {
  const [spec, submission] = await Promise.all([
    webAppOf(context, authored.layout),
    submissionFor(context, authored, request),
  ]);
  return graded(context.store.blobs, await gradingPlan(context, spec, submission, { ...options, appAhead: true }));
}

/** Keeps a run as an attempt, so that it has a replay. It may have run only some tests, so it earns nothing. */
export async function keepAsAttempt(
  context: TaskContext,
  { task }: AuthoredTask,
  grading: Grading,
  { solved, patch }: { solved: boolean; patch?: Uint8Array },
): Promise<string> {
  const harness = solved ? 'test run with the solution' : patch ? "test run on an attempt's code" : 'test run, unfixed';
  const header = { attempter: { type: 'patch', harness }, ...(patch && { purpose: 'test-run' }) } as const;
  return (await gradePatch(context, task, { solution: solved, patch }, { header, known: grading })).attempt.header.id;
}
