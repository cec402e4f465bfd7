// Who caused a result that is not a plain pass or a plain failure: the task, the machine or the submission?
import type { Grading, TestResult } from '../model/grading.ts';
import { plural } from '../model/wording.ts';
import { reachedTests, withWarnings } from './verdict.ts';

export interface Try {
  grading: Grading;
  /** The machine had more to do than it could, meanwhile. */
  starved: boolean;
}

/** The further gradings that blame may ask for. */
export interface Experiments {
  /** The same submission in fresh containers. `alone`, this process grades nothing else meanwhile. */
  again(alone: boolean): Promise<Try>;
  /** Whether a run of the same files that was needed anyway has met the same time limits. */
  metLimitsToo(grading: Grading): Promise<boolean>;
  /** The solution or the untouched snapshot. A result that is no older than `maxAgeMs` will do. */
  control(which: 'solution' | 'untouched', grading: Grading, maxAgeMs: number): Promise<Grading | undefined>;
}

/** For what depends on the task alone, and for what the state of the machine could have changed since. */
const [LONG_AGO_MS, JUST_NOW_MS] = [24 * 3600_000, 120_000];
/** Faults that a submission's code can bring about, by filling its container or killing what runs there. */
const SUBMISSION_MAY_CAUSE =
  /^(container-(lost|silent)|connection-lost|runner-(lost|garbled)|cannot-(spawn|write)|bad-archive|file-too-large|too-many-files|image-contract|out-of-memory)$/;
export const WAITED_IN_VAIN = /\btime(d)? ?-?out\b/i;

export async function blame(first: Try, experiments: Experiments): Promise<Grading> {
  const { grading, starved } = await confirmTimeOut(first, experiments);
  if (grading.fault && !SUBMISSION_MAY_CAUSE.test(grading.fault)) return grading;
  const honest = await confirmTampering(grading, experiments);
  if (honest.verdict === 'error') return blameError(honest, experiments);
  if (honest.verdict === 'fail') return blameFailure(honest, experiments, starved);
  return blameSkips(honest, experiments);
}

/** A time limit counts only when it is met twice. So does an assertion's own wait, on a starved machine. */
async function confirmTimeOut(first: Try, experiments: Experiments): Promise<Try> {
  const { verdict, timedOut, cause, tests, reason } = first.grading;
  const waited = first.starved && tests.some(({ failure = '' }) => WAITED_IN_VAIN.test(failure));
  if (verdict === 'pass' || !(timedOut || waited)) return first;
  if (!first.starved && (await experiments.metLimitsToo(first.grading))) return first;
  // A test that waits for what is missing is the usual way to fail, so other gradings wait only where they may be the cause.
  const second = await experiments.again(first.starved);
  if (second.grading.fault === 'work-lost') return first;
  if (second.starved && !first.starved && second.grading.verdict !== 'pass') return first;
  if (second.grading.verdict !== 'pass')
    return second.starved ? { ...second, grading: { ...second.grading, starved: true } } : second;
  if (!first.starved && cause === 'time')
    return { ...first, grading: { ...first.grading, verdict: 'flaky', reason: `${reason} Graded again, it passed.` } };
  return {
    ...second,
    grading: withWarnings(
      second.grading,
      `It was graded again${first.starved ? ', alone,' : ''} after a time-out: ${reason}`,
    ),
  };
}

async function anyControl(grading: Grading, experiments: Experiments, maxAgeMs: number): Promise<Grading | undefined> {
  return (
    (await experiments.control('solution', grading, maxAgeMs)) ?? experiments.control('untouched', grading, maxAgeMs)
  );
}

/** A sign of tampering that the solution shows too is only the way in which this task works. */
async function confirmTampering(grading: Grading, experiments: Experiments): Promise<Grading> {
  const { tampered, official, ...rest } = grading;
  if (!tampered) return grading;
  // A failure that the harness fails too has gained nothing, and a crash leaves the same signs.
  if (grading.verdict !== 'pass' && !official) return rest;
  if ((await anyControl(grading, experiments, LONG_AGO_MS))?.tampered === tampered)
    return official ? { ...rest, verdict: official.verdict, reason: official.rule } : rest;
  return official?.verdict === grading.verdict ? { ...rest, tampered } : grading;
}

