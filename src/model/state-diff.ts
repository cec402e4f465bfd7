import { diffArrays } from 'diff';
import type { DiffLine } from './diff-lines.ts';

export type StateLine = DiffLine & { kind: 'same' | 'added' | 'removed' };

/** A stretch that two lists share, or what each has where they part. The numbers are indexes into the lists. */
export interface Stretch {
  same: boolean;
  a: number[];
  b: number[];
}

/** Past this many edits the middle counts as replaced whole, which bounds the time. */
const MAX_EDITS = 1500;

export function linesOf(state: string): string[] {
  return state === '' ? [] : state.split('\n');
}

export function stretches(a: string[], b: string[]): Stretch[] {
  const changes = diffArrays(a, b, { maxEditLength: MAX_EDITS }) ?? endsOnly(a, b);
  const result: Stretch[] = [];
  let [nextA, nextB] = [0, 0];
  for (const { added, removed, count } of changes.filter((change) => change.count > 0)) {
    const same = !added && !removed;
    const last = result.at(-1);
    const stretch = last?.same === same ? last : { same, a: [], b: [] };
    if (stretch !== last) result.push(stretch);
    for (let n = 0; n < count; n++) {
      if (!added) stretch.a.push(nextA++);
      if (!removed) stretch.b.push(nextB++);
    }
  }
  return result;
}

function endsOnly(a: string[], b: string[]): { added?: boolean; removed?: boolean; count: number }[] {
  const shorter = Math.min(a.length, b.length);
  let [start, end] = [0, 0];
  while (start < shorter && a[start] === b[start]) start++;
  while (start + end < shorter && a.at(-1 - end) === b.at(-1 - end)) end++;
  return [
    { count: start },
    { removed: true, count: a.length - start - end },
    { added: true, count: b.length - start - end },
    { count: end },
  ];
}

export function diffLinesOf(parts: Stretch[], before: string[], after: string[]): StateLine[] {
  const pick = (kind: StateLine['kind'], lines: string[], indexes: number[]): StateLine[] =>
    indexes.map((index) => ({ kind, text: lines[index] ?? '' }));
  return parts.flatMap(({ same, a, b }) =>
    same ? pick('same', after, b) : [...pick('removed', before, a), ...pick('added', after, b)],
  );
}

/** Every line of two browser states, or of any two texts, in order. */
export function diffStates(before: string, after: string): StateLine[] {
  const [a, b] = [linesOf(before), linesOf(after)];
  return diffLinesOf(stretches(a, b), a, b);
}

/** The changed lines, each below the lines that it is nested in, so that a reader can place it. */
export function changesInContext(lines: StateLine[]): StateLine[] {
  const shown: StateLine[] = [];
  let parents: { line: StateLine; depth: number }[] = [];
  for (const line of lines) {
    const depth = line.text.search(/\S|$/);
    while ((parents.at(-1)?.depth ?? -1) >= depth) parents.pop();
    if (line.kind === 'same') {
      parents.push({ line, depth });
    } else {
      shown.push(...parents.map((parent) => parent.line), line);
      parents = [];
    }
  }
  return shown;
}
