import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { mount, useMessages } from '../shared/bridge.ts';
import { Icon, IconButton, Notice, Spinner } from '../shared/controls.tsx';
import { NotYet } from '../shared/not-yet.tsx';
import { LivePage } from './live-page.tsx';
import { Picker } from './picker.tsx';
import { PageDialog } from './prompts.tsx';
import './recorder.css';
import { bridge, reduce, type RecorderState } from './state.ts';
import { Toolbar, VersionChoice } from './toolbar.tsx';

function RecorderView(): VNode {
  const state = useMessages(bridge, reduce, {} as RecorderState);
  const [wantsPick, setPicking] = useState(false);
  const [zoomed, setZoomed] = useState(false);
  const { status, frame, pages, picked } = state;
  if (!status) return <NotYet>Starting</NotYet>;
  const { phase, message, failed, code } = status;
  const picking = wantsPick && phase === 'recording';
  return (
    <main class="recorder">
      <Toolbar state={state} status={status} picking={picking} setPicking={setPicking} />
      {picking && <Picker picked={picked} />}
      {phase === 'recording' && pages?.prompt?.kind === 'dialog' && <PageDialog prompt={pages.prompt} />}
      {failed && (
        <Notice kind="error">
          <pre>{message}</pre>
        </Notice>
      )}
      <div class={zoomed ? 'stage zoomed' : 'stage'}>
        {frame && <LivePage state={state} frame={frame} picking={picking} zoomed={zoomed} />}
      </div>
      <footer class="bar">
        {phase === 'starting' && <Spinner>{message}</Spinner>}
        {phase === 'recording' && (
          <strong role="status">
            <Icon name="record" class="dot" /> Recording
          </strong>
        )}
        {phase !== 'starting' && !failed && (message ? <span>{message}</span> : <code>{code}</code>)}
        <IconButton
          icon={zoomed ? 'zoom-out' : 'zoom-in'}
          label={zoomed ? 'Fit to the Tab' : 'Actual Size'}
          disabled={!frame}
          onClick={() => setZoomed(!zoomed)}
        />
        {status.hasSolution && <VersionChoice solved={status.solved} />}
      </footer>
    </main>
  );
}

mount(<RecorderView />);
