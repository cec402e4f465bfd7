import * as z from 'zod';
import { BlobId, Checkpoint, Text } from './text.ts';

export const Verdict = z.enum(['pass', 'fail', 'flaky', 'error']);
export type Verdict = z.infer<typeof Verdict>;

export const TestResult = z.looseObject({
  name: z.string(),
  status: z.enum(['passed', 'failed', 'timed-out', 'skipped', 'error', 'missing']),
  failure: z.string().optional(),
  /** Relative to the grader's folder. */
  location: z.object({ file: z.string(), line: z.number() }).optional(),
  durationMs: z.number().optional(),
  group: z.enum(['fail-to-pass', 'pass-to-pass']).optional(),
  passedOnRetry: z.boolean().optional(),
});
export type TestResult = z.infer<typeof TestResult>;

/** Loose, so that a task format can keep results of its own here. */
export const Grading = z.looseObject({
  verdict: Verdict,
  /** One sentence that says why. */
  reason: z.string(),
  /** Set when the submission never reached the tests, or a limit ended them. */
  cause: z.enum(['patch', 'build', 'start', 'time', 'memory', 'output']).optional(),
  /** A time limit ended a test, or what came before the tests. */
  timedOut: z.boolean().optional(),
  /** It failed by waiting in vain, twice, and the machine was starved of processors the second time. */
  starved: z.boolean().optional(),
  /** What the task's own harness gives the grader and this grading did not, such as "a network". */
  notGiven: z.string().optional(),
  /** How the submission got at its own verdict, or tried to. */
  tampered: z.string().optional(),
  /** The code of the error that kept the grader from running. */
  fault: z.string().optional(),
  tests: z.array(TestResult),
  /** Absent when the task has no price, or the verdict is `error`. */
  earned: z.number().optional(),
  graderHash: z.string().optional(),
  /** The files that were graded, where a save may have come while the grader ran. */
  checkpoint: Checkpoint.optional(),
  durationMs: z.number().optional(),
  warnings: z.array(z.string()).optional(),
  /** The build's, the app's and the runner's output. */
  log: Text.optional(),
  /** A JSON blob of BrowserRun[]. */
  browser: BlobId.optional(),
  /** Partial credit, where the grader gives any. Full marks are 1. */
  score: z.number().optional(),
  /** Numbers beside the verdict, such as a Harbor task's rewards. */
  scores: z.record(z.string(), z.number()).optional(),
  /** What the benchmark's own rule gives, where that differs from ours. */
  official: z.object({ verdict: Verdict, rule: z.string() }).optional(),
});
export type Grading = z.infer<typeof Grading>;

/** Which gradings get a second run, for browser states and traces. */
export type Evidence = 'full' | 'failures' | 'none';

/** For `--evidence`, `--no-evidence`, or neither. Few people look at a pass, and its states can be taken later. */
export function evidenceFor(wanted: boolean | undefined): Evidence {
  if (wanted === undefined) return 'failures';
  return wanted ? 'full' : 'none';
}
