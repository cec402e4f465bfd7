import { readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { gradeSubmission } from '../../src/grading/grade.ts';
import { LiveAttempt } from '../../src/attempt/live-attempt.ts';
import { warmUserTool } from '../../src/grading/user-tool.ts';
import { folderWith, writeFiles } from '../support/files.ts';
import { emptyPlan, newContext } from '../support/store.ts';
import { FIXED, shopTask, statuses, withTotal } from './shop.ts';

const IMPORT = "import { test, expect } from '@playwright/test';";

test('a warm grading runs the grader as it is by then, and a verdict gets no page or context that was opened ahead', async () => {
  const context = await newContext();
  const task = await shopTask({ 'grader/a.spec.ts': `${IMPORT} test('stale', () => {});` });
  const folder = join(task.info.path, 'grader');
  const grade = async (body: string) => {
    await warmUserTool(context, task);
    await writeFiles(folder, { 'a.spec.ts': `${IMPORT} test('edited', async ({ browser, context }) => { ${body} });` });
    const grading = await gradeSubmission(context, task, withTotal(FIXED), { evidence: 'none' });
    expect(statuses(grading), grading.tests[0]?.failure).toEqual({ edited: 'passed' });
  };

  await grade(`expect([browser.contexts().length, context.pages().length]).toEqual([1, 0]);
    const asked = Date.now();
    const [heard, page] = await Promise.all([context.waitForEvent('page'), context.newPage()]);
    expect([heard === page, context.pages().length]).toEqual([true, 1]);
    expect([page.url(), await page.content()]).toEqual(['about:blank', '<html><head></head><body></body></html>']);
    expect(await context.storageState()).toEqual({ cookies: [], origins: [] });
    expect(await page.evaluate(() => performance.timeOrigin)).toBeGreaterThan(asked - 50);
    const { targetInfos } = await (await browser.newBrowserCDPSession()).send('Target.getTargets');
    expect(targetInfos.filter(({ type }) => type === 'page').length).toBe(1);`);
});

test("the local sandbox keeps Playwright's compiled code, and replaces what is spoilt or is another Playwright's", async () => {
  const cache = await folderWith();
  vi.stubEnv('TASK_REPLAY_CACHE', cache);
  onTestFinished(() => void vi.unstubAllEnvs());
  const [context, folder] = [await newContext(), join(cache, 'local', 'compiled')];
  const task = await shopTask({ 'grader/a.spec.ts': `${IMPORT} test('runs', ({ page }) => page.goto('/'));` });
  const verdict = async () => (await gradeSubmission(context, task, withTotal(FIXED), { evidence: 'none' })).verdict;
  expect(await verdict()).toBe('pass');

  const names = await readdir(folder);
  const entries = ['runner-coreBundle', 'worker-coreBundle', 'worker-utilsBundle'].map((part) =>
    join(
      folder,
      names.find((name) => name.includes(part))!,
    ),
  );
  const [kept, cut, foreign] = await Promise.all(entries.map((entry) => readFile(entry)));
  await writeFile(entries[1]!, cut!.subarray(0, 5000));
  await writeFile(entries[2]!, Buffer.concat([Buffer.from('/elsewhere'), foreign!]));
  expect(await verdict()).toBe('pass');
  const after = await Promise.all(entries.map((entry) => readFile(entry)));
  expect([after[0]!.equals(kept!), after[1]!.length > 5000, after[2]!.includes('/elsewhere')]).toEqual([
    true,
    true,
    false,
  ]);
});

test('an edit asks for waiting containers only once the attempt has used the user tool', async () => {
  const userTool = vi.fn(emptyPlan({ runs: [] }));
  const task = { ...(await shopTask({})), userTool };
  const attempt = await LiveAttempt.start(await newContext(), task);
  onTestFinished(() => attempt.close());
  const edit = (text: string) => writeFiles(attempt.workingCopy, { 'notes.txt': text });

  await edit('one').then(() => attempt.recordEdits());
  await edit('two').then(() => attempt.userTool());
  expect(userTool).toHaveBeenCalledTimes(1);
  await edit('three').then(() => attempt.recordEdits());
  await expect.poll(() => userTool.mock.calls.length, { timeout: 10_000 }).toBe(2);
  await attempt.run('echo four > notes.txt');
  await expect.poll(() => userTool.mock.calls.length, { timeout: 10_000 }).toBe(3);
});
