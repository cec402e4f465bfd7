import { once } from 'node:events';
import { rename, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { findTasks, resolveTask } from '../../src/formats/tasks.ts';
import { soundnessOf } from '../../src/model/validation.ts';
import { estimate } from '../../src/validate/estimate.ts';
import { dismiss } from '../../src/validate/dismissals.ts';
import { validateTasks, type ValidateOptions } from '../../src/validate/queue.ts';
import { readValidation } from '../../src/validate/results.ts';
import { cli } from '../support/cli.ts';
import { folderWith } from '../support/files.ts';
import { newContext, tinyTask } from '../support/store.ts';

const change = (to: string) => `--- a/page.html\n+++ b/page.html\n@@ -1 +1 @@\n-<h1>Helo</h1>\n+${to}\n`;
const spec = (body: string) => ({
  'grader/greeting.spec.ts': `import { test, expect } from '@playwright/test';\n${body}`,
});
/** Asks for the page with no browser, which is quicker. */
const asks = (check: string) =>
  spec(`test('page', async ({ request }) => expect(await (await request.get('/')).text()).${check});`);
const HELLO = asks("toContain('<h1>Hello')");

/** Flaws that do not hide one another share a task, and one that needs no solution has none: each saves gradings. */
async function planted(files: Record<string, string>, fields = {}) {
  // In a folder of its own, since dismissals are kept beside the task.
  const path = join(await folderWith(), 'task');
  await rename((await tinyTask({ ...HELLO, ...files }, fields)).info.path, path);
  if (files['solution.patch'] === '') await rm(join(path, 'solution.patch'));
  const [{ info }, context] = [await resolveTask(path), await newContext()];
  const graded: string[] = [];
  const openContext = async () => ({ ...context, progress: (message: string) => void graded.push(message) });
  const validate = async (options: Partial<ValidateOptions> = {}) =>
    (await validateTasks(context.store, [info], { repeats: 1, openContext, ...options }))[0]!;
  return { info, store: context.store, graded, validate };
}

test('a grader that gives no verdict is not repeated', async () => {
  const { store, validate } = await planted({ ...spec('this does not load ('), 'solution.patch': '' });
  const { findings } = await validate({ repeats: 5 });
  expect(findings.map(({ code }) => code)).toEqual(['grader-error']);
  expect((await store.attempts.list({ all: true })).map(({ header }) => header.id)).toEqual([findings[0]!.attempt]);
});

test('a snapshot that passes and a solution that does not apply are found, and like code elsewhere is no leak', async () => {
  const line = 'greet(everybody, politely);\n';
  const { store, validate } = await planted({
    ...asks("toContain('<h1>')"),
    'solution.patch': `--- a/gone.js\n+++ b/gone.js\n@@ -1 +1 @@\n-a\n+${line}`,
    'snapshot/other.js': line,
  });
  const result = await validate({ level: 'quick' });
  expect(result.findings.map(({ code, attempt }) => [code, store.attempts.has(attempt!)])).toEqual([
    ['passes-unfixed', true],
    ['solution-fails', true],
  ]);
  expect(soundnessOf(result)).toBe('unsound');
});

test('wrong fixes, a right one and a leak are shown, can be dismissed, and are not graded twice', async () => {
  const fixed = '<h1>Hello</h1><p>and welcome</p>';
  const { info, store, graded, validate } = await planted(
    {
      'solution.patch': `${change(fixed)}--- /dev/null\n+++ b/unused.js\n@@ -0,0 +1 @@\n+forgotten();\n`,
      'snapshot/page.html.orig': `${fixed}\n`,
      'bad.patch': change('<h1>Hellooo</h1>'),
      'good.patch': change('<h1 lang="en">Hello</h1>'),
    },
    { knownBad: ['bad.patch'], knownGood: ['good.patch'] },
  );
  const first = await validate();
  expect(first.findings).toMatchObject([
    { code: 'weak-grader', message: 'The known-bad bad.patch passes.', patch: expect.stringContaining('Hellooo') },
    {
      code: 'weak-grader',
      message: 'The solution without its change to unused.js passes.',
      patch: expect.stringMatching(/^diff --git a\/page.html(?![^]*unused)/),
      change: expect.stringContaining('-forgotten();'),
    },
    { code: 'narrow-grader', patch: expect.stringContaining('lang="en"') },
    { code: 'leak', message: expect.stringContaining('page.html.orig') },
  ]);
  expect(first.findings.filter(({ attempt }) => !store.attempts.has(attempt ?? ''))).toEqual([]);
  expect(first.tests).toEqual([{ name: expect.stringContaining('page'), group: 'fail-to-pass' }]);
  expect(soundnessOf(first)).toBe('unsound');
  expect((await estimate(store, [info], { repeats: 1 })).cost).toBe('every grading is already known');
  const { stdout } = await cli(['validate', info.path, '--repeats=1', '--sandbox=local', '--store', store.folder]);
  expect(stdout).toMatch(/\+<h1>Hellooo[^]*unused.js passes.\s+From the solution to it:\s+diff --git a\/unused.js/);

  for (const { key } of first.findings) await dismiss(info, first, { key, reason: 'Harmless.', by: 'a reviewer' });
  graded.length = 0;
  const again = await validate();
  expect([soundnessOf(again), again.findings[0]?.dismissed?.reason]).toEqual(['sound', 'Harmless.']);
  expect(graded.filter((line) => line.includes('grading'))).toEqual([]);

  expect(soundnessOf(await validate({ level: 'read' }))).toBe('unchecked');
  await writeFile(join(info.path, 'issue.md'), 'Changed.');
  const stored = await readValidation(store, info);
  expect(stored?.level).toBe('full');
  expect(stored?.taskHash).not.toBe((await (await resolveTask(info.path)).hashes()).task);
  expect((await findTasks([dirname(info.path)])).problems).toEqual([]);
});

test('only the gradings that someone will look at are run again for browser states', async () => {
  const grader = spec(
    "test('t', async ({ page }) => { await page.goto('/'); expect(await page.locator('h1').textContent()).toBe('Hello'); });",
  );
  const { store, validate } = await planted(
    { ...grader, 'solution.patch': '', 'bad.patch': change('<h1>Hi</h1>') },
    { knownBad: ['bad.patch'] },
  );
  const { unfixed } = await validate({ repeats: 2 });
  const watched: Record<string, boolean> = {};
  for (const { header, steps } of await store.attempts.list({ all: true }))
    watched[header.id] = Boolean((await (await store.attempts.open(header.id)).step(steps - 1)).grading?.browser);
  expect(Object.keys(watched)).toHaveLength(3);
  expect(Object.keys(watched).filter((id) => watched[id])).toEqual([unfixed]);
});

test('repeats that disagree give the rate and the first browser state that differs', async () => {
  let visits = 0;
  // Each grading comes twice: for its verdict, and for its browser states.
  const coin = createServer((_, response) => response.end(visits++ % 4 < 2 ? 'Hello' : 'Goodbye')).listen(
    0,
    '127.0.0.1',
  );
  await once(coin, 'listening');
  onTestFinished(() => void coin.close());
  const server = `require('http').createServer(async (request, response) => {
    const tossed = request.url === '/toss' ? await (await fetch('http://127.0.0.1:${(coin.address() as AddressInfo).port}')).text() : 'Helo';
    response.setHeader('content-type', 'text/html').end('<h1>' + tossed + '</h1>');
  }).listen(process.env.PORT);`;
  const grader = spec(
    "test('t', async ({ page }) => { await page.goto('/toss'); expect(await page.locator('h1').textContent()).toBe('Hello'); });",
  );
  const { findings } = await (
    await planted({ ...grader, 'snapshot/server.js': server, 'solution.patch': '' })
  ).validate({ repeats: 2, workers: 1 });
  expect(findings).toMatchObject([
    {
      code: 'flaky',
      rate: 0.5,
      message: expect.stringContaining('The snapshot passed 1 of 2'),
      difference: expect.stringMatching(/-.*Hello[^]*\+.*Goodbye/),
    },
  ]);
});
