import type { JSX } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { showControls, withoutColours } from '../../src/model/ansi.ts';
import { changesFiles, type StepOutline } from '../../src/model/outline.ts';
import { rowTitle } from '../../src/model/replay-wording.ts';
import type { Overview } from '../../src/model/replay.ts';
import type { Text } from '../../src/model/text.ts';
import type { Turn } from '../../src/model/transcript.ts';
import { coloured } from '../steps/code.tsx';
import { tokensOf } from '../steps/highlight.ts';
import { ActionButton, Callout, Glyph, Waiting } from '../steps/parts.tsx';
import { ProseText } from '../steps/prose.tsx';
import { useLoaded } from '../steps/source.ts';
import { LongText } from '../steps/text.tsx';
import { useSeen } from '../steps/use-seen.ts';
import { kindOf } from './filters.ts';
import { useReplay, type Place } from './host.ts';
import { NoteView } from './note.tsx';
import { Detail } from './step-pane.tsx';
import './transcript.css';

const STEPS_IN_A_BLOCK = 25;
const GUESSED_STEP_PIXELS = 90;
/** A prompt may run to pages, which the reader has seen in every other attempt. */
const LONG_PROMPT_CHARACTERS = 500;
const SPEAKERS = { agent: 'Agent', user: 'User', person: 'Person', system: 'System' };

const isCall = ({ kind }: StepOutline): boolean => kind !== 'message' && kind !== 'event' && kind !== 'choice';

/** The attempt as a conversation, from top to bottom. Steps are fetched in blocks as they near the screen. */
export function Transcript({ overview }: { overview: Overview }): JSX.Element {
  const { place, move } = useReplay();
  const box = useRef<HTMLElement>(null);
  const blocks = Math.ceil(overview.outlines.length / STEPS_IN_A_BLOCK);
  // Scrolling sets `readTo`, which is gone to only at the start. A link to a step clears it.
  const [wanted, setWanted] = useState({ step: place.readTo ?? place.step ?? 0 });
  useLayoutEffect(() => {
    if (place.readTo === undefined) setWanted({ step: place.step ?? 0 });
  }, [place.step, place.readTo]);
  const reveal = (): void => {
    const turn = box.current?.querySelector<HTMLElement>(`[data-turn="${wanted.step}"]`);
    if (turn) box.current?.scrollTo({ top: turn.offsetTop });
  };
  const keepPlace = (): void => {
    const turns = [...(box.current?.querySelectorAll<HTMLElement>('[data-turn]') ?? [])];
    const first = turns.find(({ offsetTop, offsetHeight }) => offsetTop + offsetHeight > (box.current?.scrollTop ?? 0));
    if (first) move({ readTo: Number(first.dataset.turn) });
  };
  return (
    <main class="transcript" ref={box} tabIndex={0} aria-label="Transcript" onScrollEnd={keepPlace}>
      {blocks === 0 && <p class="muted">There are no steps.</p>}
      {Array.from({ length: blocks }, (_, at) => (
        <Block
          overview={overview}
          from={at * STEPS_IN_A_BLOCK}
          wanted={Math.floor(wanted.step / STEPS_IN_A_BLOCK) === at ? wanted : undefined}
          reveal={reveal}
        />
      ))}
    </main>
  );
}

function Block({
  overview,
  from,
  wanted,
  reveal,
}: {
  overview: Overview;
  from: number;
  wanted?: object;
  reveal: () => void;
}): JSX.Element {
  const { ask } = useReplay();
  const [element, isNear] = useSeen();
  const to = Math.min(from + STEPS_IN_A_BLOCK, overview.outlines.length);
  const wasWanted = useRef(false);
  const isNeeded = (wasWanted.current ||= wanted !== undefined) || isNear;
  const { value: turns, error } = useLoaded(
    () => (isNeeded ? ask({ ask: 'turns', from, to }) : undefined),
    [isNeeded, to],
    { keep: true },
  );
  useLayoutEffect(() => {
    if (wanted && turns) reveal();
  }, [wanted, turns !== undefined]);
  return (
    <span
      class="turns"
      ref={element}
      style={{ minHeight: turns ? undefined : `${(to - from) * GUESSED_STEP_PIXELS}px` }}
    >
      {error && <Callout tone="fail">{error}</Callout>}
      {turns?.map((turn, at) => (
        <TurnView overview={overview} index={from + at} turn={turn} />
      ))}
    </span>
  );
}