/** What twice keeps the grader from a result, while the solution passes, is the submission's failure. */
async function blameError(grading: Grading, experiments: Experiments): Promise<Grading> {
  const solution = await experiments.control('solution', grading, 0);
  const control = solution ?? (await experiments.control('untouched', grading, 0));
  // What is its own control has nothing to be compared with, but a fault of the machine may not come again.
  const isOwnControl = control === grading;
  const worksOtherwise = solution ? solution.verdict === 'pass' : control?.verdict !== 'error';
  if (!worksOtherwise && !(isOwnControl && grading.fault)) return grading;
  const { grading: second } = await experiments.again(true);
  if (second.verdict !== 'error') return withWarnings(second, `It was graded again, after a fault: ${grading.reason}`);
  if (!worksOtherwise || (second.fault && !SUBMISSION_MAY_CAUSE.test(second.fault))) return second;
  const works = `The grader works with ${solution ? 'the solution' : 'the untouched code'}, but not with this patch.`;
  const official = second.official?.verdict === 'fail' ? undefined : second.official;
  return { ...second, verdict: 'fail', fault: undefined, official, reason: `${works} ${second.reason}` };
}

/** A failure stands only if the solution does better under the same limits, and with the same things withheld. */
async function blameFailure(grading: Grading, experiments: Experiments, starved: boolean): Promise<Grading> {
  const { cause, notGiven, tampered } = grading;
  if (cause === 'patch' || tampered || !(cause || notGiven)) return grading;
  const noBetter = (why: string): Grading => ({ ...grading, verdict: 'error', reason: `${why} ${grading.reason}` });
  const recently = starved ? 0 : JUST_NOW_MS;
  const solution = await experiments.control('solution', grading, cause ? recently : LONG_AGO_MS);
  if (cause === 'build' || cause === 'start') {
    if (reachedTests(solution) || reachedTests(await experiments.control('untouched', grading, recently)))
      return grading;
    return noBetter(
      solution ? 'The app starts neither unpatched nor with the solution.' : 'The app does not start unpatched either.',
    );
  }
  if (solution ? doesBetter(solution, grading) : !notGiven) return grading;
  if (!notGiven) return noBetter('The reference solution does not pass under the same limits either.');
  const shown = solution ? 'the solution does no better without it' : 'no solution shows that it can do without';
  return noBetter(`The grader was not given ${notGiven}, and ${shown}.`);
}

function doesBetter(solution: Grading, grading: Grading): boolean {
  const failed = new Set(namesOf(grading, 'failed', 'timed-out', 'error', 'missing'));
  return solution.verdict === 'pass' || namesOf(solution, 'passed').some((name) => failed.has(name));
}

/** A skipped test is left out only if the solution skips it too. */
async function blameSkips(grading: Grading, experiments: Experiments): Promise<Grading> {
  const skipped = namesOf(grading, 'skipped');
  if (skipped.length === 0) return grading;
  const control = await anyControl(grading, experiments, LONG_AGO_MS);
  const ran = new Set(control ? namesOf(control, 'passed', 'failed', 'timed-out') : []);
  const dodged = skipped.filter((name) => ran.has(name));
  const official = grading.official ?? {
    verdict: 'pass',
    rule: "The task's own harness does not fail a skipped test.",
  };
  if (dodged.length > 0)
    return { ...grading, verdict: 'fail', official, reason: `The patch makes the grader skip ${listed(dodged)}.` };
  if (skipped.length === grading.tests.length)
    return { ...grading, verdict: 'error', official, reason: `The grader skips every test: ${listed(skipped)}.` };
  return withWarnings(
    grading,
    `Left out, since the grader skips ${skipped.length > 1 ? 'them' : 'it'} whatever the patch: ${listed(skipped)}.`,
  );
}

function namesOf({ tests }: Grading, ...statuses: TestResult['status'][]): string[] {
  return tests.filter(({ status }) => statuses.includes(status)).map(({ name }) => name);
}

function listed(names: string[]): string {
  const shown = names.slice(0, 10).map((name) => `"${name}"`);
  return shown.join(', ') + (names.length > shown.length ? ` and ${plural(names.length - shown.length, 'other')}` : '');
}
