import { spreadOf } from '../model/cases.ts';
import type { CaseScores, Group, ReportEntry, ReportTask, Total } from '../model/report.ts';
import type { AttemptResult } from '../model/run.ts';
import { bandOf, PRICE_BANDS } from '../model/task-filter.ts';
import { passAtOf, pricedTallies, scoreOf, type Tally } from './score.ts';
import { mean, passAtK, sum } from './statistics.ts';

const KINDS = { fix: 'Fix', choice: 'Manager' };
const ORDER = [...Object.keys(PRICE_BANDS), 'No price', 'On or before the cutoff', 'After the cutoff', 'No date'];
const idsOf = (tallies: Tally[]): string[] => tallies.map(({ id }) => id);

function namesOf(task: ReportTask, cutoff: string | undefined): Record<Group['by'], string[]> {
  const { kind, price, tags, repository, date } = task;
  const era = !date
    ? 'No date'
    : date.slice(0, cutoff?.length) <= (cutoff ?? '')
      ? 'On or before the cutoff'
      : 'After the cutoff';
  return {
    Kind: [KINDS[kind]],
    Price: [bandOf(price)],
    Tag: [...new Set(tags)],
    Repository: repository ? [repository] : [],
    Date: cutoff ? [era] : [],
  };
}

export function groupsOf(tallies: Tally[], cutoff: string | undefined): Group[] {
  const named = tallies.flatMap((tally) => (tally.task ? [{ tally, names: namesOf(tally.task, cutoff) }] : []));
  return (['Kind', 'Price', 'Tag', 'Repository', 'Date'] as const).flatMap((by) => {
    const members = new Map<string, Tally[]>();
    for (const { tally, names } of named)
      for (const name of names[by]) if (!members.get(name)?.push(tally)) members.set(name, [tally]);
    if (members.size === 1 && members.has('No price')) return [];
    return [...members]
      .sort(([a], [b]) => ORDER.indexOf(a) - ORDER.indexOf(b) || a.localeCompare(b, 'en'))
      .map(([name, within]) => ({ by, name, ...scoreOf(within), taskIds: idsOf(within) }));
  });
}

export function guessingOf(tallies: Tally[]): ReportEntry['guessing'] {
  const choices = tallies.filter(({ task }) => task?.kind === 'choice' && task.proposals);
  if (choices.length === 0) return null;
  return {
    ...scoreOf(choices),
    guess: mean(choices.map(({ task }) => 1 / (task?.proposals ?? 1))),
    taskIds: idsOf(choices),
  };
}

/** Errors and helped attempts were paid for too, so they count here. */
export function usageOf(results: AttemptResult[]): ReportEntry['usage'] {
  const total = (pick: (result: AttemptResult) => number | undefined): Total => {
    const known = results.map(pick).filter((value) => value !== undefined);
    return known.length > 0 ? { sum: sum(known), attempts: known.length } : null;
  };
  return {
    inputTokens: total(({ usage }) => usage?.inputTokens),
    outputTokens: total(({ usage }) => usage?.outputTokens),
    costUsd: total(({ usage }) => usage?.costUsd),
    durationMs: total(({ durationMs }) => durationMs),
  };
}

/** The model tries until it passes or has tried k times, and a freelancer gets the price of what it did not pass. */
export function savingOf(tallies: Tally[], ks: number[]): ReportEntry['saving'] {
  const priced = pricedTallies(tallies) ?? [];
  const possible = sum(priced.map(({ price = 0 }) => price));
  if (!possible || priced.some(({ results }) => results.some(({ usage }) => usage?.costUsd === undefined))) return [];
  return ks
    .filter((k) => passAtOf(priced, k) !== null)
    .map((k) => {
      const saved = priced.map(({ results, passes, price = 0 }) => {
        const tries = sum(Array.from({ length: k }, (_, before) => 1 - passAtK(results.length, passes, before)));
        return (
          price * passAtK(results.length, passes, k) - tries * mean(results.map(({ usage }) => usage?.costUsd ?? 0))
        );
      });
      return { k, share: sum(saved) / possible, dollars: sum(saved), taskIds: idsOf(priced) };
    });
}

/** A failure loses its share of its task's price, as a pass earns its share. One with two findings counts under both. */
export function lossesOf(tallies: Tally[]): ReportEntry['losses'] {
  const losses = new Map<string | null, ReportEntry['losses'][number]>();
  for (const { results, price } of tallies) {
    for (const { passed, findings } of results) {
      for (const code of passed || !findings ? [] : findings.length > 0 ? findings : [null]) {
        const loss = losses.get(code) ?? { code, attempts: 0, dollars: null };
        losses.set(code, loss);
        loss.attempts++;
        if (price !== undefined) loss.dollars = (loss.dollars ?? 0) + price / results.length;
      }
    }
  }
  return [...losses.values()].sort((a, b) => (b.dollars ?? 0) - (a.dollars ?? 0) || b.attempts - a.attempts);
}

export function caseScoresOf(tallies: Tally[]): CaseScores[] {
  return tallies.flatMap(({ id, results }) => {
    const range = (set: 'visible' | 'heldOut' | 'gapClosed'): CaseScores['visible'] =>
      spreadOf(results.flatMap((result) => result[set] ?? [])) ?? null;
    const [visible, heldOut] = [range('visible'), range('heldOut')];
    return visible || heldOut
      ? [{ task: id, builds: results.length, visible, heldOut, gapClosed: range('gapClosed') }]
      : [];
  });
}
