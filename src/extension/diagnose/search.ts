import * as vscode from 'vscode';
import { parseQuery, searchAttempts, type AttemptHit } from '../../diagnose/search.ts';
import { messageOf } from '../../model/errors.ts';
import { FindingCode } from '../../model/finding.ts';
import { plural } from '../../model/wording.ts';
import { withoutIcons } from '../services/dialogs.ts';
import type { Services } from '../services/services.ts';
import { attemptDescription, attemptTitle } from '../trees/attempt-labels.ts';
import { diagnoserOf } from './summary.ts';

const TITLE = 'Search Attempts';
const [TYPING_MS, REDRAW_MS] = [200, 150];

/** `query` completes the search, and `hit` opens a replay. */
type Item = vscode.QuickPickItem & { hit?: AttemptHit; query?: string };

function itemOf(hit: AttemptHit): Item {
  const { header } = hit.summary;
  const description = [hit.step === null ? [] : `step ${hit.step}`, attemptDescription(hit.summary), header.id].flat();
  return {
    hit,
    label: withoutIcons(attemptTitle(header)),
    description: withoutIcons(description.join(' · ')),
    detail: withoutIcons(hit.excerpt),
    alwaysShow: true,
  };
}

function suggestions(line: string): Item[] {
  const typed = /(?:^|\s)finding:(\S*)$/.exec(line)?.[1];
  if (line.trim() !== '' && (typed === undefined || FindingCode.safeParse(typed).success)) return [];
  return FindingCode.options
    .filter((code) => code.startsWith(typed ?? ''))
    .map((code) => ({
      label: `finding:${code}`,
      query: `${line.replace(/finding:\S*$/, '')}finding:${code} `,
      alwaysShow: true,
    }));
}

export async function showSearch(services: Services, initial: string): Promise<void> {
  const [store, diagnoser] = await Promise.all([services.store(), diagnoserOf(services)]);
  const picker = vscode.window.createQuickPick<Item>();
  picker.placeholder = 'Text, and any of finding:CODE label:NAME file:PATH task:ID verdict:fail';
  // A replay that is still opening takes the focus, which would end the search.
  picker.ignoreFocusOut = true;
  let [current, timer]: [AbortController?, NodeJS.Timeout?] = [];
  const stop = (): void => {
    current?.abort();
    clearTimeout(timer);
  };
  const search = async (): Promise<void> => {
    stop();
    const { signal } = (current = new AbortController());
    const items = suggestions(picker.value);
    Object.assign(picker, { items: [...items], title: TITLE, busy: items.length === 0 });
    if (items.length > 0) return;
    let [title, drawnAt] = ['', 0];
    try {
      for await (const hit of searchAttempts(store, parseQuery(picker.value), { signal, diagnoser })) {
        items.push(itemOf(hit));
        if (!signal.aborted && Date.now() - drawnAt > REDRAW_MS) [picker.items, drawnAt] = [[...items], Date.now()];
      }
      title = `${TITLE}: ${plural(items.length, 'attempt')}`;
    } catch (error) {
      title = messageOf(error);
    }
    if (!signal.aborted) Object.assign(picker, { items, title, busy: false });
  };
  picker.onDidChangeValue(() => {
    stop();
    timer = setTimeout(() => void search(), TYPING_MS);
  });
  picker.onDidAccept(() => {
    const { hit, query } = picker.selectedItems[0] ?? {};
    if (query) picker.value = query;
    if (!hit) return void search();
    picker.hide();
    void vscode.commands.executeCommand('taskReplay.openReplay', hit.summary.header.id, hit.step ?? undefined);
  });
  picker.onDidHide(() => {
    stop();
    picker.dispose();
  });
  picker.value = initial;
  picker.show();
  await search();
}
