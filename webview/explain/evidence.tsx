import type { JSX } from 'preact';
import { showControls } from '../../src/model/ansi.ts';
import {
  type Assertion,
  type Explanation,
  type StateDifference,
  type TracedFile,
} from '../../src/model/explanation.ts';
import { VERDICT_ICONS } from '../../src/model/verdict-icons.ts';
import { plural } from '../../src/model/wording.ts';
import { blobUrl } from '../shared/bridge.ts';
import { LinkButton } from '../shared/controls.tsx';
import { ExecutedMark } from '../steps/executed.tsx';
import { DiffLines, PatchView } from '../steps/diff.tsx';
import { languageOfFile } from '../steps/highlight.ts';
import { Fold, Glyph } from '../steps/parts.tsx';
import { ProseText } from '../steps/prose.tsx';
import { bridge } from './editor.ts';

function StepLink({ step }: { step: number }): JSX.Element {
  return <LinkButton onClick={() => bridge.post({ do: 'openStep', step })}>step {step}</LinkButton>;
}

function FailedAssertion({ test, location, text, expected, received }: Assertion): JSX.Element {
  return (
    <Fold title="The failing assertion">
      <p>
        {showControls(test)} <span class="muted">{location && `${showControls(location.file)}:${location.line}`}</span>
      </p>
      {expected && (
        <dl>
          <dt>Expected</dt>
          <dd>
            <code>{showControls(expected)}</code>
          </dd>
          <dt>Received</dt>
          <dd>
            <code>{showControls(received ?? 'nothing')}</code>
          </dd>
        </dl>
      )}
      {text && (
        <Fold title="The whole message" open={!expected}>
          <pre>{showControls(text)}</pre>
        </Fold>
      )}
    </Fold>
  );
}

function FirstDifference({ action, own, repaired, lines }: StateDifference): JSX.Element {
  const sides = [
    ['Its own files', own],
    ['With the repair', repaired],
  ] as const;
  return (
    <Fold title="The first browser state that differs">
      <p>
        After action {action}: {showControls((own ?? repaired)?.description ?? '')}{' '}
        <span class="muted">{own ? showControls(own.failure ?? '') : 'Only the repaired files get this far.'}</span>
      </p>
      <DiffLines lines={lines} tree />
      <div class="pictures">
        {sides.map(
          ([name, side]) =>
            side?.screenshot && (
              <figure>
                <figcaption class="muted">{name}</figcaption>
                <img src={blobUrl(side.screenshot)} alt={`The page. ${name}`} />
              </figure>
            ),
        )}
      </div>
    </Fold>
  );
}

function TracedPatch({ path, scratch, lines }: TracedFile): JSX.Element {
  const marks = lines.map(({ step, executed }, at) => (
    <>
      {step !== undefined && (step !== lines[at - 1]?.step || lines[at - 1]?.kind !== lines[at]?.kind) && (
        <StepLink step={step} />
      )}
      <ExecutedMark executed={executed} />
    </>
  ));
  return (
    <Fold title={showControls(path) + (scratch ? ' (a scratch file)' : '')} open={!scratch}>
      <DiffLines lines={lines} margin={marks} language={languageOfFile(path)} />
    </Fold>
  );
}

export function Evidence({ explanation }: { explanation: Explanation }): JSX.Element {
  const { repair, assertion, firstDifference, reasoning, coverage, patch, experiments, partial } = explanation;
  return (
    <>
      {repair && (
        <Fold title={partial ? 'The smallest repair so far' : 'The smallest repair'}>
          <PatchView patch={repair.patch} />
        </Fold>
      )}
      {reasoning && (
        <Fold title="What it was thinking">
          <blockquote>
            <ProseText text={reasoning.text} />
            <StepLink step={reasoning.step} />
          </blockquote>
        </Fold>
      )}
      {assertion && <FailedAssertion {...assertion} />}
      {firstDifference && <FirstDifference {...firstDifference} />}
      {patch.length > 0 && (
        <Fold title="Its patch, by step">
          {coverage && <p>{showControls(coverage)}</p>}
          {patch.map((file) => (
            <TracedPatch {...file} />
          ))}
        </Fold>
      )}
      {experiments.length > 0 && (
        <Fold title={plural(experiments.length, 'experiment')}>
          <ol class="experiments">
            {experiments.map(({ what, verdict, reason }) => (
              <li title={reason}>
                <Glyph name={VERDICT_ICONS[verdict].icon} tone={verdict} label={verdict} /> {showControls(what)}
              </li>
            ))}
          </ol>
        </Fold>
      )}
    </>
  );
}
