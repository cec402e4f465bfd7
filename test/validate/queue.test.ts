import { cp, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findTasks, resolveTask } from '../../src/formats/tasks.ts';
import { machineFault } from '../../src/model/errors.ts';
import type { TaskInfo } from '../../src/model/task.ts';
import { passesLevel, soundnessOf, validationsText } from '../../src/model/validation.ts';
import { dismiss, undismiss } from '../../src/validate/dismissals.ts';
import { proofTime } from '../../src/grading/proof-time.ts';
import { estimate } from '../../src/validate/estimate.ts';
import { validateTasks } from '../../src/validate/queue.ts';
import { keepPatch } from '../../src/validate/regrade-keep.ts';
import { planRegrade, regrade } from '../../src/validate/regrade.ts';
import { readValidation, saveValidation } from '../../src/validate/results.ts';
import { reviewFolderOf } from '../../src/validate/review-folder.ts';
import { summarise } from '../../src/validate/review-summary.ts';
import { cli } from '../support/cli.ts';
import { folderWith } from '../support/files.ts';
import { newContext, tinyTask } from '../support/store.ts';

/** A Harbor task, which the local sandbox cannot run, and a Manager task whose issue gives the answer away. */
async function twoTasks() {
  const root = await folderWith({
    'harbor/task.toml': '[environment]\ndocker_image = "example.invalid/app"\nallow_internet = false\n',
    'harbor/instruction.md': 'Fix it.',
    'harbor/tests/test.sh': 'echo 0 > /logs/verifier/reward.txt',
  });
  const proposals = ['1', '2'].map((id) => ({ id, file: `${id}.md` }));
  const files = { '1.md': 'One way', '2.md': 'Another', 'issue.md': 'We went with proposal 2.' };
  const manager = await tinyTask(files, { kind: 'choice', proposals, answer: '2' });
  await cp(manager.info.path, join(root, 'manager'), { recursive: true });
  const [context, { tasks }] = [await newContext(), await findTasks([root])];
  const validate = (some = tasks) => validateTasks(context.store, some, { openContext: async () => context });
  return { root, context, store: context.store, harbor: tasks[0]!, manager: tasks[1]!, validate };
}

test('a task that cannot run here is unchecked, stops no other, and replaces no result that ran', async () => {
  const { store, harbor, validate } = await twoTasks();
  const results = await validate();
  expect(results[0]).toMatchObject({ findings: [], unchecked: { 0: { reason: expect.stringContaining('Docker') } } });
  expect(results.map(passesLevel)).toEqual([false, false]);
  expect(validationsText(results)).toBe('2 tasks: 0 sound, 1 unsound, 1 unchecked. Found: leak. 1 could not run here.');
  await saveValidation(store, { ...results[0]!, unchecked: [] });
  await validate();
  expect(soundnessOf((await readValidation(store, harbor))!)).toBe('sound');
});

test('with no sandbox the queue stops, and no task is blamed', async () => {
  const { store, harbor } = await twoTasks();
  const openContext = () => Promise.reject(machineFault('anything', 'No engine.'));
  await expect(validateTasks(store, [harbor], { openContext })).rejects.toThrow('No engine.');
  expect(await readValidation(store, harbor)).toBeUndefined();
});

test('a dismissal that cannot be read is named, dismisses nothing, and is not overwritten', async () => {
  const { store, manager, validate } = await twoTasks();
  const [found] = await validate([manager]);
  const why = { key: found!.findings[0]!.key, reason: 'It is meant.', by: 'a' };
  const path = join(reviewFolderOf(manager), 'dismissed', `${why.key}.json`);
  await dismiss(manager, found, why);
  const saved = await readFile(path, 'utf8');
  await writeFile(path, `\ufeff${saved.replaceAll('\n', '\r\n')}`, 'utf16le');
  expect((await validate([manager])).map(soundnessOf)).toEqual(['sound']);
  for (const [text, message] of [
    [saved.replace('"formatVersion": 1', '"formatVersion": 2'), /newer/],
    [saved.replace('It is meant.', ' '), /"reason"/],
    [`<<<<<<< HEAD\n${saved}`, /merge conflict/],
  ] as const) {
    await writeFile(path, text);
    const [result] = await validate([manager]);
    expect([soundnessOf(result!), result!.problems]).toEqual([
      'unsound',
      [{ path, message: expect.stringMatching(message) }],
    ]);
    expect((await summarise(store, [manager])).tasks[0]?.problems).toEqual(result!.problems);
    await expect(dismiss(manager, found, why)).rejects.toThrow(message);
  }
  await undismiss(manager, why.key);
  expect(await readValidation(store, manager)).toMatchObject({ problems: undefined });
});

