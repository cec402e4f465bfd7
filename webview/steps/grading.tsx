import type { JSX } from 'preact';
import { showControls } from '../../src/model/ansi.ts';
import type { Grading, TestResult } from '../../src/model/grading.ts';
import { isWithheld, verdictOnly } from '../../src/model/hidden.ts';
import { dollars } from '../../src/model/wording.ts';
import { StoredRuns, type ActionPlace } from './browser.tsx';
import { GradedCases } from './cases.tsx';
import { ActionButton, Callout, Fold, Glyph, VerdictBadge } from './parts.tsx';
import { AnsiText, LongText } from './text.tsx';

interface GradingProps {
  grading: Grading;
  /** An imported file states it. */
  recorded?: boolean;
  /** While this is set, only the verdict shows, with a button that calls it. */
  onReveal?: () => void;
  place?: ActionPlace;
}

const GROUPS = [
  [undefined, 'Tests'],
  ['fail-to-pass', 'Must turn from failing to passing'],
  ['pass-to-pass', 'Must keep passing'],
] as const;

export function GradingView({ grading: whole, recorded, onReveal, place }: GradingProps): JSX.Element {
  const grading = onReveal ? verdictOnly(whole) : whole;
  const { verdict, earned, official, tampered } = grading;
  const hasCases = grading.cases !== undefined;
  return (
    <div class="grading">
      <div class="grading-heading">
        <VerdictBadge verdict={verdict} recorded={recorded} />
        {earned !== undefined && !recorded && <strong>{dollars(earned)} earned</strong>}
        <AnsiText text={grading.reason} prose />
      </div>
      {tampered && <Callout>Tampered. {showControls(tampered)}</Callout>}
      {official && (
        <Callout>
          The benchmark's own rule gives <VerdictBadge verdict={official.verdict} /> and ours gives {verdict}.{' '}
          {showControls(official.rule)}
        </Callout>
      )}
      {isWithheld(grading) && (
        <Callout>
          {onReveal
            ? 'If you show the tests, your further work on this task is marked as having seen the grader. '
            : 'The grader was left out.'}
          {onReveal && <ActionButton primary icon="eye" label="Show the Tests..." onClick={onReveal} />}
        </Callout>
      )}
      {grading.warnings?.map((warning) => (
        <Callout tone="flaky">{showControls(warning)}</Callout>
      ))}
      {hasCases && <GradedCases grading={grading} />}
      {grading.scores && !hasCases && (
        <p>
          {Object.entries(grading.scores)
            .map(([name, score]) => `${showControls(name)}: ${score}`)
            .join(' · ')}
        </p>
      )}
      {GROUPS.map(([group, title]) => (
        <TestGroup title={title} tests={grading.tests.filter((test) => test.group === group)} />
      ))}
      {grading.browser && (
        <Fold title="Browser">
          <StoredRuns blob={grading.browser} {...place} />
        </Fold>
      )}
      {grading.log && (
        <Fold title="Log" open={!grading.tests.length && !hasCases}>
          <LongText text={grading.log} />
        </Fold>
      )}
    </div>
  );
}

function TestGroup({ title, tests }: { title: string; tests: TestResult[] }): JSX.Element | null {
  if (!tests.length) return null;
  const passed = tests.filter((test) => test.status === 'passed');
  const others = tests.filter((test) => test.status !== 'passed');
  const many = passed.length > 8;
  return (
    <Fold title={`${title}: ${passed.length} of ${tests.length} passed`}>
      <TestList tests={many ? others : [...others, ...passed]} />
      {many && (
        <Fold title={`${passed.length} passed`} open={false}>
          <TestList tests={passed} />
        </Fold>
      )}
    </Fold>
  );
}

function TestList({ tests }: { tests: TestResult[] }): JSX.Element {
  return (
    <ul class="entry-list">
      {tests.map(({ name, status, failure, location }) => (
        <li>
          <Glyph
            label={status}
            name={status === 'passed' ? 'pass' : status === 'skipped' ? 'debug-step-over' : 'error'}
            tone={status === 'passed' ? 'pass' : status === 'skipped' ? 'flaky' : 'fail'}
          />
          <div>
            {showControls(name)}{' '}
            <span class="muted">
              {status !== 'passed' && status !== 'failed' && `${status} `}
              {location && showControls(`${location.file}:${location.line}`)}
            </span>
            {failure && <AnsiText text={failure} />}
          </div>
        </li>
      ))}
    </ul>
  );
}
