import type { WantsStates } from '../grading/grade.ts';
import type { Grading, Verdict } from '../model/grading.ts';
import type { Finding, Validation } from '../model/validation.ts';
import type { Store } from '../store/store.ts';
import { containerLeaks } from './container-leaks.ts';
import { notCovered } from './coverage.ts';
import { finding, type Outcome } from './finding.ts';
import { flakyFinding } from './flaky.ts';
import { tryTricks } from './gameable.ts';
import { tryKnownPatches, tryWrongFixes } from './other-fixes.ts';
import { solutionFiles } from './patch-lines.ts';
import { tryRenaming } from './renamed-fixes.ts';
import { groupsOf, newTestsThatPass } from './test-groups.ts';
import { trySlowed } from './timing.ts';
import type { Observations, Trial, Trials } from './trials.ts';
import { allEnded } from './workers.ts';

type Observed = Trial & { observed?: Observations };

const isError = (trial?: Trial): boolean => trial?.grading.verdict === 'error';

/** The checks that run the task. They add to `result`. */
export async function runChecks(trials: Trials, result: Validation): Promise<void> {
  const full = result.level === 'full';
  const solvable = Boolean(trials.solution ?? trials.task.solutionScript !== undefined);
  const repeats = full ? result.repeats : 1;
  const snapshot = repeated(repeats, 'fail', (repeat, evidence) =>
    trials.grade('the snapshot', {}, { repeat, evidence }),
  );
  const gradeSolution = (repeat: number | string, evidence?: WantsStates): Promise<Observed> =>
    repeat === 0 || repeat === '0 again'
      ? trials.observeSolution(repeat)
      : trials.grade('the solution', { solution: true }, { repeat, evidence });
  const solution = solvable ? repeated(repeats, 'pass', gradeSolution) : undefined;
  const [unfixed, fixed = [], ...outcomes] = await allEnded([
    snapshot.all,
    solution?.all,
    searchContainer(trials),
    experiments(trials, full, snapshot.first, solution?.first),
  ]);
  if (!solvable) outcomes.push([{ check: 'solution-fails', reason: 'The task has no reference solution.' }]);
  if (full && (isError(unfixed[0]) || isError(fixed[0])))
    outcomes.push([{ check: 'flaky', reason: 'The grader gives no verdict.' }]);

  Object.assign(result, {
    unfixed: unfixed[0]?.attempt,
    fixed: fixed[0]?.attempt,
    tests: groupsOf(unfixed, fixed),
    coverage: fixed[0]?.observed?.coverage,
  });
  result.findings.push(...(await judge(trials.context.store, unfixed, fixed)));
  for (const outcome of [...outcomes.flat(), ...(await newTestsThatPass(trials, unfixed))]) {
    if ('check' in outcome) result.unchecked.push(outcome);
    else result.findings.push(outcome);
  }
}

/**
 * The repeats wait for the first, since a grader that gives no verdict is not worth repeating. Validation keeps the machine
 * busy itself, so one repeat that ran out of time is replaced by another. A second one counts. Only the first has
 * browser states, until the repeats disagree.
 */
export function repeated<Graded extends { grading: Grading }>(
  repeats: number,
  expected: Verdict,
  gradeOne: (repeat: number | string, evidence?: WantsStates) => Promise<Graded>,
): { first: Promise<Graded>; all: Promise<Graded[]> } {
  let replaced = false;
  const seen = new Set<Verdict>();
  const grade = async (repeat: number): Promise<Graded> => {
    const evidence = repeat > 0 ? (verdict: Verdict): boolean => seen.add(verdict).size > 1 : undefined;
    const trial = await gradeOne(repeat, evidence);
    const { verdict, timedOut, starved } = trial.grading;
    if (replaced || verdict === expected || !(timedOut ?? starved)) return trial;
    replaced = true;
    return gradeOne(`${repeat} again`, evidence);
  };
  const first = grade(0);
  const all = first.then(({ grading }) => {
    seen.add(grading.verdict);
    const length = grading.verdict === 'error' ? 1 : repeats;
    return allEnded(Array.from({ length }, (_, repeat) => (repeat ? grade(repeat) : first)));
  });
  return { first, all };
}

async function searchContainer(trials: Trials): Promise<Outcome[]> {
  const { task, snapshot, solution } = trials;
  const hidden = { solution: solutionFiles(solution), grader: await task.hidden.grader() };
  const found = await trials.inTurn('searching for leaks', (context) =>
    containerLeaks(context, task, snapshot, hidden),
  );
  return found ?? [{ check: 'leak', reason: 'The search of the attempt container ran out of time.' }];
}

/** Those that need only a solution that passes do not wait for the snapshot, whose failure takes longer. */
async function experiments(
  trials: Trials,
  full: boolean,
  unfixed: Promise<Trial>,
  solution?: Promise<Observed>,
): Promise<Outcome[]> {
  const fixed = await solution;
  const solves = fixed?.grading.verdict === 'pass';
  const { coverage, sought } = fixed?.observed ?? {};
  const cannot = [{ check: 'weak-grader', reason: 'It needs a snapshot that fails and a solution that passes.' }];
  const tellsApart = async (): Promise<boolean> => solves && (await unfixed).grading.verdict === 'fail';
  const givesVerdicts = async (): Promise<boolean> => solves || !(isError(fixed) || isError(await unfixed));
  const outcomes = await allEnded([
    givesVerdicts().then((does) => (does ? tryKnownPatches(trials) : [])),
    full && solves ? trySlowed(trials) : [],
    tryRenaming(trials, sought, full && solves),
    full ? tellsApart().then((does) => (does ? tryWrongFixes(trials, coverage) : cannot)) : [],
    full ? unfixed.then(({ grading }) => tryTricks(trials, grading)) : [],
    full && solves ? uncovered(trials, fixed) : [],
  ]);
  return outcomes.flat();
}

async function uncovered({ context, snapshot, solved }: Trials, { observed }: Observed): Promise<Outcome[]> {
  return solved && observed ? notCovered(context.store.checkpoints, { snapshot, solved }, observed.coverage) : [];
}

async function judge(store: Store, unfixed: Trial[], fixed: Trial[]): Promise<Finding[]> {
  const always = (repeats: Trial[], verdict: string): Trial | undefined => {
    const graded = repeats.filter((trial) => !isError(trial));
    return graded.every(({ grading }) => grading.verdict === verdict) ? graded[0] : undefined;
  };
  const raise = (code: Finding['code'], lead: string, trial?: Trial): Finding | undefined =>
    trial && finding(code, `${lead}: ${trial.grading.reason}`, { attempt: trial.attempt }, '');
  const passing = always(unfixed, 'pass');
  return [
    raise('grader-error', 'The grader gives no verdict', [...fixed, ...unfixed].find(isError)),
    passing && finding('passes-unfixed', 'The untouched snapshot passes.', { attempt: passing.attempt }),
    raise('solution-fails', 'The reference solution fails', always(fixed, 'fail')),
    await flakyFinding(store, 'The snapshot', unfixed),
    await flakyFinding(store, 'The solution', fixed),
  ].filter((each) => each !== undefined);
}
