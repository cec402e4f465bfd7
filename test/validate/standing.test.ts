import { cp, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { resolveTask } from '../../src/formats/tasks.ts';
import { EXPLANATION_TOPIC } from '../../src/model/explanation.ts';
import type { Grading } from '../../src/model/grading.ts';
import { ReviewForm } from '../../src/model/review.ts';
import type { Finding } from '../../src/model/validation.ts';
import { containerLeaks } from '../../src/validate/container-leaks.ts';
import { snapshotOf } from '../../src/grading/snapshot.ts';
import { finding } from '../../src/validate/finding.ts';
import { validateTasks } from '../../src/validate/queue.ts';
import { saveValidation } from '../../src/validate/results.ts';
import { ReviewDesk } from '../../src/validate/review-desk.ts';
import { saveReview } from '../../src/validate/review-files.ts';
import { exportAccepted, summarise } from '../../src/validate/review-summary.ts';
import { repeated } from '../../src/validate/run-checks.ts';
import { partsOf, withDependencies } from '../../src/validate/standing.ts';
import { groupsOf } from '../../src/validate/test-groups.ts';
import { folderWith } from '../support/files.ts';
import { newContext, tinyTask } from '../support/store.ts';

async function placed(files = {}, fields = {}) {
  const [root, context] = [await folderWith(), await newContext()];
  const path = join(root, 'tiny');
  await cp((await tinyTask(files, fields)).info.path, path, { recursive: true });
  const [task, { store }] = [await resolveTask(path), context];
  const read = async () =>
    (await validateTasks(store, [task.info], { level: 'read', openContext: async () => context }))[0]!;
  const found = async (each: Finding) => {
    const findings = [withDependencies(each, await partsOf(task))];
    await saveValidation(store, { ...(await read()), level: 'full', unchecked: [], findings });
  };
  /** Edits a file, accepts the task as it then is, and gives its health and the accepted list. */
  const after = async (name: string, text: string) => {
    await writeFile(join(path, name), text);
    const form = ReviewForm.parse({ clarity: 0, fairness: 0, fixTime: 'more' });
    await saveReview(await resolveTask(path), { reviewer: 'a' }, form);
    const summary = await summarise(store, [task.info]);
    await exportAccepted(summary, join(root, 'accepted.txt'));
    return [
      summary.tasks[0]?.validation,
      ...(await readFile(join(root, 'accepted.txt'), 'utf8')).split('\n').slice(1, -1),
    ];
  };
  return { task, context, store, read, found, after };
}

test('a finding outlasts an edit to the issue and a lighter validation, but not a change to the grader', async () => {
  const { read, found, after } = await placed();
  expect(await after('issue.md', 'One.')).toEqual([undefined, '# Accepted, but never validated: tiny', 'tiny#tiny']);
  await found(finding('weak-grader', 'A wrong fix passes.'));
  expect(await after('issue.md', 'Two.')).toEqual(['unsound']);
  expect((await read()).findings[0]).toMatchObject({ code: 'weak-grader' });
  expect(await after('issue.md', 'Three.')).toEqual(['unsound']);
  expect(await after('grader/more.spec.ts', '')).toEqual([
    'stale',
    '# Accepted, but changed since they were validated: tiny',
    'tiny#tiny',
  ]);
});

test('a finding about the issue stands until the issue is mended', async () => {
  const narrow = await placed();
  await narrow.found(finding('narrow-grader', 'It relies on a word.', { name: 'Hello' }));
  expect(await narrow.after('issue.md', 'Greet properly.')).toEqual(['unsound']);
  expect((await narrow.after('issue.md', 'It should say hello.'))[0]).toBe('stale');

  const line = 'greetEverybody(politely, now)';
  const leak = await placed({
    'issue.md': line,
    'solution.patch': `--- /dev/null\n+++ b/a.js\n@@ -0,0 +1 @@\n+${line}\n`,
  });
  await leak.read();
  expect(await leak.after('issue.md', `Call ${line}`)).toEqual(['unsound']);
  expect((await leak.after('issue.md', 'Greet them.'))[0]).toBe('stale');
});

const trial = (verdict: Grading['verdict'], more: Partial<Grading> = {}) => ({
  attempt: '',
  grading: {
    verdict,
    reason: '',
    tests: [{ name: 't', status: verdict === 'pass' ? 'passed' : 'failed' }],
    ...more,
  } as Grading,
});

test('one repeat that ran out of time is replaced, and a second one or a plain failure is not', async () => {
  const verdicts = async (odd: Record<string, ReturnType<typeof trial>>) =>
    (await repeated(3, 'pass', async (repeat) => odd[repeat] ?? trial('pass')).all).map(
      ({ grading }) => grading.verdict,
    );
  const late = trial('error', { timedOut: true });
  expect(await verdicts({ 0: late })).toEqual(['pass', 'pass', 'pass']);
  expect(await verdicts({ 2: trial('fail', { starved: true }) })).toEqual(['pass', 'pass', 'pass']);
  expect(await verdicts({ 1: late, 2: late })).toEqual(['pass', 'pass', 'error']);
  expect(await verdicts({ 1: trial('fail') })).toEqual(['pass', 'fail', 'pass']);
});

test('a test that passed two repeats of three is flaky', () => {
  const groups = groupsOf([trial('fail')], [trial('fail'), trial('pass'), trial('pass')]);
  expect(groups).toEqual([{ name: 't', group: 'flaky' }]);
});

const OLD = "  await expect(page.getByText('Welcome to the shop')).toBeVisible();\n";
const SPEC = `test('the heading is right', async ({ page }) => {\n${OLD}${OLD.replace('Welcome', 'Back')}});\n`;

test.each([
  ['an old helper', { 'grader/e2e/helpers.ts': `${OLD}more();`, 'snapshot/e2e/helpers.ts': OLD }, 0],
  ['an old spec', { 'grader/e2e/a.spec.ts': SPEC, 'snapshot/e2e/a.spec.ts': SPEC }, 0],
  [
    'the same assertions in an older test',
    { 'grader/a.spec.ts': SPEC, 'snapshot/b.spec.ts': SPEC.replace('heading', 'title') },
    0,
  ],
  ['a spec that the fix renamed', { 'grader/e2e/a.spec.ts': `${SPEC}more();`, 'snapshot/e2e/b.spec.ts': SPEC }, 0],
  ['a copy beside the new spec', { 'grader/e2e/a.spec.ts': SPEC, 'snapshot/e2e/b.spec.ts': SPEC }, 1],
  ['a copy of the new spec', { 'grader/e2e/a.spec.ts': SPEC, 'snapshot/old/b.spec.ts': SPEC }, 1],
])('only what the fix brought is a leak: %s', async (_name, files, count) => {
  const { task, context } = await placed(files, { fixCommit: 'abc' });
  const hidden = { solution: [], grader: await task.hidden.grader() };
  expect(await containerLeaks(context, task, await snapshotOf(context, task), hidden)).toHaveLength(count);
});

test('stored attempts that fail on an unfair test, or pass in another way, are shown', async () => {
  const { task, context, store, read } = await placed();
  const [snapshot, { grader: graderHash }] = [await snapshotOf(context, task), await task.hashes()];
  const attempt = async (path: string, verdict: 'pass' | 'fail', text = 'greet(everybody);\n') => {
    const checkpoint = await store.checkpoints.withChanges(snapshot, {
      write: [{ path, mode: 'file', content: Buffer.from(text) }],
    });
    const { header } = await store.attempts.create({ taskId: 'tiny', attempter: { type: 'agent' }, snapshot }, [
      { kind: 'edit', actor: 'agent', checkpoint },
      { kind: 'grading', actor: 'system', grading: { verdict, reason: '', tests: [], graderHash } },
    ]);
    return { id: header.id, checkpoint };
  };
  await attempt('page.html', 'pass', '<h1>Hello there</h1>\n');
  const [unlike, unfair] = [await attempt('server.js', 'pass'), await attempt('page.html', 'fail')];
  const explained = {
    attempt: unfair.id,
    cause: 'unfair-test',
    step: null,
    summary: 'It lacks "Hello".',
    repair: null,
  };
  const rest = { gradings: 0, watchedRuns: 0, patch: [], experiments: [], graderHash, time: '' };
  await (
    await store.attempts.open(unfair.id)
  ).annotate(EXPLANATION_TOPIC, 'latest', { ...explained, ...rest, checkpoint: unfair.checkpoint });
  const expected = [
    { code: 'narrow-grader', attempt: unfair.id, warning: true },
    { code: 'weak-grader', attempt: unlike.id, warning: true, patch: expect.stringContaining('greet(') },
  ];
  expect((await new ReviewDesk(store, 'a').page(task, { blind: false })).evidence?.fromAttempts).toMatchObject(
    expected,
  );
  expect((await read()).findings.filter(({ attempt: id }) => id)).toMatchObject(expected.toReversed());
});

test('reading alone calls no name unfair that the snapshot has elsewhere, or that the test only types', async () => {
  const { read } = await placed({
    'snapshot/routes.js': "module.exports = ['/sign-in'];\n",
    'solution.patch':
      '--- a/page.html\n+++ b/page.html\n@@ -1 +1 @@\n-<h1>Helo</h1>\n+<a href="/sign-in" data-testid="way-in" title="marmalade"></a>\n',
    'grader/greeting.spec.ts':
      "await page.getByTestId('way-in').fill('marmalade');\nawait expect(page).toHaveURL('/sign-in');\n",
  });
  expect((await read()).findings.map(({ message }) => /"(.*?)"/.exec(message)?.[1])).toEqual(['way-in']);
});
