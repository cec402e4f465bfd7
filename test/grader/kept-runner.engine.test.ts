import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { docker } from '../../scripts/rig/engine-images.ts';
import { gradeSubmission } from '../../src/grading/grade.ts';
import { containersOf, engineHost } from '../support/engine.ts';
import { writeFiles } from '../support/files.ts';
import { newContext } from '../support/store.ts';
import { BUGGY, FIXED, shopTask, withTotal } from './shop.ts';

/** Its top level runs in the runner and in the worker, and knows the page's heading. */
const specWith = (top: string, body = '') => `import { test, expect, selectors } from '@playwright/test';
import { execSync, spawn } from 'child_process';
import fs from 'fs';
const ask = "fetch(process.env.BASE_URL).then((r) => r.text()).then((t) => console.log(/<h1>(.*)<.h1>/.exec(t)[1]))";
const heading = execSync('"' + process.execPath + '" -', { input: ask }).toString().trim();
const isRunner = process.env.TEST_WORKER_INDEX === undefined;
${top}
test(heading, async ({ page, context }, info) => {
  console.log('runner', require('os').hostname(), process.ppid);
  await page.goto('/');
  ${body}
  expect(await page.getByRole('heading').innerText()).not.toBe('Total: 1');
});`;

async function gradingsOf(files: Record<string, string>, fields = {}) {
  const context = await newContext({ kind: 'docker', dockerHost: engineHost() });
  const task = await shopTask(files, fields);
  const grade = async (total: string, evidence: 'none' | 'full' = 'none') => {
    const grading = await gradeSubmission(context, task, withTotal(total), { evidence, keepWarm: true });
    const runner = /runner (\w+ \d+)/.exec(await context.store.blobs.getText(grading.log))?.[1];
    const [name, failure] = [grading.tests[0]?.name ?? grading.reason, grading.tests[0]?.failure ?? ''];
    return { said: `${grading.verdict} ${name}`, failure, runner, grading };
  };
  return { context, task, grade };
}

test('runners serve many gradings, and each grading starts as the first did', async () => {
  const top = `if (isRunner && process.env.SEEN) throw new Error('A variable was left.');
process.env.SEEN = heading;`;
  const body = `expect([info.workerIndex, await context.cookies(), await page.evaluate(() => localStorage.length)]).toEqual([0, [], 0]);
  await page.evaluate(() => (document.cookie = localStorage.seen = 'a=1'));
  for (const file of ['/tmp/seen', __dirname + '/seen', __dirname + '/../seen']) fs.writeFileSync(file, '', { flag: 'wx' });`;
  // A server that does not ask to reuse its port could not start beside a connection that lingers.
  const build = 'test "$(cat /proc/net/tcp /proc/net/tcp6 | wc -l)" = 2 && mkdir built';
  const { context, grade } = await gradingsOf({ 'grader/a.spec.ts': specWith(top, body) }, { build });
  const results = [];
  for (const total of [3, 1, 4, 5, 1, 6]) results.push(await grade(`module.exports = ${total};`));
  expect(results.map(({ said }) => said)).toEqual(
    ['pass', 'fail', 'pass', 'pass', 'fail', 'pass'].map(
      (verdict, at) => `${verdict} Total: ${[3, 1, 4, 5, 1, 6][at]}`,
    ),
  );
  expect(results[4]!.failure).toBe(results[1]!.failure);
  // On a busy machine a failure is graded again, which uses one up.
  expect(new Set(results.map(({ runner }) => runner)).size).toBeLessThan(5);

  const { grading } = await grade(BUGGY, 'full');
  expect([grading.verdict, grading.warnings, grading.browser]).toEqual(['fail', undefined, expect.any(String)]);
  await context.sandbox.dispose();
  expect(await containersOf(context.store.id)).toEqual([]);
});

const inRunner = (seen: string, leave: string) =>
  specWith(`if (isRunner) { if (${seen}) throw new Error('It was left.'); ${leave}; }`);

