import type * as vscode from 'vscode';
import { askerOf, type Destination } from '../../model/replay.ts';
import { AttemptReplay } from '../../replay/attempt-replay.ts';
import type { Services } from '../services/services.ts';
import { connectView } from './connect.ts';
import { additionsFor } from './registry.ts';

const TITLE_CHARACTERS = 32;

export async function attachAttempt(
  services: Services,
  panel: vscode.WebviewPanel,
  id: string,
): Promise<{ show(where: Destination): void }> {
  const store = await services.store();
  await services.attempts.watch();
  const journal = await store.attempts.open(id);
  const replay = new AttemptReplay(
    {
      store,
      task: (header) => services.tasks.loadFor(header),
      withContext: (title, run) => services.withContext(title, run),
    },
    journal,
  );
  const name = journal.header.task?.title ?? journal.header.taskId ?? id;
  panel.title = `Replay: ${name.length > TITLE_CHARACTERS ? `${name.slice(0, TITLE_CHARACTERS)}…` : name}`;

  // A hidden tab has no page, so a destination waits for the next one.
  let [ready, waiting]: [boolean, Destination?] = [false];
  const deliver = (): void => {
    if (!ready || !waiting) return;
    host.post({ type: 'show', ...waiting });
    waiting = undefined;
  };
  const host = connectView(services, panel, {
    key: id,
    ask: askerOf({
      ...replay.answerers,
      additions: () => additionsFor(journal),
    }),
    onIntent: async (intent) => (await import('./intents.ts')).carryOut(services, replay, intent),
    onReady() {
      ready = true;
      deliver();
    },
  });
  const following = services.attempts.onDidChange((ids) => ids.has(id) && host.post({ type: 'changed' }));
  panel.onDidChangeViewState(() => (ready &&= panel.visible));
  panel.onDidDispose(() => {
    following.dispose();
    void replay.close();
  });
  return {
    show(where) {
      waiting = where;
      deliver();
    },
  };
}
