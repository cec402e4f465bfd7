import { isScored, type Comparison, type Conditions, type ReportEntry } from '../model/report.ts';
import { plural, someIds } from '../model/wording.ts';
import { talliesOf } from './score.ts';
import { bootstrap, mcNemar, mean, newcombe, signFlip } from './statistics.ts';

const SHOWN_CHARACTERS = 80;
const AGENT_FACT = 'User tool';
const PER_TASK = { task: 'The content', grader: 'The grader', image: 'The image', rule: 'The rule for repeats' };

/** Pairs two entries task by task, over the tasks that have a result in both. */
export function compare(entries: ReportEntry[], before: number, after: number): Comparison {
  const [first, second] = [entries[before]!, entries[after]!];
  const [olds, news] = [first, second].map(({ results }) => talliesOf(results.filter(isScored), new Map()));
  const known = new Map(olds?.map((tally) => [tally.id, tally]));
  const pairs = (news ?? []).flatMap((now) => {
    const old = known.get(now.id);
    return old ? [{ id: now.id, old, now, change: now.rate - old.rate }] : [];
  });
  const idsWhere = (holds: (pair: (typeof pairs)[number]) => boolean): string[] =>
    pairs.filter(holds).map(({ id }) => id);
  const [gained, lost] = [idsWhere(({ change }) => change > 0), idsWhere(({ change }) => change < 0)];
  const alone = first.tasks + second.tasks - 2 * pairs.length;
  const warnings = [
    ...(alone > 0 ? [`Left out, for having a result in only one of the two: ${plural(alone, 'task')}.`] : []),
    ...differences(first.conditions, second.conditions),
  ];
  const shared = { before, after, taskIds: idsWhere(() => true), gained, lost, warnings };
  if (pairs.length === 0) return { ...shared, difference: null, interval: null, p: null, method: null };

  const changes = pairs.map(({ change }) => change);
  const difference = mean(changes);
  const single = pairs.every(({ old, now }) => old.results.length === 1 && now.results.length === 1);
  if (single) {
    const both = idsWhere(({ old, now }) => old.passes + now.passes === 2).length;
    const neither = pairs.length - both - gained.length - lost.length;
    const interval = newcombe({ both, gained: gained.length, lost: lost.length, neither });
    const method = "Newcombe's interval and McNemar's exact test";
    return { ...shared, difference, interval, p: mcNemar(gained.length, lost.length), method };
  }
  // Where every task moved alike, resampling would claim an interval of no width.
  const interval = changes.every((change) => Math.abs(change - difference) < 1e-12) ? null : bootstrap(changes);
  return {
    ...shared,
    difference,
    interval,
    p: signFlip(changes),
    method: 'A paired bootstrap and permutation test over tasks',
  };
}

function differences(first: Conditions | null, second: Conditions | null): string[] {
  if (!first || !second) return ['An imported run has no manifest, so what else differs cannot be checked.'];
  // Beside a patch or a baseline, each of an agent's settings would be a warning that says nothing.
  const bothAgents = AGENT_FACT in first.facts && AGENT_FACT in second.facts;
  const warnings = [...new Set([...Object.keys(first.facts), ...Object.keys(second.facts)])].flatMap((name) => {
    const [a = 'not set', b = 'not set'] = [first.facts[name], second.facts[name]];
    if (a === b || !(bothAgents || (name in first.facts && name in second.facts))) return [];
    return `${name} differs${Math.max(a.length, b.length) > SHOWN_CHARACTERS ? '' : `: ${a}, then ${b}`}.`;
  });
  const olds = new Map(first.tasks.map((task) => [task.id, task]));
  for (const [field, name] of Object.entries(PER_TASK) as [keyof typeof PER_TASK, string][]) {
    const changed = second.tasks.filter((task) => {
      const old = olds.get(task.id)?.[field];
      return old && task[field] && old !== task[field];
    });
    if (changed.length > 0)
      warnings.push(`${name} differs in ${plural(changed.length, 'task')}: ${someIds(changed.map(({ id }) => id))}.`);
  }
  return warnings;
}
