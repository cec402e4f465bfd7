import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { showControls } from '../../src/model/ansi.ts';
import { shortAction } from '../../src/model/wording.ts';
import type { UserToolView } from '../../src/model/panel-view.ts';
import { Icon, LinkButton, Notice } from '../shared/controls.tsx';
import { BrowserActionView } from '../steps/browser.tsx';
import { AnsiText } from '../steps/text.tsx';
import { bridge } from './editor.ts';
import { Rows, type Row } from './rows.tsx';
import { Section } from './section.tsx';

/** Lists what the user did. It follows the latest action until another is picked. */
export function UserTool({ userTool: { step, runs, obstacle } }: { userTool: UserToolView }): VNode {
  const running = step === undefined;
  const [picked, setPicked] = useState<number>();
  useEffect(() => (running ? setPicked(undefined) : undefined), [running]);
  const all = runs.flatMap(({ actions }, run) => actions.map((action) => ({ action, run })));
  const selected = Math.min(picked ?? Infinity, all.length - 1);
  const current = all[selected];
  const previous = all
    .slice(0, selected)
    .findLast(({ action, run }) => run === current?.run && action.page === current.action.page);
  const manyPages = new Set(all.map(({ action }) => action.page)).size > 1;
  const rows = all.map(({ action: { description, page, failure }, run }, at): Row => {
    const where = [runs.length > 1 && `visit ${run + 1}`, manyPages && page].filter(Boolean).join(', ');
    return {
      key: at,
      title: showControls(description),
      open: () => setPicked(at),
      content: (
        <>
          <span class="row-number">{at + 1}</span>
          <span class="row-text">{showControls(shortAction(description))}</span>
          {failure && <Icon name="error" label="failed" class="failed" />}
          {where && <span class="row-note">{showControls(where)}</span>}
        </>
      ),
    };
  });
  return (
    <Section name="User Tool" count={all.length} news={running || undefined}>
      {obstacle && (
        <Notice kind="error">
          <AnsiText text={obstacle} />
        </Notice>
      )}
      {current && (
        <>
          <div class="actions">
            <Rows rows={rows} selected={selected} />
          </div>
          {/* One picture fits here. The replay has the one from before too, with the target marked. */}
          <BrowserActionView
            action={{ ...current.action, target: undefined }}
            previous={previous && { ...previous.action, screenshot: undefined }}
          />
        </>
      )}
      {!current && running && <p class="muted">Waiting for the user's first action…</p>}
      {!running && (
        <LinkButton onClick={() => bridge.post({ type: 'open-replay', step })}>Open in the replay</LinkButton>
      )}
    </Section>
  );
}