test('the command line takes a list, dismisses by the key that it prints, and undoes that', async () => {
  const { root, store, manager } = await twoTasks();
  await writeFile(join(root, 'accepted.txt'), 'manager#tiny\nmanager\n');
  const run = (...args: string[]) => cli([...args, '--store', store.folder]);
  const validate = () => run('validate', join(root, 'accepted.txt'));
  const first = await validate();
  expect([first.exitCode, first.stdout]).toEqual([1, expect.stringContaining('1 task: 0 sound, 1 unsound')]);
  const key = /finding (\w+)/.exec(first.stdout)![1]!;
  await run('dismiss', manager.path, key, '--reason', 'It is meant.', '--reviewer', 'a');
  expect(await validate()).toMatchObject({ exitCode: 0, stdout: expect.stringContaining(`meant.; finding ${key}`) });
  await run('undismiss', manager.path, key);
  expect(soundnessOf((await readValidation(store, manager))!)).toBe('unsound');
});

test('a patch that is kept beside a task of another format makes its validation stale', async () => {
  const { store, harbor, validate } = await twoTasks();
  const health = async () => (await summarise(store, [harbor])).tasks[0]?.validation;
  await validate([harbor]);
  const attempt = await store.attempts.create({ attempter: { type: 'agent' }, recorded: { patch: 'one\n' } });
  const path = await keepPatch(store, await resolveTask(harbor.path), attempt, { as: 'known-bad', name: 'x' });
  expect([path, await health()]).toEqual([join(reviewFolderOf(harbor), 'known-bad', 'x.patch'), 'stale']);
  await validate([harbor]);
  expect(await health()).toBe('unchecked');
});

test('regrading stays in the sandbox that an attempt was made in, and a task that cannot run stops no other', async () => {
  const { context, store, harbor } = await twoTasks();
  await store.attempts.create({
    taskId: harbor.id,
    sandbox: 'docker',
    attempter: { type: 'agent' },
    source: { format: 'predictions', path: 'predictions.jsonl' },
    recorded: { patch: 'one\n' },
  });
  const plan = await planRegrade(store, [harbor]);
  expect(plan.sandbox).toBe('docker');
  expect(await regrade(context, plan)).toMatchObject([{ moved: false, after: { verdict: 'error' } }]);
});

test('an estimate is in round figures and fitting units', async () => {
  const { store, harbor } = await twoTasks();
  const many = Array.from({ length: 198 }, (_, at): TaskInfo => ({ ...harbor, id: `${at}`, format: 'swe-lancer' }));
  expect((await estimate(store, many, { workers: 2 })).text).toBe(
    '198 tasks at level full: about 3,168 gradings, 200 h and up to 2,800 GB of disk.',
  );
  expect((await estimate(store, [harbor], { level: 'quick', workers: 1 })).cost).toBe(
    'about 2 gradings, 3 min and up to 1 GB of disk',
  );
});

test("an estimate grows with the solution's hunks, and takes the time of the task's proof", async () => {
  const { store } = await twoTasks();
  const hunks = '@@ -1 +1 @@\n-a\n+b\n'.repeat(12);
  const { info } = await tinyTask({ 'solution.patch': `--- a/a.js\n+++ b/a.js\n${hunks}` });
  await proofTime(store, info.id).write(60_000);
  expect(await estimate(store, [info], { repeats: 1, workers: 1 })).toMatchObject({ gradings: 20, ms: 1_200_000 });
});
