import { isApart, isError, isScored, type ReportEntry, type ReportTask } from '../model/report.ts';
import type { AttemptResult } from '../model/run.ts';
import { plural, someIds } from '../model/wording.ts';
import { caseScoresOf, groupsOf, guessingOf, lossesOf, savingOf, usageOf } from './breakdown.ts';
import type { Measured } from './measured.ts';
import {
  earnRateIntervalOf,
  meanScoreOf,
  passAtOf,
  scoreOf,
  spreadOf,
  talliesOf,
  usualKs,
  type Tally,
} from './score.ts';

export interface ScoringOptions {
  /** The last day or month of a model's training data. */
  cutoff?: string;
  /** pass@k to give beside the usual ones. */
  k?: number[];
  /** Dollars for a million tokens, for attempts that recorded tokens and no cost. */
  price?: { input: number; output: number };
}

const FEW_TASKS = 20;

function withCost(result: AttemptResult, price: ScoringOptions['price']): AttemptResult {
  const { inputTokens, outputTokens = 0, costUsd } = result.usage ?? {};
  if (!price || costUsd !== undefined || inputTokens === undefined) return result;
  return {
    ...result,
    usage: { ...result.usage, costUsd: (inputTokens * price.input + outputTokens * price.output) / 1e6 },
  };
}

/** All the numbers of one column of a report. */
export function entryOf(
  measured: Measured,
  tasks: Map<string, ReportTask>,
  rejections: Map<string, string>,
  options: ScoringOptions,
): ReportEntry {
  const results = measured.results.map((result) => withCost(result, options.price));
  const [tallies, errors] = [talliesOf(results.filter(isScored), tasks), results.filter(isError)];
  const [score, scored] = [scoreOf(tallies), new Set(tallies.map(({ id }) => id))];
  const ks = [...new Set([...usualKs(tallies), ...(options.k ?? [])])].sort((a, b) => a - b);
  const rejected = tallies.flatMap(({ id }) => (rejections.has(id) ? [{ id, reason: rejections.get(id) ?? '' }] : []));
  const entry: Omit<ReportEntry, 'notes' | 'results'> = {
    label: measured.label,
    source: measured.source,
    ...score,
    passAt: Object.fromEntries(ks.map((k) => [k, passAtOf(tallies, k)])),
    meanScore: meanScoreOf(tallies),
    earnRateInterval: earnRateIntervalOf(tallies),
    errors: {
      attempts: errors.length,
      tasksLeftOut: [...new Set(errors.map(({ task }) => task))].filter((id) => !scored.has(id)),
      asZero:
        errors.length > 0
          ? scoreOf(
              talliesOf(
                results.filter((result) => !isApart(result)),
                tasks,
              ),
            )
          : score,
    },
    withoutRejected:
      rejected.length > 0 ? { ...scoreOf(tallies.filter(({ id }) => !rejections.has(id))), rejected } : null,
    tampered: results.filter(({ tampered }) => tampered).length,
    apart: scoreOf(
      talliesOf(
        results.filter((result) => isApart(result) && result.verdict !== 'error'),
        tasks,
      ),
    ),
    spread: spreadOf(tallies),
    groups: groupsOf(tallies, options.cutoff),
    guessing: guessingOf(tallies),
    usage: usageOf(results),
    saving: savingOf(tallies, ks),
    losses: lossesOf(tallies),
    cases: caseScoresOf(tallies),
    conditions: measured.conditions ?? null,
  };
  return { ...entry, notes: [...notesOf(entry, tallies), ...measured.notes], results };
}

/** Says why each missing number is missing. */
function notesOf(
  { passAt, possible, usage, saving, method }: Omit<ReportEntry, 'notes' | 'results'>,
  tallies: Tally[],
): string[] {
  if (tallies.length === 0) return ['No attempt has a result, so there is no score.'];
  const some = (holds: (tally: Tally) => boolean): string => someIds(tallies.filter(holds).map(({ id }) => id));
  const k = Number(Object.keys(passAt).find((key) => passAt[key] === null));
  const unpriced = some(({ price }) => price === undefined);
  const repriced = some(({ price, results }) =>
    results.some(({ passed, earned }) => passed && earned !== undefined && earned !== price && price !== undefined),
  );
  const notes = [
    method === 'bootstrap' &&
      tallies.length < FEW_TASKS &&
      `With only ${plural(tallies.length, 'task')}, a bootstrap interval is likely to be too narrow.`,
    k &&
      `pass@${k} and above are not known: there are fewer than ${plural(k, 'attempt')} with a result at ${some(({ results }) => results.length < k)}.`,
    unpriced &&
      (possible === null
        ? `There is no price for ${tallies.every(({ price }) => price === undefined) ? 'any of the tasks' : unpriced}. For imported results, prices come from --tasks or the Tasks view.`
        : `Dollars leave out what has no price: ${unpriced}.`),
    repriced && `The task's price is used where a pass recorded other earnings: ${repriced}.`,
    usage.inputTokens &&
      !usage.costUsd &&
      'The API cost is not known, and so neither is the saving. Give the agent a price for its tokens.',
    usage.costUsd &&
      possible &&
      saving.length === 0 &&
      'The saving is not known, since some attempts recorded no cost.',
  ];
  return notes.filter((note) => typeof note === 'string' && note !== '') as string[];
}
