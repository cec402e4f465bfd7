import type { VNode } from 'preact';
import { reportProtocol, type ToReportView } from '../../src/model/report.ts';
import type { RunStatus } from '../../src/model/run.ts';
import { connect, mount, useMessages } from '../shared/bridge.ts';
import { Button, Notice } from '../shared/controls.tsx';
import { NotYet } from '../shared/not-yet.tsx';
import { App } from './app.tsx';

const bridge = connect(reportProtocol);
const latest = (_before: ToReportView | undefined, message: ToReportView): ToReportView => message;

function runButton({ id: run, state, done, total }: RunStatus): VNode | false {
  if (state === 'running')
    return (
      <Button icon="debug-stop" onClick={() => bridge.post({ type: 'stop', run })}>
        Stop
      </Button>
    );
  return (
    done < total && (
      <Button icon="debug-continue" onClick={() => bridge.post({ type: 'resume', run })}>
        {state === 'finished' ? 'Retry Errors' : 'Resume'}
      </Button>
    )
  );
}

function View(): VNode {
  const message = useMessages<ToReportView, ToReportView | undefined>(bridge, latest, undefined);
  if (!message) return <NotYet>Working out the report</NotYet>;
  if (message.type !== 'report')
    return (
      <main>
        <Notice kind="error">{message.message}</Notice>
      </main>
    );
  const toolbar = (
    <>
      <Button secondary icon="git-compare" onClick={() => bridge.post({ type: 'compare' })}>
        Compare...
      </Button>
      <Button
        secondary
        icon="calendar"
        title="Split the score at a model's cutoff date"
        onClick={() => bridge.post({ type: 'cutoff' })}
      >
        Cutoff...
      </Button>
      <Button secondary icon="save" onClick={() => bridge.post({ type: 'save' })}>
        Export...
      </Button>
    </>
  );
  return (
    <App
      report={message.report}
      open={(attempt) => bridge.post({ type: 'open', attempt })}
      toolbar={toolbar}
      runButton={runButton}
    />
  );
}

mount(<View />);
