import type { VNode } from 'preact';
import { previewProtocol, type Preview } from '../../src/model/preview.ts';
import { dollars } from '../../src/model/wording.ts';
import { connect, mount, useMessages } from '../shared/bridge.ts';
import { Badge, Notice, Spinner } from '../shared/controls.tsx';
import { IssueView } from '../shared/issue.tsx';
import { Markdown } from '../shared/markdown.tsx';
import { NotYet } from '../shared/not-yet.tsx';
import './preview.css';

const bridge = connect(previewProtocol);
const latest = (_: Preview | undefined, preview: Preview): Preview | undefined => preview;

function PreviewPage(): VNode {
  const preview = useMessages(bridge, latest, undefined);
  if (!preview) return <NotYet>Reading the task</NotYet>;
  const { title, price, issue, proposals, userTool } = preview;
  return (
    <main class="preview">
      <section aria-label="The issue">
        <h1>
          {title} {price !== undefined && <Badge>{dollars(price)}</Badge>}
        </h1>
        <IssueView issue={issue} onDownload={() => bridge.post('download')} />
        {proposals.map(({ id, markdown }) => (
          <div key={id}>
            <h2>Proposal {id}</h2>
            <Markdown text={markdown} media={issue.media} />
          </div>
        ))}
      </section>
      {userTool && (
        <section aria-label="The user tool's report">
          <h1>The user tool, before any change</h1>
          {userTool.state === 'running' && <Spinner>{userTool.text}</Spinner>}
          {userTool.state === 'failed' && <Notice kind="error">{userTool.text}</Notice>}
          {userTool.state === 'done' && <pre class="code-block">{userTool.text}</pre>}
        </section>
      )}
    </main>
  );
}

mount(<PreviewPage />);
