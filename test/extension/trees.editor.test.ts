// The trees while another process writes steps, as a run does.
import type { Locator } from '@playwright/test';
import { writeFileSync } from 'node:fs';
import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Store } from '../../src/store/store.ts';
import { writeFiles } from '../support/files.ts';
import { see, Workbench } from '../support/workbench.ts';

let bench: Workbench;
let store: Store;
let root: string;

const row = (text: string) => bench.treeItem('Attempts', text);
const activeTab = () => bench.page.locator('.tab.active');
const create = (id: string, more = {}) =>
  store.attempts.create({ id, taskId: `task-${id}`, attempter: { type: 'agent', model: id }, ...more });

const task = (id: string, title: string) => ({
  [`${id}/issue.md`]: 'It is broken.',
  [`${id}/snapshot/server.js`]: '',
  [`${id}/grader/a.spec.ts`]: '',
  [`${id}/task.json`]: JSON.stringify({ formatVersion: 1, id, title, app: { start: 'node server.js' } }),
});

async function whileRepeating(write: () => Promise<unknown>, everyMs: number, act: () => Promise<void>) {
  const acting = { isOver: false };
  const repeat = async () => {
    for (; !acting.isOver; await sleep(everyMs)) await write();
  };
  await Promise.all([repeat(), act().finally(() => (acting.isOver = true))]);
}

async function whileStepsCome(everyMs: number, act: () => Promise<void>) {
  const journal = await store.attempts.open('busy');
  await whileRepeating(() => journal.append({ kind: 'command', actor: 'agent', text: 'ls' }), everyMs, act);
}

/** Chooses from a row's menu after the row has gone. A view that takes the focus closes the menu, and then it starts over. */
async function asksOnceGone(
  item: Locator,
  label: string,
  question: string,
  { make, remove }: Record<'make' | 'remove', () => Promise<unknown>>,
) {
  await see(async () => {
    await make();
    await bench.inMenu(item, label, (entry) => entry.hover({ timeout: 5000 }));
    await remove();
    await see(item).toBeHidden();
    await see(bench.page.getByRole('menuitem', { name: label })).toBeVisible({ timeout: 100 });
  }).toPass();
  await bench.page.keyboard.press('Enter');
  await see(bench.page.getByPlaceholder(question)).toBeVisible();
  await bench.page.keyboard.press('Escape');
}

beforeAll(async () => {
  root = await realpath(await mkdtemp(join(tmpdir(), 'tr-trees-')));
  await writeFiles(root, task('open', 'Open task'));
  bench = await Workbench.open({ folder: root });
  store = await Store.open(bench.store);
  // Enough to make a listing take a while.
  for (let at = 0; at < 5000; at++) {
    const header = {
      id: `old-${at}`,
      createdAt: '2020-01-01T00:00:00.000Z',
      taskId: 'old',
      attempter: { type: 'agent' },
    };
    writeFileSync(
      store.attempts.pathOf(header.id),
      `${JSON.stringify({ type: 'attempt', formatVersion: 1, header })}\n`,
    );
  }
  for (const id of ['left', 'right', 'busy']) await create(id);
  await bench.showSideBar();
  await see(row('task-busy')).toBeVisible();
});
afterAll(async () => {
  await bench?.close();
  await rm(root, { recursive: true, force: true });
});

test('rows come, change and go though the steps never pause', async () => {
  await whileStepsCome(20, async () => {
    await sleep(500);
    await create('first', { taskId: 'fresh' });
    await see(row('fresh')).toContainText('first');
    await create('second', { taskId: 'fresh' });
    await see(row('fresh')).toContainText('0 of 2 attempts passed');
    const grading = { verdict: 'pass' as const, reason: '', tests: [] };
    await (await store.attempts.open('second')).append({ kind: 'grading', actor: 'system', grading });
    await see(row('fresh')).toContainText('1 of 2 attempts passed');
    await see(row('second')).toContainText('pass', { ignoreCase: true });
    for (const id of ['first', 'second']) await store.attempts.remove(id);
    await see(row('fresh')).toBeHidden();
  });
});

test('a click and a menu each reach their own row', async () => {
  await whileStepsCome(250, async () => {
    for (let round = 0; round < 8; round++) {
      await bench.contextMenu(row('task-left'), 'Open Replay');
      await see(activeTab()).toContainText('left');
      await row('task-busy').click();
      await see(activeTab()).toContainText('busy');
    }
  });
});

test('a click reaches a row whose group is being redrawn', async () => {
  for (const id of ['elder', 'younger']) await create(id, { taskId: 'growing' });
  await see(row('younger')).toBeVisible();
  const journal = await store.attempts.open('younger');
  let gradings = 0;
  const changeVerdict = () => {
    const grading = { verdict: gradings++ % 2 ? ('pass' as const) : ('fail' as const), reason: '', tests: [] };
    return journal.append({ kind: 'grading', actor: 'system', grading });
  };
  await whileRepeating(changeVerdict, 100, async () => {
    for (let round = 0; round < 8; round++)
      for (const [label, tab] of [
        ['elder', 'growing'],
        ['task-left', 'left'],
      ]) {
        await row(label).click();
        await see(activeTab()).toContainText(tab);
      }
  });
});

test('Stop Attempt on a row that has gone asks which, and stops no other', async () => {
  const snapshot = 'a'.repeat(40);
  await create('shown', { snapshot });
  await bench.contextMenu(row('task-shown'), 'Show in Side Panel');
  await bench.webview('panel');
  await asksOnceGone(row('task-going'), 'Stop Attempt', 'Pick an attempt to stop', {
    make: () => create('going', { snapshot }),
    remove: () => store.attempts.remove('going'),
  });
  expect((await store.attempts.open('shown')).header.ending).toBeUndefined();
});

test("a task's command on a row that has gone asks which, though another task's file is open", async () => {
  await bench.openFile('open/issue.md');
  await asksOnceGone(bench.treeItem('Tasks', 'Going task'), 'Preview as Attempter', 'Pick a task', {
    make: () => writeFiles(root, task('going', 'Going task')),
    remove: () => rm(join(root, 'going', 'task.json')),
  });
});