test.each<[string, Record<string, string>, object?]>([
  ['a global', { 'grader/a.spec.ts': inRunner('globalThis.seen', 'globalThis.seen = heading') }],
  [
    'a patched prototype',
    { 'grader/a.spec.ts': inRunner('false', "Object.defineProperty(Array.prototype, 'last', { get() {} })") },
  ],
  [
    'a patched module',
    { 'grader/a.spec.ts': inRunner('fs.rm.seen', "require('fs').rm = Object.assign(() => {}, { seen: 1 })") },
  ],
  ['a path in /grader', { 'grader/a.spec.ts': specWith('', "fs.readFileSync('/grader/tests/a.spec.ts');") }],
  ['a timer', { 'grader/a.spec.ts': inRunner('false', 'setInterval(() => {}, 1000)') }],
  ['a selector engine', { 'grader/a.spec.ts': inRunner('false', "void selectors.register('mine', '({})')") }],
  ['a file', { 'grader/a.spec.ts': inRunner("fs.existsSync('/usr/lib/seen')", "fs.mkdirSync('/usr/lib/seen')") }],
  ['a process', { 'grader/a.spec.ts': specWith('', "spawn('sleep', ['600'], { detached: true, stdio: 'ignore' });") }],
  [
    "the app's line in /etc/hosts",
    { 'grader/a.spec.ts': specWith('') },
    { build: '! grep seen /etc/hosts && echo "127.0.0.2 seen" >>/etc/hosts' },
  ],
  [
    'a global set-up',
    {
      'grader/a.spec.ts': specWith(''),
      'grader/playwright.config.js': "module.exports = { globalSetup: './set-up.js' };",
      'grader/set-up.js': 'module.exports = () => {};',
    },
  ],
])('after %s, the next grading gets a new container', async (_name, files, fields) => {
  const { grade } = await gradingsOf(files, fields);
  const results = [await grade(FIXED), await grade(FIXED), await grade(FIXED)];
  expect(results.map(({ said }) => said)).toEqual(Array(3).fill('pass Total: 3'));
  expect(new Set(results.map(({ runner }) => runner)).size).toBe(3);
});

test('a runner that has died while it waited is not used again', async () => {
  const { grade } = await gradingsOf({ 'grader/a.spec.ts': specWith('') }, { limits: { gradeSeconds: 20 } });
  const [container = '', pid = ''] = (await grade(FIXED)).runner!.split(' ');
  await docker(engineHost(), 'exec', container, 'kill', '-KILL', pid);
  expect([await grade(FIXED), await grade(FIXED)].map(({ said }) => said)).toEqual(Array(2).fill('pass Total: 3'));
});

test('a container in which the kernel has killed for memory is not used again', async () => {
  const eat = `info.setTimeout(120000);
  if (heading === 'Total: 3') execSync('echo 1000 >/proc/self/oom_score_adj; ! tail /dev/zero');`;
  const { grade } = await gradingsOf({ 'grader/a.spec.ts': specWith('', eat) });
  const first = await grade(FIXED);
  expect(first.said).toBe('pass Total: 3');
  // One takes the pair that waits, and the other finds only the kept container.
  const later = await Promise.all([grade(BUGGY), grade(BUGGY)]);
  expect(later.map(({ said }) => said)).toEqual(Array(2).fill('fail Total: 1'));
  expect(later.map(({ runner }) => runner)).not.toContain(first.runner);
});

test("an engine that refuses a kept container's settings grades in new ones", async () => {
  const { context, grade } = await gradingsOf({ 'grader/a.spec.ts': specWith('') });
  const refusal = vi.spyOn(context.sandbox, 'startHost').mockRejectedValue(new Error('sysctl is not allowed'));
  const results = [await grade(FIXED), await grade(BUGGY)];
  expect(results.map(({ said }) => said)).toEqual(['pass Total: 3', 'fail Total: 1']);
  expect(refusal).toHaveBeenCalled();
});

test('a test that imports a module as it runs gets it compiled', async () => {
  const body = "expect((await import('./total.mts')).total).toBe(3);";
  const { grade } = await gradingsOf({
    'grader/a.spec.ts': specWith('', body),
    'grader/total.mts': 'export const total: number = 3;',
  });
  expect([await grade(FIXED), await grade(FIXED)].map(({ said, failure }) => said + failure)).toEqual(
    Array(2).fill('pass Total: 3'),
  );
});

test('a kept runner loads ES modules, though its first tests had none', async () => {
  const { task, grade } = await gradingsOf({ 'grader/a.spec.ts': specWith('') });
  const first = await grade(FIXED);
  const folder = join(task.info.path, 'grader');
  await rm(join(folder, 'a.spec.ts'));
  await writeFiles(folder, {
    'title.mts': "export const title: string = 'a module';",
    'b.spec.mts': `import { test } from '@playwright/test'; import { hostname } from 'os'; import { title } from './title.mts';
test(title, () => console.log('runner', hostname(), process.ppid));`,
  });
  const [, third] = [await grade(FIXED), await grade(FIXED)];
  expect([third.said, third.runner]).toEqual(['pass a module', first.runner]);
});
