import { readFile, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Store } from '../../src/store/store.ts';
import { cli } from '../support/cli.ts';
import { folderWith } from '../support/files.ts';
import { tinyTask } from '../support/store.ts';

const asks = (text: string) => `import { test, expect } from '@playwright/test';
  test('page', async ({ request }) => expect(await (await request.get('/')).text()).toContain('${text}'));`;

test('a stricter grader moves a stored verdict, keeps the old one, and the attempt is kept as known-bad', async () => {
  const home = await folderWith({
    'wrong.patch': '--- a/page.html\n+++ b/page.html\n@@ -1 +1 @@\n-<h1>Helo</h1>\n+<h1>Hellooo</h1>\n',
  });
  const task = join(home, 'tiny');
  await rename((await tinyTask({ 'grader/greeting.spec.ts': asks('Hello') })).info.path, task);
  const run = async (...args: string[]) => (await cli([...args, '--store', join(home, 'store'), '--json'])).json;
  const { attempt, verdict } = await run('grade', task, '--patch', join(home, 'wrong.patch'));
  expect(verdict).toBe('pass');

  await writeFile(join(task, 'grader', 'greeting.spec.ts'), asks('Hello<'));
  const imported = await (
    await Store.open(join(home, 'store'))
  ).attempts.create({
    taskId: 'tiny',
    attempter: { type: 'agent' },
    source: { format: 'predictions', path: 'predictions.jsonl' },
    recorded: { verdict: 'fail', patch: await readFile(join(task, 'solution.patch'), 'utf8') },
  });
  expect((await run('regrade', task)).attempts).toMatchObject([
    { attempt, moved: true },
    { attempt: imported.header.id, moved: true, before: { recorded: true }, after: { verdict: 'pass' } },
  ]);
  const shown = await run('show', attempt);
  const gradings = shown.steps.flatMap(({ grading }: any) => grading ?? []);
  expect([shown.verdict, ...gradings.map((each: any) => each.verdict)]).toEqual(['fail', 'pass', 'fail']);
  expect(gradings[0].graderHash).not.toBe(gradings[1].graderHash);

  await run('keep', attempt, '--as', 'known-bad', '--name', 'too-long');
  const { knownBad } = JSON.parse(await readFile(join(task, 'task.json'), 'utf8'));
  expect(await readFile(join(task, knownBad[0]), 'utf8')).toContain('+<h1>Hellooo');
});
