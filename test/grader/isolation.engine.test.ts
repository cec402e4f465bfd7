import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { gradeSubmission } from '../../src/grading/grade.ts';
import { gradePatch } from '../../src/attempt/grade-patch.ts';
import { LiveAttempt } from '../../src/attempt/live-attempt.ts';
import type { TaskContext } from '../../src/environment/environment.ts';
import { Pool } from '../../src/grading/pool.ts';
import { warmUserTool } from '../../src/grading/user-tool.ts';
import { cli } from '../support/cli.ts';
import { containersOf, docker, engineEnv, engineHost, mortalEngine } from '../support/engine.ts';
import { folderWith } from '../support/files.ts';
import { newContext } from '../support/store.ts';
import { FIXED, shopFiles, shopTask, TOTAL_SPEC, totalPatch, withTotal } from './shop.ts';

const GRADER = { 'grader/MARKER.spec.ts': TOTAL_SPEC };
const WAITING = {
  'grader/a.spec.ts': TOTAL_SPEC.replace('expect(await', "await page.waitForEvent('download'); expect(await"),
};
const inDocker = (dockerHost = engineHost()) => newContext({ kind: 'docker', dockerHost });
const WAIT = { timeout: 60_000, interval: 200 };

/** Prints the names of files and processes that hold a marker. The brackets keep the search from finding itself. */
const SEARCH = `find / -xdev -name '*MARK[E]R*' 2>/dev/null; grep -rls 'MARK[E]R-' /app /tmp /root /home /grader /proc/[0-9]*/cmdline /proc/[0-9]*/environ; echo searched`;

async function removeApp({ store }: TaskContext) {
  const ids = await docker(
    'ps',
    '--quiet',
    '--filter',
    `label=task-replay.store=${store.id}`,
    '--filter',
    'label=task-replay.role=app',
  );
  await docker('rm', '--force', ...ids.trim().split('\n'));
}

const whenTestsRun = (context: TaskContext, act: () => unknown): TaskContext => ({
  ...context,
  progress: (message) => message.startsWith('Running the tests: 0') && void act(),
});

test("the grader's markers are nowhere that an attempt can look, and warm containers go with the sandbox", async () => {
  const context = await inDocker();
  const attempt = await LiveAttempt.start(context, await shopTask(GRADER));
  // The app itself searches its container while the tests run, and shows what it finds.
  const search = `module.exports = '3 ' + require('child_process').execSync(${JSON.stringify(SEARCH)});`;
  await attempt.run('cat > total.js', { input: search });

  const report = await context.store.blobs.getText((await attempt.userTool()).output);
  expect(report).toContain('heading "Total: 3 searched"');
  expect(report).not.toContain('MARKER');
  expect((await attempt.grade()).grading).toMatchObject({ verdict: 'pass', tests: [{ name: 'MARKER-title' }] });
  expect((await attempt.run(SEARCH)).output).toBe('searched\n');
  const files = await readdir(attempt.workingCopy, { recursive: true, withFileTypes: true });
  for (const file of files.filter((entry) => entry.isFile())) {
    expect(file.name + (await readFile(join(file.parentPath, file.name), 'latin1'))).not.toContain('MARKER');
  }

  await attempt.close();
  await warmUserTool(context, attempt.task);
  await expect.poll(() => containersOf(context.store.id), WAIT).toHaveLength(2);
  await context.sandbox.dispose();
  expect(await containersOf(context.store.id)).toEqual([]);
});

test('warm containers go after idling, and lost ones are replaced', { tags: ['long'] }, async () => {
  const context = await inDocker();
  const task = await shopTask(GRADER);
  const plan = await task.userTool!(context, withTotal(FIXED));
  await new Pool(1000).prepare(context, plan);
  await expect.poll(() => containersOf(context.store.id), WAIT).toEqual([]);

  await Pool.of(context.sandbox).prepare(context, plan);
  await removeApp(context);
  expect(await gradeSubmission(context, task, withTotal(FIXED), { evidence: 'none' })).toMatchObject({
    verdict: 'pass',
  });
});

test('an engine that dies mid-grade is an error that says so', async () => {
  const engine = await mortalEngine();
  const context = whenTestsRun(await inDocker(engine.host), engine.kill);
  const { grading } = await gradePatch(context, await shopTask(WAITING), { solution: true });
  expect(grading).toMatchObject({ verdict: 'error', reason: expect.stringMatching(/engine/i) });
  await expect.poll(() => containersOf(context.store.id), WAIT).toEqual([]);
});

test("an app's container that is removed mid-grade is an error, not a failure of the patch", async () => {
  const base = await inDocker();
  const context = whenTestsRun(base, () => removeApp(base));
  const { grading } = await gradePatch(context, await shopTask(WAITING), { patch: totalPatch(FIXED) });
  expect(grading).toMatchObject({ verdict: 'error', reason: expect.stringMatching(/container/i) });
});

test('a patch that eats the memory fails, since the solution passes under the same limit', async () => {
  const task = await shopTask(GRADER, { limits: { memoryMb: 128 } });
  const patch = totalPatch('for (const kept = []; ; ) kept.push(Buffer.alloc(2 ** 24, 1));');
  const { grading } = await gradePatch(await inDocker(), task, { patch });
  expect(grading).toMatchObject({
    verdict: 'fail',
    cause: 'memory',
    reason: expect.stringMatching(/^The app did not start: it ran out of memory\..*"limits.memoryMb"/),
  });
});

test('the command line grades with pytest in a container of its own', async () => {
  const source =
    'import os\ndef test_total(page):\n    page.goto("/")\n    assert page.inner_text("h1") == "Total: 3"\n    assert not os.path.exists("/app")\n';
  const folder = await folderWith({ ...shopFiles(), 'grader/test_total.py': source });
  const store = await folderWith();
  const result = await cli(
    ['grade', folder, '--solution', '--sandbox', 'docker', '--store', store, '--json'],
    engineEnv(),
  );
  expect([result.exitCode, result.json]).toMatchObject([
    0,
    { verdict: 'pass', earned: 250, tests: [{ name: 'test_total' }] },
  ]);
});
