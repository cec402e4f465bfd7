import type { VNode } from 'preact';
import { meanScore, scoreText } from '../../src/model/cases.ts';
import type { PanelState } from '../../src/model/panel-view.ts';
import { plural } from '../../src/model/wording.ts';
import { CaseList } from '../steps/cases.tsx';
import { Section } from './section.tsx';

export function VisibleCases({ cases: { runsLeft, latest } }: { cases: NonNullable<PanelState['cases']> }): VNode {
  return (
    <Section name="Visible Cases" news={latest?.step}>
      <p aria-live="polite">
        {latest ? <strong>Mean: {scoreText(meanScore(latest.results))}.</strong> : 'Not run yet.'}{' '}
        <span class="muted">{plural(runsLeft, 'run')} left.</span>
      </p>
      {latest && <CaseList cases={latest.results} />}
    </Section>
  );
}
