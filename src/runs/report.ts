import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { taskFinder } from '../attempt/import-link.ts';
import { badInput } from '../model/errors.ts';
import { isApart, isError, isScored, type Report, type ReportEntry, type ReportTask } from '../model/report.ts';
import type { AttemptResult } from '../model/run.ts';
import type { TaskInfo } from '../model/task.ts';
import { plural, someIds } from '../model/wording.ts';
import type { Work } from '../model/work.ts';
import type { Store } from '../store/store.ts';
import { caseScoresOf, groupsOf, guessingOf, lossesOf, savingOf, usageOf } from './breakdown.ts';
import { compare } from './compare.ts';
import { measuredByRun, type Measured } from './measured.ts';
import { rejectionsOf } from './rejected.ts';
import { earnRateIntervalOf, passAtOf, scoreOf, spreadOf, talliesOf, usualKs, type Tally } from './score.ts';

export interface ReportOptions extends Work {
  /** They give imported results their prices, kinds, tags and dates. */
  tasks?: TaskInfo[];
  /** The last day or month of a model's training data. */
  cutoff?: string;
  /** Counts a run's attempts as they stand today, regraded or continued, and not as the run measured them. */
  latest?: boolean;
  /** pass@k to give beside the usual ones. */
  k?: number[];
  /** Dollars for a million tokens, for attempts that recorded tokens and no cost. */
  price?: { input: number; output: number };
}

const FEW_TASKS = 20;

export function isCutoff(text: string): boolean {
  return /^\d{4}-\d\d(-\d\d)?$/.test(text) && !Number.isNaN(Date.parse(text));
}

/** A source is a run's id, or the path of another harness's results. */
export async function measuredBy(store: Store, source: string, options: ReportOptions = {}): Promise<Measured[]> {
  if (!existsSync(source) && !/^[^#]*[./\\]/.test(source)) return measuredByRun(store, source, options.latest);
  const { measuredByFile } = await import('./imported.ts');
  const [, path = source, only] = (!existsSync(source) && /^(.*)#(\d+)$/s.exec(source)) || [];
  const all = await measuredByFile(store, resolve(path), { ...options, tasks: options.tasks ?? [] });
  const named = all.length > 1 ? all.map((each, at) => ({ ...each, source: `${each.source}#${at + 1}` })) : all;
  const chosen = named.filter((_, at) => only === undefined || Number(only) === at + 1);
  if (chosen.length > 0) return chosen;
  throw badInput('no-such-entry', `${path} has no entry ${only}. Name one from #1 to #${all.length}.`);
}

/** Each entry after the first is compared with the first. */
export async function buildReport(store: Store, sources: string[], options: ReportOptions = {}): Promise<Report> {
  const { cutoff } = options;
  if (cutoff !== undefined && !isCutoff(cutoff))
    throw badInput('usage', `"${cutoff}" is no cutoff. Write it like 2024-04 or 2024-04-30.`);
  const all: Measured[] = [];
  for (const source of sources) all.push(...(await measuredBy(store, source, options)));
  // A run's own record of a task stands before --tasks, which stands before what another source knows of it.
  const [given, others] = [
    taskFinder(options.tasks ?? []),
    new Map(all.flatMap(({ tasks }) => tasks).map((task) => [task.id, task])),
  ];
  const [entries, taskList] = [[] as ReportEntry[], new Map<string, ReportTask>()];
  for (const each of all) {
    const own = new Map(each.run ? each.tasks.map((task) => [task.id, task]) : []);
    const ids = new Set([...own.keys(), ...each.results.map(({ task }) => task)]);
    const tasks = new Map<string, Measured['tasks'][number]>();
    for (const id of ids) {
      const task = own.get(id) ?? given(id) ?? others.get(id);
      if (task) tasks.set(id, task);
      const { title = id, kind = 'fix', price, tags, date, repository } = task ?? {};
      if (!taskList.has(id)) taskList.set(id, { id, title, kind, price, tags, date, repository });
    }
    const rejected = await rejectionsOf(store, [...tasks.values()]);
    entries.push(entryOf({ ...each, label: labelOf(each, all) }, tasks, rejected, options));
  }
  const [first] = entries;
  if (!first) throw badInput('usage', 'Name a run, or a file or folder of results.');
  const runs = [...new Map(all.flatMap(({ run }) => (run ? [[run.id, run]] : []))).values()];
  const only = runs.length === 1 && all.every(({ run }) => run) ? runs[0] : undefined;
  const { tasks, passAt, interval, earned, possible } = first;
  return {
    tasks,
    passAt,
    interval,
    earned,
    possible,
    title: only ? (only.name ?? `Run ${only.id}`) : entries.map(({ label }) => label).join(' and '),
    cutoff: cutoff ?? null,
    problems: [...new Set(all.flatMap(({ problems = [] }) => problems))],
    runs,
    comparisons: entries.slice(1).map((_, at) => compare(entries, 0, at + 1)),
    entries,
    taskList: [...taskList.values()],
  };
}

function labelOf(one: Measured, all: Measured[]): string {
  const namesakes = all.filter(({ label }) => label === one.label);
  if (namesakes.length === 1) return one.label;
  const twins = namesakes.filter(({ origin }) => origin === one.origin);
  return `${one.label} (${twins.length === 1 ? one.origin : all.indexOf(one) + 1})`;
}

function withCost(result: AttemptResult, price: ReportOptions['price']): AttemptResult {
  const { inputTokens, outputTokens = 0, costUsd } = result.usage ?? {};
  if (!price || costUsd !== undefined || inputTokens === undefined) return result;
  return {
    ...result,
    usage: { ...result.usage, costUsd: (inputTokens * price.input + outputTokens * price.output) / 1e6 },
  };
}

function entryOf(
  measured: Measured,
  tasks: Map<string, ReportTask>,
  rejections: Map<string, string>,
  options: ReportOptions,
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
        ? `The dollars possible are not known, for want of a price for ${unpriced}. Name the tasks, with --tasks or in the Tasks view.`
        : `Dollars leave out what has no price: ${unpriced}.`),
    repriced && `The task's price is used where a pass recorded other earnings: ${repriced}.`,
    usage.inputTokens &&
      !usage.costUsd &&
      'The API cost is not known, and so neither is the saving. Give the price of tokens with --price.',
    usage.costUsd &&
      possible &&
      saving.length === 0 &&
      'The saving is not known, since some attempts recorded no cost.',
  ];
  return notes.filter((note) => typeof note === 'string' && note !== '') as string[];
}
