import { once } from 'node:events';
import { rename, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { resolveTask } from '../../src/formats/tasks.ts';
import { soundnessOf } from '../../src/model/validation.ts';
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

async function planted(files: Record<string, string>, fields = {}) {
  // In a folder of its own, since dismissals are kept beside the task.
  const path = join(await folderWith(), 'task');
  await rename((await tinyTask({ ...HELLO, ...files }, fields)).info.path, path);
  const [{ info }, context] = [await resolveTask(path), await newContext()];
  const graded: string[] = [];
  const openContext = async () => ({ ...context, progress: (message: string) => void graded.push(message) });
  const validate = async (options: Partial<ValidateOptions> = {}) =>
    (await validateTasks(context.store, [info], { repeats: 1, openContext, ...options }))[0]!;
  return { info, store: context.store, graded, validate };
}

test.each([
  ['grader-error', spec('this does not load ('), {}],
  ['passes-unfixed', asks("toContain('<h1>')"), {}],
  ['solution-fails', { 'solution.patch': '--- a/gone\n+++ b/gone\n@@ -1 +1 @@\n-a\n+b\n' }, {}],
  ['weak-grader', { 'bad.patch': change('<h1>Hellooo</h1>') }, { knownBad: ['bad.patch'] }],
  ['narrow-grader', { 'good.patch': change('<h1 lang="en">Hello</h1>') }, { knownGood: ['good.patch'] }],
  [
    'leak',
    {
      'solution.patch': change('<h1>Hello</h1><p>and welcome</p>'),
      'snapshot/page.html.orig': '<h1>Hello</h1><p>and welcome</p>\n',
    },
    {},
  ],
])('%s is found where it was planted', async (code, files, fields) => {
  const { store, validate } = await planted(files, fields);
  const result = await validate({ level: 'quick' });
  expect(result.findings.map((each) => each.code)).toEqual([code]);
  expect(soundnessOf(result)).toBe('unsound');
  if (code !== 'leak') expect(store.attempts.has(result.findings[0]!.attempt!)).toBe(true);
});

test('a hunk that no test needs is shown, can be dismissed, and is not graded twice', async () => {
  const extra = '--- /dev/null\n+++ b/unused.js\n@@ -0,0 +1 @@\n+forgotten();\n';
  const { info, store, graded, validate } = await planted({ 'solution.patch': change('<h1>Hello</h1>') + extra });
  const first = await validate();
  expect(first.findings).toMatchObject([
    { code: 'weak-grader', message: 'The solution without its change to unused.js passes.' },
  ]);
  expect(first.findings[0]!.patch).toMatch(/^diff --git a\/page.html(?![^]*unused)/);
  expect(first.tests).toEqual([{ name: expect.stringContaining('page'), group: 'fail-to-pass' }]);

  await dismiss(info, first, { key: first.findings[0]!.key, reason: 'Nothing loads it.', by: 'a reviewer' });
  graded.length = 0;
  const again = await validate();
  expect([
    soundnessOf(again),
    again.findings[0]?.dismissed?.reason,
    graded.filter((line) => line.includes('grading')),
  ]).toEqual(['sound', 'Nothing loads it.', []]);

  expect(soundnessOf(await validate({ level: 'read' }))).toBe('unchecked');
  await writeFile(join(info.path, 'issue.md'), 'Changed.');
  const stored = await readValidation(store, info);
  expect(stored?.level).toBe('full');
  expect(stored?.taskHash).not.toBe((await (await resolveTask(info.path)).hashes()).task);
  expect((await cli(['tasks', dirname(info.path), '--json'])).json.problems).toEqual([]);
});

test('repeats that disagree give the rate and the first browser state that differs', async () => {
  let visits = 0;
  const coin = createServer((_, response) => response.end(++visits % 2 ? 'Hello' : 'Goodbye')).listen(0, '127.0.0.1');
  await once(coin, 'listening');
  onTestFinished(() => void coin.close());
  const server = `require('http').createServer(async (request, response) => {
    const page = require('fs').readFileSync('page.html', 'utf8');
    const tossed = request.url === '/toss' && page.includes('Hello') ? await (await fetch('http://127.0.0.1:${(coin.address() as AddressInfo).port}')).text() : 'Helo';
    response.setHeader('content-type', 'text/html').end('<h1>' + tossed + '</h1>');
  }).listen(process.env.PORT);`;
  const grader = spec(
    "test('t', async ({ page }) => { await page.goto('/toss'); expect(await page.locator('h1').textContent()).toBe('Hello'); });",
  );
  const { findings } = await (
    await planted({ ...grader, 'snapshot/server.js': server })
  ).validate({ repeats: 2, workers: 1 });
  expect(findings.filter(({ code }) => code === 'flaky')).toMatchObject([
    {
      rate: 0.5,
      message: expect.stringContaining('The solution passed 1 of 2'),
      difference: expect.stringMatching(/-.*Hello[^]*\+.*Goodbye/),
    },
  ]);
});
