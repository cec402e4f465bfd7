// The Attempts tree while another process writes steps, as a run does.
import { writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Store } from '../../src/store/store.ts';
import { see, Workbench } from '../support/workbench.ts';

let bench: Workbench;
let store: Store;

const row = (text: string) => bench.treeItem('Attempts', text);
const activeTab = () => bench.page.locator('.tab.active');
const create = (id: string, more = {}) =>
  store.attempts.create({ id, taskId: `task-${id}`, attempter: { type: 'agent', model: id }, ...more });

async function whileStepsCome(everyMs: number, act: () => Promise<void>) {
  const journal = await store.attempts.open('busy');
  const acting = { isOver: false };
  const write = async () => {
    for (; !acting.isOver; await sleep(everyMs)) await journal.append({ kind: 'command', actor: 'agent', text: 'ls' });
  };
  await Promise.all([write(), act().finally(() => (acting.isOver = true))]);
}

beforeAll(async () => {
  bench = await Workbench.open();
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
afterAll(() => bench?.close());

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

test('Stop Attempt on a row that has gone asks which, and stops no other', async () => {
  const snapshot = 'a'.repeat(40);
  for (const id of ['shown', 'going']) await create(id, { snapshot });
  await bench.contextMenu(row('task-shown'), 'Show in Side Panel');
  await bench.webview('panel');
  await bench.inMenu(row('task-going'), 'Stop Attempt', (entry) => entry.hover({ timeout: 5000 }));
  await store.attempts.remove('going');
  await see(row('task-going')).toBeHidden();
  await bench.page.keyboard.press('Enter');
  await see(bench.page.getByPlaceholder('Pick an attempt to stop')).toBeVisible();
  expect((await store.attempts.open('shown')).header.ending).toBeUndefined();
});
