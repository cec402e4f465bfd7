import type { JSX } from 'preact';
import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import type { Overview, ReplayButton, StepDetail } from '../../src/model/replay.ts';
import type { ActionPlace } from '../steps/browser.tsx';
import { PatchView } from '../steps/diff.tsx';
import { GradingView } from '../steps/grading.tsx';
import { ActionButton, Callout, Fold, Glyph, TabStrip } from '../steps/parts.tsx';
import { StepSourceContext, useLoaded, useSource, type Loaded } from '../steps/source.ts';
import { StepView } from '../steps/step.tsx';
import { LongText } from '../steps/text.tsx';
import { FilesPane } from './files.tsx';
import { kindOf } from './filters.ts';
import { useReplay } from './host.ts';
import { NoteForm, NoteView, toNote } from './note.tsx';
import { TraceStep } from './trace-step.tsx';
import { useHighlight } from './use-search.ts';
import type { Stepping } from './use-stepping.ts';

const PANES = [
  { id: 'step' as const, title: 'Step' },
  { id: 'files' as const, title: 'Files at This Step' },
];

export function StepPane({
  overview,
  stepping,
  buttons,
}: {
  overview: Overview;
  stepping: Stepping;
  buttons: ReplayButton[];
}): JSX.Element {
  const { ask, act, place, move } = useReplay();
  const { detail, step: index, notes } = stepping;
  const box = useRef<HTMLElement>(null);
  useLayoutEffect(() => box.current?.scrollTo({ top: 0 }), [detail.value?.index]);
  useHighlight(box, place.query ?? '', `${detail.value?.index} ${place.action}`);
  const outline = overview.outlines[index];
  const note = notes.get(index);
  const hasFiles = !!act && !!outline?.checkpoint;
  const before = overview.outlines[index - 1]?.checkpoint ?? overview.summary?.header.snapshot;
  // Asked for beside the step, and not after it.
  const patch = useLoaded(() => (outline?.checkpoint === before ? undefined : ask({ ask: 'patch', index })), [index]);
  const body = detail.value && (
    <Detail overview={overview} detail={detail.value} patch={detail.value.index === index ? patch : undefined} />
  );
  return (
    <main class="step-pane" ref={box} tabIndex={0} aria-label="The selected step" data-step={detail.value?.index}>
      {!outline && (
        <p class="muted">{overview.summary ? 'There are no steps.' : 'This trace holds no action of a user.'}</p>
      )}
      {outline && !overview.summary && <TraceStep index={index} />}
      {outline && overview.summary && (
        <>
          <div class="title-line">
            <h2>
              <Glyph name={kindOf(outline).icon} /> Step {index}: {kindOf(outline).name}
            </h2>
            {act && (
              <div class="buttons" role="group" aria-label="This step">
                {hasFiles && (
                  <ActionButton
                    icon="repo-forked"
                    label="Fork Here"
                    hint="Start a new attempt with this step's files and history"
                    onClick={() => act({ do: 'fork', index })}
                  />
                )}
                {hasFiles && (
                  <ActionButton
                    icon="beaker"
                    label="Grade This Step"
                    hint="Grade the files after this step, with browser states"
                    onClick={() => act({ do: 'gradeStep', index })}
                  />
                )}
                {buttons
                  .filter(({ steps }) => steps === 'all' || steps?.includes(outline.kind))
                  .map(({ id, icon, title }) => (
                    <ActionButton icon={icon} label={title} onClick={() => act({ do: 'press', button: id, index })} />
                  ))}
                <ActionButton
                  compact
                  icon="note"
                  label="Write a Note"
                  hint="Write a Note (N)"
                  onClick={() => move(toNote(place, index, note))}
                />
                <ActionButton
                  compact
                  icon="link"
                  label="Copy Link to This Step"
                  onClick={() => act({ do: 'copyLink', index })}
                />
              </div>
            )}
          </div>
          {place.drafts?.[index] && <NoteForm draft={place.drafts[index]} notes={overview.notes} />}
          {note && !place.drafts?.[index] && <NoteView note={note} />}
          {detail.error && <Callout tone="fail">{detail.error}</Callout>}
          {hasFiles ? (
            <TabStrip label="Show" tabs={PANES} selected={place.pane ?? 'step'} onSelect={(pane) => move({ pane })}>
              {place.pane === 'files' ? <FilesPane overview={overview} index={index} /> : body}
            </TabStrip>
          ) : (
            body
          )}
        </>
      )}
    </main>
  );
}

export function Detail({
  overview,
  detail: { step, graded, index, pages, statedEdit },
  patch,
  actionPlace: ownPlace,
}: {
  overview: Overview;
  detail: StepDetail & { index: number };
  patch?: Loaded<string>;
  actionPlace?: ActionPlace;
}): JSX.Element {
  const { act, place, move } = useReplay();
  const outer = useSource();
  // A search shows the page with its match instead.
  const source = useMemo(() => (place.query ? outer : { ...outer, firstPages: pages }), [outer, pages]);
  const look = act && overview.graderHidden ? (): void => act({ do: 'look' }) : undefined;
  const recorded = index === overview.outlines.length - 1 ? overview.summary?.header.recorded : undefined;
  const actionPlace: ActionPlace = ownPlace ?? {
    action: place.action,
    tab: place.tab,
    onAction: (action) => move({ step: index, action }),
    onTab: (tab) => move({ tab }),
  };
  return (
    <StepSourceContext.Provider key={index} value={source}>
      <StepView
        step={step}
        patch={patch?.value}
        statedEdit={statedEdit}
        place={actionPlace}
        onReveal={look}
        onOpenFile={act && ((path) => act({ do: 'openDiff', index, against: 'previous', path }))}
      />
      {patch?.error && <Callout tone="fail">{patch.error}</Callout>}
      {graded && (!step.grading || (graded.browser && !step.grading.browser)) && (
        <Fold title={`These files, graded afterwards: ${graded.verdict}`} open={!!step.files?.length || !!step.grading}>
          <GradingView grading={graded} onReveal={look} />
        </Fold>
      )}
      {recorded?.grading && (
        <Fold title="The grading that the imported file states">
          <GradingView grading={recorded.grading} recorded onReveal={look} />
        </Fold>
      )}
      {recorded?.patch && (
        <Fold title="The final patch that the imported file states">
          {typeof recorded.patch === 'string' ? (
            <PatchView patch={recorded.patch} />
          ) : (
            <LongText text={recorded.patch} />
          )}
        </Fold>
      )}
    </StepSourceContext.Provider>
  );
}
