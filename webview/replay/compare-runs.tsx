import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { showControls } from '../../src/model/ansi.ts';
import { shortAction } from '../../src/model/wording.ts';
import type { ActionPair } from '../../src/model/comparison.ts';
import type { DiffLine } from '../../src/model/diff-lines.ts';
import { CANCELLED } from '../../src/model/errors.ts';
import { DiffLines } from '../steps/diff.tsx';
import { ActionButton, Callout, Glyph, Waiting } from '../steps/parts.tsx';
import { Screenshot } from '../steps/pictures.tsx';
import { useLoaded } from '../steps/source.ts';
import { useReplay } from './host.ts';
import { movedBy, VirtualList } from './virtual-list.tsx';

const STATUS = {
  same: { name: 'check', label: 'The same' },
  differs: { name: 'diff-modified', label: 'They differ', tone: 'fail' },
  picture: { name: 'file-media', label: 'The text is the same, and the picture is not', tone: 'flaky' },
  'only-a': { name: 'diff-removed', label: 'Only this attempt has it', tone: 'fail' },
  'only-b': { name: 'diff-added', label: 'Only the other side has it', tone: 'fail' },
};
const CONTEXT_LINES = 3;

/** Two browser runs, action by action. It starts at the first difference. */
export function ComparedRuns({ other, name }: { other: string; name: string }): JSX.Element {
  const { ask, place, move } = useReplay();
  const [runs, setRuns] = useState(0);
  const { value, error, loading } = useLoaded(() => ask({ ask: 'compareRuns', other, run: runs > 0 }), [runs]);
  const { pairs = [], firstDifference } = value ?? {};
  const selected = Math.min(place.pair ?? firstDifference ?? 0, pairs.length - 1);
  const pair = pairs[selected];
  const onKeyDown = (event: KeyboardEvent): void => {
    const to = movedBy(event.key, selected, pairs.length);
    if (to === undefined) return;
    event.preventDefault();
    move({ pair: to });
  };
  return (
    <>
      <div class="files-controls">
        <span class="muted" role="status">
          {loading ? (runs ? 'Running the user tool…' : 'Aligning the runs…') : value?.about}
          {pair && firstDifference === undefined && ' No state or picture differs.'}
        </span>
        {(error ?? value?.canRun) && (
          <ActionButton
            primary={!value?.current}
            disabled={loading}
            icon="browser"
            label="Run the User Tool on Both"
            onClick={() => setRuns(runs + 1)}
          />
        )}
        {firstDifference !== undefined && (
          <ActionButton
            icon="debug-continue"
            label="First Difference"
            onClick={() => move({ pair: firstDifference })}
          />
        )}
      </div>
      {error && <Callout tone={error === CANCELLED ? undefined : 'fail'}>{error}</Callout>}
      {pair && (
        <div class="compared-runs">
          <VirtualList
            id="pairs"
            role="listbox"
            label="Aligned actions"
            count={pairs.length}
            rowHeight={24}
            selected={selected}
            onKeyDown={onKeyDown}
            row={(at, attributes) => {
              const { a, b, status } = pairs[at]!;
              return (
                <div
                  {...attributes}
                  class="row"
                  role="option"
                  aria-posinset={at + 1}
                  aria-setsize={pairs.length}
                  onClick={() => move({ pair: at })}
                >
                  <div class="row-line">
                    <span class="row-index">{at + 1}</span>
                    <span class="row-title">{showControls(shortAction((a ?? b)?.description ?? ''))}</span>
                    <Glyph {...STATUS[status]} />
                  </div>
                </div>
              );
            }}
          />
          <Pair key={selected} pair={pair} name={name} />
        </div>
      )}
    </>
  );
}

function Pair({
  pair: { a, b, again, status, aspects, lines },
  name,
}: {
  pair: ActionPair;
  name: string;
}): JSX.Element {
  const { ask } = useReplay();
  const [pictureA, pictureB] = [a?.screenshot, b?.screenshot];
  const {
    value: pixels,
    error,
    loading,
  } = useLoaded(
    () =>
      status === 'picture' && pictureA && pictureB
        ? ask({ ask: 'pixels', a: pictureA, b: pictureB, again })
        : undefined,
    [pictureA, pictureB],
  );
  return (
    <div class="pair">
      <h3>
        <Glyph {...STATUS[status]} label={undefined} /> {STATUS[status].label}
      </h3>
      {status === 'differs' && (
        <>
          <p class="muted">− this attempt, + {name.replace('The', 'the')}</p>
          <DiffLines
            tree
            lines={aspects.flatMap((aspect): DiffLine[] =>
              aspect === 'state'
                ? aroundChanges(lines)
                : [
                    { kind: 'removed', text: `${aspect}: ${a?.[aspect] ?? 'none'}` },
                    { kind: 'added', text: `${aspect}: ${b?.[aspect] ?? 'none'}` },
                  ],
            )}
          />
        </>
      )}
      <div class="side-by-side">
        {[a, b].map((action, side) => (
          <div>
            {action?.screenshot && <Screenshot blob={action.screenshot} caption={side ? name : 'This attempt'} />}
            {action?.failure && <Callout tone="fail">{showControls(action.failure)}</Callout>}
            {!action && <p class="muted untouched">No such action</p>}
          </div>
        ))}
      </div>
      {loading && <Waiting>Comparing the pictures…</Waiting>}
      {error && <Callout tone="fail">{error}</Callout>}
      {pixels && (
        <figure class="screenshot">
          <figcaption>
            {pixels.differing.toLocaleString('en-US')} of {pixels.total.toLocaleString('en-US')} pixels differ
          </figcaption>
          <img class="blob-image pixels" src={pixels.image} alt="The pixels that differ" />
        </figure>
      )}
    </div>
  );
}

function aroundChanges(lines: DiffLine[]): DiffLine[] {
  const near = lines.map((_, at) =>
    lines.slice(Math.max(0, at - CONTEXT_LINES), at + CONTEXT_LINES + 1).some(({ kind }) => kind !== 'same'),
  );
  return lines.flatMap((line, at) =>
    near[at] ? [line] : at === 0 || near[at - 1] ? [{ kind: 'note', text: '…' }] : [],
  );
}
