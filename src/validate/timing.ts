// Grades the solution on slowed pages, where a test that does not wait fails every time.
import { SLOWDOWN, USUAL_WAIT_MS } from '../../runtime/grader/messages.ts';
import type { TaskContext } from '../environment/environment.ts';
import { runGrader } from '../grading/grade-once.ts';
import { waitedMsOf } from '../grading/machine-load.ts';
import type { Grading, TestResult } from '../model/grading.ts';
import type { Finding } from '../model/validation.ts';
import { finding, quoted, type Outcome } from './finding.ts';
import type { GraderFile } from './read-grader.ts';
import type { Trial, Trials } from './trials.ts';

export const waitedLong = (failure: string): boolean => waitedMsOf(failure) >= USUAL_WAIT_MS;

const failedIn = ({ tests }: Grading): TestResult[] =>
  tests.filter(({ status }) => status === 'failed' || status === 'timed-out');

/** A slowed run that fails is run again, and only a test that fails in both is named. */
export async function trySlowed(trials: Trials): Promise<Outcome[]> {
  const { task, snapshot, solved } = trials;
  const plan = task.grader?.type === 'tests' && task.grader.slowedPlan;
  if (!plan || !solved) return [];
  const submission = { changes: await trials.context.store.checkpoints.changes(snapshot, solved) };
  const run = async (context: TaskContext): Promise<Grading> => {
    const start = performance.now();
    const { grading } = await runGrader(context, plan, submission);
    return { ...grading, durationMs: Math.round(performance.now() - start) };
  };
  const grade = (repeat: string): Promise<Trial> =>
    trials.grade('the solution, on slowed pages', { solution: true }, { repeat, run });
  const first = await grade('slowed');
  if (first.grading.verdict === 'pass') return [];
  const { attempt, grading } = await grade('slowed again');
  if (grading.verdict === 'pass') return [];
  if (failedIn(grading).length === 0) return [{ check: 'timing-sensitive', reason: grading.reason }];
  const grader = await task.hidden.grader();
  const twice = failedIn(grading).filter(({ name }) => failedIn(first.grading).some((test) => test.name === name));
  const findings = twice.flatMap((test) => timingFinding(test, grader, attempt) ?? []);
  // Several tests may fail at one line of a helper.
  return [...new Map(findings.map((each) => [each.key, each])).values()];
}

export function timingFinding(test: TestResult, grader: GraderFile[], attempt: string): Finding | undefined {
  const { name, failure = '', location: at } = test;
  const file = grader.find((each) => each.name === at?.file);
  const location = file && at && { name: file.name, path: file.path, line: at.line };
  const code = location && file.text.split('\n')[location.line - 1]?.trim();
  const [waitedMs, waited] = [waitedMsOf(failure), waitedLong(failure)];
  // These wait in the test's own process, so they were not given more time as the page was slowed.
  if (waited && /waiting on the predicate/.test(failure)) return undefined;
  const statement = code ? quoted(code) : `The line that fails${at ? `, ${at.file}:${at.line},` : ''}`;
  const why = waited
    ? `${statement} waits in vain, so a step before it may have come before the page was ready.`
    : waitedMs > 0
      ? `${statement} waits only ${waitedMs} ms.`
      : `${statement} does not wait for the page.`;
  const message = `The solution fails "${name}" once the page is ${SLOWDOWN} times slower and its requests are late. ${why}`;
  const more = { attempt, location, ...(waited && { warning: true }) };
  return finding('timing-sensitive', message, more, code ? [location.name, code] : name);
}
