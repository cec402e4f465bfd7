import type { BrowserAction, BrowserRun } from './browser.ts';
import { diffLinesOf, linesOf, stretches, type StateLine } from './state-diff.ts';
import { stretchesWithoutNoise, withoutNoise } from './state-noise.ts';

export type Aspect = 'description' | 'url' | 'failure' | 'state';

export interface AlignedPair {
  /** Indexes into each run's actions. */
  a?: number;
  b?: number;
  status: 'same' | 'differs' | 'only-a' | 'only-b';
  /** What differs, noise aside. */
  aspects: Aspect[];
  /** From a's state to b's. A line that differs only in noise is `same`, with b's text. */
  lines: StateLine[];
  /** The text is the same and the screenshots are different files, so their pixels are worth comparing. */
  pictures: boolean;
}

export interface Alignment {
  pairs: AlignedPair[];
  /** An index into `pairs`. */
  firstDifference?: number;
}

/** Second runs of each side's code. What differs between a run and its second one does not count. */
export interface SecondRuns {
  againA?: BrowserRun;
  againB?: BrowserRun;
}

type Indexes = Pick<AlignedPair, 'a' | 'b'>;
const ASPECTS: Aspect[] = ['description', 'url', 'failure', 'state'];

/** Pairs actions that read the same, and then, between those, actions of the same kind on the same page. */
function pairActions(a: BrowserAction[], b: BrowserAction[]): Indexes[] {
  const exact = ({ page, description }: BrowserAction): string => `${page} ${withoutNoise(description)}`;
  const loose = (action?: BrowserAction): string => `${action?.page} ${action?.action}`;
  return stretches(a.map(exact), b.map(exact)).flatMap((outer) => {
    const [kindsA, kindsB] = [outer.a.map((index) => loose(a[index])), outer.b.map((index) => loose(b[index]))];
    return stretches(kindsA, kindsB).flatMap((inner): Indexes[] => {
      const [inA, inB] = [inner.a.map((n) => outer.a[n]), inner.b.map((n) => outer.b[n])];
      if (inner.same) return inA.map((index, n) => ({ a: index, b: inB[n] }));
      return [...inA.map((index) => ({ a: index })), ...inB.map((index) => ({ b: index }))];
    });
  });
}

/** For each action of a run, the same action in its second run. */
export function counterparts(run: BrowserRun, again?: BrowserRun): (BrowserAction | undefined)[] {
  const found: (BrowserAction | undefined)[] = [];
  for (const { a, b } of again ? pairActions(run.actions, again.actions) : []) {
    if (a !== undefined) found[a] = again?.actions[b ?? -1];
  }
  return found;
}

/** A pair, whose pictures may have been compared too. */
type ComparedPair = { status: string; aspects: Aspect[]; lines: { kind: string; text: string }[] };

/** A state that is the same again one action later, or only has an empty frame, was most likely taken while the page drew itself. */
function lasts({ status, aspects, lines }: ComparedPair, next: ComparedPair | undefined): boolean {
  if (status === 'picture') return next?.status !== 'same';
  if (aspects.join() !== 'state') return status !== 'same';
  const hasOnlyEmptyFrames = (side: StateLine['kind']): boolean => {
    const own = lines.filter(({ kind }) => kind === side);
    return own.length > 0 && own.every(({ text }) => text.trim() === '- iframe');
  };
  return next?.status !== 'same' && !hasOnlyEmptyFrames('removed') && !hasOnlyEmptyFrames('added');
}

/** A difference that lasts stands before an earlier one that does not. A pair's `run` keeps one test from the next. */
export function firstDifferenceOf(pairs: (ComparedPair & { run?: number })[]): number | undefined {
  const lasting = pairs.findIndex((pair, at) =>
    lasts(pair, pairs[at + 1]?.run === pair.run ? pairs[at + 1] : undefined),
  );
  const first = lasting < 0 ? pairs.findIndex(({ status }) => status !== 'same') : lasting;
  return first < 0 ? undefined : first;
}

export function alignRuns(a: BrowserRun, b: BrowserRun, { againA, againB }: SecondRuns = {}): Alignment {
  const [secondsA, secondsB] = [counterparts(a, againA), counterparts(b, againB)];
  const pairs = pairActions(a.actions, b.actions).map((indexes): AlignedPair => {
    const [inA, inB] = [indexes.a ?? -1, indexes.b ?? -1];
    const [left, right] = [a.actions[inA], b.actions[inB]];
    if (!left || !right) {
      const lines = linesOf((left ?? right)?.state ?? '').map((text): StateLine => ({ kind: 'same', text }));
      return { ...indexes, status: left ? 'only-a' : 'only-b', aspects: [], lines, pictures: false };
    }
    const compare = (aspect: Aspect): StateLine[] => {
      const sides = [left, right, secondsA[inA], secondsB[inB]];
      const [x = [], y = [], secondX, secondY] = sides.map((side) => side && linesOf(side[aspect] ?? ''));
      return diffLinesOf(stretchesWithoutNoise(x, y, secondX, secondY), x, y);
    };
    const lines = compare('state');
    const aspects = ASPECTS.filter((aspect) =>
      (aspect === 'state' ? lines : compare(aspect)).some(({ kind }) => kind !== 'same'),
    );
    const same = aspects.length === 0;
    const pictures = same && !!left.screenshot && !!right.screenshot && left.screenshot !== right.screenshot;
    return { ...indexes, status: same ? 'same' : 'differs', aspects, lines, pictures };
  });
  return { pairs, firstDifference: firstDifferenceOf(pairs) };
}
