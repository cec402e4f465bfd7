import type { VNode } from 'preact';
import type { Issue } from '../../src/model/media.ts';
import { plural } from '../../src/model/wording.ts';
import { LinkButton, Notice } from './controls.tsx';
import { Markdown } from './markdown.tsx';

export function IssueView({ issue, onDownload }: { issue: Issue; onDownload: () => void }): VNode {
  const { markdown, media, untried, dead } = issue;
  return (
    <div class="stack">
      {untried > 0 && (
        <Notice>
          The issue links {plural(untried, 'file')} on the web. <LinkButton onClick={onDownload}>Download…</LinkButton>
        </Notice>
      )}
      {dead.length > 0 && (
        <Notice kind="warning">
          {dead.map(({ link, problem }) => (
            <div key={link}>
              {link}: {problem}
            </div>
          ))}
          <LinkButton onClick={onDownload}>Try again…</LinkButton>
        </Notice>
      )}
      {markdown.trim() ? (
        <Markdown text={markdown} media={media} />
      ) : (
        <p class="muted">The issue has only its title.</p>
      )}
    </div>
  );
}
