import type { VNode } from 'preact';
import type { Issue } from '../../src/model/media.ts';
import type { PanelState, ToPanel, UserToolView } from '../../src/model/panel-view.ts';
import { blobUrl, mount, useMessages } from '../shared/bridge.ts';
import { IssueView } from '../shared/issue.tsx';
import { NotYet } from '../shared/not-yet.tsx';
import { StepSourceContext } from '../steps/source.ts';
import { VisibleCases } from './cases.tsx';
import { AgentSlot, Controls, Notices } from './controls.tsx';
import { bridge } from './editor.ts';
import { Header } from './header.tsx';
import { ChangedFiles, Feed } from './lists.tsx';
import { Section } from './section.tsx';
import { UserTool } from './user-tool.tsx';
import { VerdictSection } from './verdict.tsx';
import './panel.css';

interface View {
  state?: PanelState;
  issue?: Issue;
  userTool?: UserToolView;
}

function reduce(view: View, message: ToPanel): View {
  switch (message.type) {
    case 'state':
      return { ...(view.state?.id === message.state.id && view), state: message.state };
    case 'issue':
      return { ...view, issue: message.issue };
    case 'user-tool':
      return { ...view, userTool: message.userTool };
    case 'action': {
      const before = view.userTool?.runs ?? [];
      const runs = Array.from({ length: Math.max(before.length, message.run + 1) }, (_, run) => ({
        actions: [...(before[run]?.actions ?? []), ...(run === message.run ? [message.action] : [])],
      }));
      return { ...view, userTool: { runs } };
    }
  }
}

function Panel(): VNode {
  const { state, issue, userTool } = useMessages(bridge, reduce, {});
  if (!state) return <NotYet>Reading the attempt</NotYet>;
  // Someone who watches an agent wants its steps first.
  const watching = state.agent !== undefined || state.status === 'elsewhere';
  return (
    <div class="panel" key={state.id}>
      <div class="top stack">
        <Header state={state} />
        <Controls state={state} />
        {state.agent && <AgentSlot agent={state.agent} />}
        <Notices state={state} />
      </div>
      <div class="sections">
        {state.graded && <VerdictSection graded={state.graded} />}
        {watching && <Feed state={state} />}
        {state.cases && <VisibleCases cases={state.cases} />}
        {userTool && <UserTool userTool={userTool} />}
        {issue && (
          <Section name="Issue">
            <IssueView issue={issue} onDownload={() => bridge.post({ type: 'download-media' })} />
          </Section>
        )}
        {state.kind !== 'choice' && <ChangedFiles state={state} />}
        {!watching && <Feed state={state} />}
      </div>
    </div>
  );
}

mount(
  <StepSourceContext.Provider value={{ imageUrl: async (blob) => blobUrl(blob) }}>
    <Panel />
  </StepSourceContext.Provider>,
);
