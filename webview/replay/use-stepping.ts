import { useEffect, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { isOpen } from '../../src/model/hidden.ts';
import type { Note } from '../../src/model/notes.ts';
import type { StepOutline } from '../../src/model/outline.ts';
import type { Overview, StepDetail } from '../../src/model/replay.ts';
import { useLoaded, type Loaded } from '../steps/source.ts';
import { fits } from './filters.ts';
import { useReplay } from './host.ts';
import { useSearch, type Search } from './use-search.ts';

const PLAY_MS = 900;

/** The steps that the filters and the search leave, and the ways to move among them. */
export interface Stepping {
  rows: StepOutline[];
  step: number;
  detail: Loaded<(StepDetail & { index: number }) | undefined>;
  notes: ReadonlyMap<number, Note>;
  search?: Search;
  live: boolean;
  following: boolean;
  playing: boolean;
  select: (step: number) => void;
  /** `among` narrows the rows further. */
  by: (rows: number, options?: { wrap?: boolean; among?: (outline: StepOutline) => boolean }) => void;
  /** Moves among the step's browser actions, or among a trace's. */
  byAction: (actions: number) => void;
  togglePlay: () => void;
}

export function useStepping(overview: Overview): Stepping {
  const { ask, act, place, move } = useReplay();
  const { outlines, graderHidden, verdicts } = overview;
  const [playing, setPlaying] = useState(false);
  const notes = useMemo(() => new Map(overview.notes.map((note) => [note.step, note])), [overview.notes]);
  const search = useSearch(
    ask,
    place.query ?? '',
    outlines.length,
    JSON.stringify([graderHidden, overview.notes, verdicts]),
  );
  const rows = useMemo(() => {
    // Hits come in order and a slice at a time, so going through every outline for each slice would be quadratic.
    const found = search ? [...search.hits.keys()].flatMap((index) => outlines[index] ?? []) : outlines;
    return found.filter((outline) => fits(outline, place.filters ?? [], notes.has(outline.index)));
  }, [outlines, place.filters, notes, search?.hits]);
  const live = !!act && !!overview.summary && isOpen(overview.summary);
  const following = live && place.step === undefined;
  const step = Math.min(place.step ?? (live ? (rows.at(-1)?.index ?? Infinity) : 0), outlines.length - 1);
  // Someone who watches an attempt end stays at its end.
  const wasFollowing = useRef(following);
  useLayoutEffect(() => {
    if (wasFollowing.current && !live && place.step === undefined) move({ step: outlines.length - 1 });
    wasFollowing.current = following;
  });

  const detail = useLoaded(
    async () => (step < 0 ? undefined : { ...(await ask({ ask: 'step', index: step })), index: step }),
    [step, graderHidden, overview.gradings],
    { keep: true },
  );
  const browser = detail.loading ? undefined : (detail.value?.step.browser ?? detail.value?.step.grading?.browser);
  const runs = useLoaded(() => (browser ? ask({ ask: 'runs', blob: browser }) : undefined), [browser]);
  const lastAction = (runs.value?.flatMap((run) => run.actions).length ?? 0) - 1;
  const action = Math.min(place.action ?? Infinity, lastAction);

  const select = (index: number): void => {
    const hit = search?.hits.get(index);
    setPlaying(false);
    move({ step: index, action: hit?.action, ...(hit?.tab && { tab: hit.tab }) });
  };
  const by: Stepping['by'] = (count, { wrap, among } = {}) => {
    const pool = among ? rows.filter(among) : rows;
    const ahead =
      count > 0 ? pool.filter(({ index }) => index > step) : pool.filter(({ index }) => index < step).reverse();
    const to = ahead[Math.min(Math.abs(count), ahead.length) - 1] ?? (wrap ? pool.at(count > 0 ? 0 : -1) : undefined);
    if (to) select(to.index);
  };
  const byAction = (count: number): void => {
    if (!overview.summary) by(count);
    else if (lastAction >= 0) move({ step, action: Math.max(0, Math.min(lastAction, action + count)) });
  };

  useEffect(() => {
    if (!playing || detail.loading || runs.loading) return undefined;
    const timer = setTimeout(() => {
      const next = rows.find(({ index }) => index > step);
      if (action < lastAction) move({ action: action + 1 });
      else if (next) move({ step: next.index, action: 0 });
      else setPlaying(false);
    }, PLAY_MS);
    return () => clearTimeout(timer);
  }, [playing, step, action, detail.loading, runs.loading]);
  const togglePlay = (): void => {
    const atEnd = step >= (rows.at(-1)?.index ?? 0) && action >= lastAction;
    if (!playing) move({ step: atEnd ? (rows[0]?.index ?? step) : step, action: atEnd ? 0 : (place.action ?? 0) });
    setPlaying(!playing);
  };
  return { rows, step, detail, notes, search, live, following, playing, select, by, byAction, togglePlay };
}
