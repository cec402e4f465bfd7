import { alignRuns } from '../model/align-runs.ts';
import { changesInContext } from '../model/state-diff.ts';
import type { Finding } from '../model/validation.ts';
import type { Store } from '../store/store.ts';
import { browserRunsOf } from '../store/whole-step.ts';
import { finding } from './finding.ts';
import type { Trial } from './trials.ts';

const SIGNS = { same: ' ', added: '+', removed: '-' };
const DIFFERENCE_LINES = 40;

const hasStates = ({ grading }: Trial): boolean => grading.browser !== undefined;

/** A finding when repeats of one delivery disagree. `what` names the delivery. */
export async function flakyFinding(store: Store, what: string, repeats: Trial[]): Promise<Finding | undefined> {
  const having = (...verdicts: string[]): Trial[] =>
    repeats.filter(({ grading }) => verdicts.includes(grading.verdict));
  const [passes, failures] = [having('pass'), having('fail', 'flaky')];
  const [pass, failure] = [passes[0], failures[0]];
  if (!failure || (!pass && having('flaky').length === 0)) return undefined;
  const total = passes.length + failures.length;
  const difference = pass && (await firstDifference(store, passes.filter(hasStates), failures.filter(hasStates)));
  const where = difference
    ? ` The browser states first differ after ${difference.action}.`
    : ` A failure: ${failure.grading.reason}`;
  const more = {
    rate: passes.length / total,
    attempt: failure.attempt,
    otherAttempt: pass?.attempt,
    difference: difference?.lines,
  };
  return finding('flaky', `${what} passed ${passes.length} of ${total} repeats.${where}`, more, what);
}

async function firstDifference(
  store: Store,
  passes: Trial[],
  failures: Trial[],
): Promise<{ action: string; lines: string } | undefined> {
  const [a = [], b = [], againA, againB] = await Promise.all(
    [passes[0], failures[0], passes[1], failures[1]].map(async (trial) => trial && browserRunsOf(store, trial)),
  );
  for (const [index, run] of a.entries()) {
    const other = b[index];
    if (!other) continue;
    const { pairs, firstDifference: first } = alignRuns(run, other, {
      againA: againA?.[index],
      againB: againB?.[index],
    });
    const pair = pairs[first ?? -1];
    const action = run.actions[pair?.a ?? -1] ?? other.actions[pair?.b ?? -1];
    if (!pair || !action) continue;
    const lines = changesInContext(pair.lines).slice(0, DIFFERENCE_LINES);
    return { action: action.description, lines: lines.map(({ kind, text }) => SIGNS[kind] + text).join('\n') };
  }
  return undefined;
}
