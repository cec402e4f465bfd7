import type { VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { REVIEW_PROTOCOL, type ReviewIntent, type ReviewState } from '../../src/model/review-view.ts';
import { blobUrl, connect, mount, useMessages } from '../shared/bridge.ts';
import { Failure, NotYet } from '../shared/not-yet.tsx';
import { StepSourceContext, type StepSource } from '../steps/source.ts';
import { ActContext, LeavingContext } from './editor.ts';
import { Page } from './page.tsx';
import { QueueBar } from './queue-bar.tsx';
import { Summary } from './summary.tsx';
import './review.css';

const bridge = connect(REVIEW_PROTOCOL);
const source: StepSource = { imageUrl: async (blob) => blobUrl(blob) };
const latest = (_: ReviewState | undefined, state: ReviewState): ReviewState => state;

function Review({ state }: { state: ReviewState }): VNode {
  const { queueId, index, page, summary, failure } = state;
  // Keys that are meant for the next task must not answer for this one.
  const leaving = useRef(false);
  const [left, leave] = useState<ReviewState>();
  leaving.current = left === state;
  const act = (intent: ReviewIntent): void => {
    if (intent.type === 'save' || intent.type === 'go') {
      leaving.current = true;
      leave(state);
    }
    bridge.post({ queueId, index, intent });
  };
  return (
    <ActContext.Provider value={act}>
      <LeavingContext.Provider value={leaving}>
        <main class="review" aria-busy={leaving.current}>
          <QueueBar state={state} />
          {failure && <Failure message={failure} onRetry={() => act({ type: 'go', to: index })} />}
          {summary && <Summary summary={summary} />}
          {page && <Page key={`${queueId} ${index} ${state.reviewer}`} page={page} state={state} />}
        </main>
      </LeavingContext.Provider>
    </ActContext.Provider>
  );
}

function Root(): VNode {
  const state = useMessages<ReviewState, ReviewState | undefined>(bridge, latest, undefined);
  return (
    <StepSourceContext.Provider value={source}>
      {state ? <Review state={state} /> : <NotYet>Reading the tasks and their reviews</NotYet>}
    </StepSourceContext.Provider>
  );
}

mount(<Root />);