function TurnView({
  overview,
  index,
  turn: { reasoning, said },
}: {
  overview: Overview;
  index: number;
  turn: Turn;
}): JSX.Element {
  const { move } = useReplay();
  const [outline, before] = [overview.outlines[index]!, overview.outlines[index - 1]];
  const { actor, thread, kind } = outline;
  const note = overview.notes.find(({ step }) => step === index);
  const isPrompt = kind === 'message' && (actor === 'user' || actor === 'system');
  const isAside = kind === 'event' || kind === 'grading';
  const isNewSpeaker = !isAside && (before?.actor !== actor || before.thread !== thread);
  return (
    <article
      data-turn={index}
      class={`turn ${thread === undefined ? '' : 'sub-agent'} ${outline.rewound ? 'rewound' : ''}`}
    >
      {isNewSpeaker && <h2>{thread === undefined ? SPEAKERS[actor] : `Sub-agent ${showControls(thread)}`}</h2>}
      <button
        type="button"
        class="link turn-number"
        aria-label={`Open step ${index} in the timeline`}
        title="Open this step in the timeline"
        onClick={() => move({ step: index, action: undefined, pane: 'step', transcript: false, readTo: undefined })}
      >
        {index}
      </button>
      <div
        class={`turn-body ${kind === 'message' && actor !== 'agent' ? 'from-outside' : ''} ${kind === 'event' ? 'muted' : ''}`}
      >
        {outline.rewound && <p class="muted">The user rewound the session to before this step.</p>}
        {reasoning && <Prose text={reasoning} />}
        {kind === 'choice' && <strong>{showControls(outline.title)}</strong>}
        {said && <Prose text={said} isClipped={isPrompt} />}
        {isCall(outline) && <Call overview={overview} outline={outline} />}
        {note && <NoteView note={note} />}
      </div>
    </article>
  );
}

function Prose({ text, isClipped }: { text: Text; isClipped?: boolean }): JSX.Element {
  const [isWhole, setWhole] = useState(false);
  const isLong = isClipped && (typeof text !== 'string' || text.length > LONG_PROMPT_CHARACTERS);
  const parts = useMemo(
    () => (typeof text === 'string' ? <ProseText text={text} /> : <LongText text={text} prose />),
    [text],
  );
  return (
    <>
      <div class={`said ${isLong && !isWhole ? 'clipped' : ''}`}>{parts}</div>
      {isLong && (
        <ActionButton
          icon={isWhole ? 'fold' : 'unfold'}
          label={isWhole ? 'Show Less' : 'Show All'}
          onClick={() => setWhole(!isWhole)}
        />
      )}
    </>
  );
}

function Call({ overview, outline }: { overview: Overview; outline: StepOutline }): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  const { icon, name } = kindOf(outline);
  const title = rowTitle(withoutColours(outline.title), overview.summary?.header.source?.workdir);
  const shown = useMemo(() => coloured(tokensOf(title, outline.kind === 'command' ? 'bash' : undefined)), [title]);
  return (
    <details class="fold call" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <Glyph name="chevron-right" />
        <Glyph name={icon} label={name} />
        <span class={`row-title ${outline.kind === 'command' ? 'code' : ''}`}>{shown}</span>
        {changesFiles(outline) && outline.kind !== 'edit' && <Glyph name="edit" label="Changed files" />}
        {outline.failed && <Glyph name="close" tone="fail" label="Failed" />}
      </summary>
      {isOpen && <CallDetail overview={overview} index={outline.index} />}
    </details>
  );
}

function CallDetail({ overview, index }: { overview: Overview; index: number }): JSX.Element {
  const { ask } = useReplay();
  const [place, setPlace] = useState<Place>({});
  const before = overview.outlines[index - 1]?.checkpoint ?? overview.summary?.header.snapshot;
  const { value, error } = useLoaded(() => ask({ ask: 'step', index }), [overview.graderHidden]);
  const patch = useLoaded(
    () => (overview.outlines[index]?.checkpoint === before ? undefined : ask({ ask: 'patch', index })),
    [],
  );
  if (!value) return error ? <Callout tone="fail">{error}</Callout> : <Waiting>Reading the step…</Waiting>;
  // Several calls may be unfolded, each at a browser action of its own.
  const own = {
    action: place.action,
    tab: place.tab,
    onAction: (action: number) => setPlace({ ...place, action }),
    onTab: (tab: Place['tab']) => setPlace({ ...place, tab }),
  };
  return (
    <Detail
      overview={overview}
      detail={{ ...value, step: { ...value.step, reasoning: undefined }, index }}
      patch={patch}
      actionPlace={own}
    />
  );
}
