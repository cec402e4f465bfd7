import { cp, mkdtemp, readFile, realpath, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Frame } from '@playwright/test';
import { afterAll, beforeEach, expect, test } from 'vitest';
import { resolveTask } from '../../src/formats/tasks.ts';
import { ReviewForm } from '../../src/model/review.ts';
import { saveReview } from '../../src/validate/review-files.ts';
import { tinyTask } from '../support/store.ts';
import { see, stopAtFirstFailure, Workbench } from '../support/workbench.ts';

let root: string;
let bench: Workbench;
let page: Frame;
const set = (...path: string[]) => join(root, 'set', ...path);
const row = (title: string) => bench.treeItem('Tasks', title);
const keys = (text: string) => bench.page.keyboard.type(text);

beforeEach(stopAtFirstFailure(() => bench));
afterAll(async () => {
  await bench?.close();
  await rm(root, { recursive: true, force: true });
});

test('a folder is validated after an estimate, and goes on after Cancel', async () => {
  root = await realpath(await mkdtemp(join(tmpdir(), 'tr review-')));
  const gate = join(root, 'gate');
  const fix = await tinyTask(
    {
      // The build waits for the test, so Cancel comes in time on any machine.
      'snapshot/wait.js': `setInterval(() => require('fs').existsSync(${JSON.stringify(gate)}) && process.exit(), 50);`,
      'unfixed-state.txt': '- heading "Helo"',
      'grader/pause.ts': 'export const pause = (page) => page.waitForTimeout(500);\n',
    },
    { build: 'node wait.js', draft: 'commit-message' },
  );
  const proposals = ['1', '2'].map((id) => ({ id, file: `${id}.md` }));
  const manager = await tinyTask(
    { '1.md': 'One way', '2.md': 'Another', 'issue.md': 'We went with proposal 2.' },
    { id: 'which', title: 'Which way', kind: 'choice', proposals, answer: '2' },
  );
  for (const { info } of [fix, manager]) await cp(info.path, set(info.id), { recursive: true });
  const settings = {
    'taskReplay.reviewer': 'tester',
    'taskReplay.taskFolders': [set()],
  };
  bench = await Workbench.open({ settings });
  await bench.showSideBar();

  await bench.contextMenu(row('2 tasks'), 'Validate');
  await bench.pick(/Quick.*About 2 gradings/);
  await see(row('Which way')).toContainText('unsound');
  await bench.notification('Validating').getByRole('button', { name: 'Cancel' }).click();
  await bench.notification('stopped with 1 task left').getByRole('button', { name: 'Resume' }).click();
  await writeFile(gate, '');
});

test('a task is reviewed blind by keyboard, and its findings arrive on the open page', async () => {
  await bench.contextMenu(row('A typo'), 'Review');
  page = await bench.webview('review');
  await see(page.getByText('The greeting is misspelt.')).toBeVisible();
  expect(await page.content()).not.toContain('HIDDEN-MARKER');
  await page.getByRole('heading', { name: 'A typo' }).click();
  await keys('b');
  await see(page.getByRole('checkbox', { name: 'Blind first' })).toBeChecked();
  await keys('r');
  await see(page.getByRole('group', { name: 'Grader' })).toContainText('HIDDEN-MARKER-comment');
  await see(page.getByText('Draft, from the commit')).toBeVisible();
  await see(page.getByRole('group', { name: 'Unfixed browser state' })).toContainText('heading "Helo"');
  await keys('012');
  await see(page.getByText('Accepts the task')).toBeVisible();
  await see(page.getByText('Tests: 1 fail-to-pass')).toBeVisible({ timeout: 180_000 });
  await see(page.getByText('The first difference')).toBeVisible();
  await see(page.locator('.test-failure')).toContainText('HIDDEN-MARKER-message');
  await see(row('A typo')).toContainText('unchecked');
  await see(bench.page.locator('[id="status.problems"]')).toHaveAttribute('aria-label', /Warnings: 2/);
  await bench.screenshot('review');
  expect(await bench.accessibilityProblems(page)).toEqual([]);

  // The digit comes before the next page does, and must not answer for the saved task.
  await page.evaluate(`for (const key of 'S3') document.dispatchEvent(new KeyboardEvent('keydown', { key }))`);
  await see(page.getByRole('heading', { name: 'Which way' })).toBeVisible();
  await see(row('A typo')).toContainText('accepted');
  const saved = JSON.parse(await readFile(set('.reviews', 'tiny', 'tester.review.json'), 'utf8'));
  expect(saved).toMatchObject({ clarity: 0, fairness: 1, fixTime: 'under-4h' });
  await keys('p');
  await see(page.getByText('Saved · as')).toBeVisible();
  await keys('n');
});

test('a finding is dismissed and counts again, and a proposal is marked as just as good', async () => {
  await page.getByText('Reveal (R)').click();
  await page.getByText('Dismiss…').click();
  await page.getByRole('textbox', { name: 'Why does it not count?' }).fill('It is meant');
  await bench.page.keyboard.press('Enter');
  await see(page.getByText('Dismissed by tester: It is meant')).toBeVisible();
  await see(row('Which way')).toContainText(/(?<!un)sound/);
  await page.getByText('Undo').click();
  await see(row('Which way')).toContainText('unsound');
  await page.getByText('Just as good').click();
  await keys('000s');
  await see(page.getByText('1 accepted, 1 rejected')).toBeVisible();
  await see(page.getByText('tester rejects: just as good: proposal 1')).toBeVisible();
});

test("others' reviews arrive from disk, the rule decides what is exported, and a change makes all stale", async () => {
  const task = await resolveTask(set('tiny'));
  const form = (fairness: number) => ReviewForm.parse({ clarity: 0, fairness, fixTime: 'under-1h' });
  await saveReview(task, { reviewer: 'second' }, form(0));
  await saveReview(task, { reviewer: 'third' }, form(3));
  await see(page.getByText('0 accepted, 2 rejected. 1 disputed.')).toBeVisible();
  await page.getByLabel('How several reviews decide').selectOption('majority');
  await see(row('A typo')).toContainText('accepted');
  await page.getByRole('button', { name: 'Export Accepted Tasks…' }).click();
  await see(bench.page.locator('.quick-input-box input')).toHaveValue(/accepted\.txt$/);
  await bench.page.keyboard.press('Enter');
  await see.poll(() => readFile(set('accepted.txt'), 'utf8').catch(String)).toMatch(/majority.*\ntiny#tiny\n$/);

  await writeFile(set('tiny', 'issue.md'), 'Another issue.');
  await see(row('A typo')).toContainText('stale');
  await see(page.getByText('third: of an older version')).toBeVisible();
});
