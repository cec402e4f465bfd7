import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { explain, keptExplanation } from '../../src/explain/explain.ts';
import { Experiments } from '../../src/explain/experiments.ts';
import { forkWithRepair } from '../../src/explain/fork.ts';
import { linkedTask } from '../../src/explain/prepare.ts';
import { snapshotOf } from '../../src/grading/snapshot.ts';
import { rowsOf } from '../../src/model/attempt-row.ts';
import { standingOf } from '../../src/model/review-summary.ts';
import { bisect } from '../../src/replay/bisect.ts';
import { scratchIn } from '../../src/replay/scratch-files.ts';
import { NO_FILES } from '../../src/store/checkpoints.ts';
import { summarise } from '../../src/validate/review-summary.ts';
import { asking, ENDED, recorded, withFiles } from '../replay/attempts.ts';
import { newContext, newStore, tinyTask } from '../support/store.ts';

const page = (heading: string) => ({ write: { 'page.html': `<h1>${heading}</h1>\n` } });

/** The tiny task, with a grader that only reads the page. */
async function setUp(files = {}) {
  const [context, tiny] = [await newContext(), await tinyTask(files)];
  const graded: string[] = [];
  const plan = async (_, submission) => {
    const text = submission.changes.write.map(({ content }) => Buffer.from(content)).join('');
    graded.push(text);
    const passes = text.includes('<h1>Hello</h1>') && !text.includes('broken');
    const tests = [
      { name: 'greets', status: passes ? 'passed' : 'failed', failure: 'Expected: "Hello"\nReceived: "Hullo"' },
    ];
    const grading = { verdict: passes ? 'pass' : 'fail', reason: '', tests };
    return { submission, containers: {}, phases: [], judge: () => ({ grading, log: '' }) };
  };
  const task = { ...tiny, grader: { type: 'tests', plan } } as any;
  const header = { task: task.info, snapshot: await snapshotOf(context, task) };
  const attempt = (script, more: object = ENDED) => recorded(context.store, script, { ...header, ...more });
  return { context, store: context.store, task, graded, attempt };
}

test('an explanation is a look, goes on where it was cancelled, is kept, and can be forked from', async () => {
  const { context, store, task, graded, attempt } = await setUp();
  const script = [
    page('Hello'),
    { text: 'Now the styles' },
    { write: { 'site.css': 'broken\n' } },
    { write: { 'b.css': 'b\n' } },
  ];
  const journal = await attempt(script, {});
  const cancel = new AbortController();
  const onUpdate = ({ repair }) => repair && cancel.abort();
  await expect(explain({ ...context, signal: cancel.signal }, task, journal, { onUpdate })).rejects.toThrow(/abort/);
  expect(journal.summary.lookedAtGrader).toBe(true);
  expect(journal.annotations('explanation').get('latest')).toMatchObject({
    partial: true,
    repair: { hunks: [{}, {}] },
  });
  expect(await keptExplanation(task, journal)).toBeUndefined();
  expect(await explain(context, task, journal, { maxGradings: 1 })).toMatchObject({
    partial: true,
    summary: expect.stringContaining('limit of 1'),
  });

  const explanation = await explain(context, task, journal);
  expect(explanation).toMatchObject({
    cause: 'regression',
    step: 2,
    reasoning: { step: 1, text: 'Now the styles' },
    assertion: { test: 'greets', expected: '"Hello"', received: '"Hullo"' },
    repair: { hunks: [{ path: 'site.css', kind: 'take-out', step: 2 }] },
  });
  // Beside the attempt's first grading, nothing was graded twice.
  expect(graded.length).toBe(explanation.gradings + 1);
  expect(await keptExplanation(task, journal)).toEqual(JSON.parse(JSON.stringify(explanation)));
  expect(rowsOf(await store.attempts.list())[0].cause).toBe('regression');

  const fork = await store.attempts.open(await forkWithRepair(store, journal.id));
  expect(fork.summary).toMatchObject({ checkpoint: explanation.repair.checkpoint, sawGrader: true });
  await expect(explain(context, task, fork)).rejects.toMatchObject({ code: 'not-failed' });
  await journal.append({ kind: 'edit', actor: 'agent', checkpoint: fork.summary.checkpoint });
  expect(await keptExplanation(task, journal)).toBeUndefined();
});

test('an unfair or flaky test sends its task to review', async () => {
  const { context, store, task, attempt } = await setUp();
  const { grader: graderHash } = await task.hashes();
  const graded = (verdict) => ({ kind: 'grading', grading: { verdict, reason: '', tests: [], graderHash } });
  const both = await attempt([page('Hello'), graded('pass'), graded('fail')]);
  expect(await explain(context, task, both)).toMatchObject({ cause: 'flaky', gradings: 0, sentToReview: true });
  expect(await explain(context, task, await attempt([page('Howdy')]))).toMatchObject({
    cause: 'unfair-test',
    step: null,
  });
  const [standing] = (await summarise(store, [task.info])).tasks;
  expect([standingOf(standing), standing.referrals.map(({ summary }) => summary).join()]).toEqual([
    'to review',
    expect.stringContaining('"Hello"'),
  ]);
});

test('with no solution, a passing attempt stands in, and it also tells an import its task', async () => {
  const { context, store, task, attempt } = await setUp({ 'issue.md': 'Say Hello.' });
  task.solution = async () => undefined;
  const failed = await attempt([page('Hullo')]);
  expect(await explain(context, task, failed)).toMatchObject({ cause: 'unknown', repair: null });
  const passed = await attempt([
    page('Hello'),
    { kind: 'grading', grading: { verdict: 'pass', reason: '', tests: [] } },
  ]);
  expect(await explain(context, task, failed)).toMatchObject({
    cause: 'wrong-logic',
    step: 0,
    repair: { from: passed.id },
  });

  const imported = (taskId) => recorded(store, [], { taskId });
  expect((await linkedTask(store, await imported('tiny'))).info).toEqual(task.info);
  await expect(linkedTask(store, await imported('other'))).rejects.toThrow(/no known task has that id.*--task/);
});

test('Bisect grades nothing for a scratch file, unless something names it', async () => {
  const { context, store, task, graded, attempt } = await setUp();
  const scratch = (text) => ({ write: { 'repro.js': text, 'NOTES.md': text } });
  const journal = await attempt([scratch('1'), page('Hello'), scratch('2'), scratch('3'), page('Hullo'), scratch('4')]);
  const { points } = await bisect(context, task, journal, 'every');
  expect(points.map(({ verdict }) => verdict).join()).toBe('fail,fail,pass,pass,pass,fail,fail');
  expect(graded.length).toBe(3);

  const { snapshot } = journal.header;
  const tree = await withFiles(store, snapshot, {
    'server.js': "require('./debug')",
    'debug.js': "require('./check')",
    ...Object.fromEntries(
      ['check.js', 'debug.ts', 'src/test_a.py', 'conftest.py', 'test_fix.py', 'src/a.py.bak'].map((path) => [path, '']),
    ),
  });
  expect([...(await scratchIn(store.checkpoints, task, snapshot, [tree])).paths]).toEqual([
    'src/a.py.bak',
    'test_fix.py',
  ]);
});

test('a line belongs to the step that wrote it, through formatting, a stash and a move', async () => {
  const store = await newStore();
  const a = (...lines: string[]) => ({ write: { 'a.js': `${lines.join('\n')}\n` } });
  const snapshot = await withFiles(store, NO_FILES, a('one()', 'two()').write);
  const formatted = a('one()', '  say( "x" );', 'three()');
  const script = [
    a('one()', "say('x')", 'two()'),
    a('one()', "say('x')", 'three()'),
    formatted,
    a('one()', 'two()'),
    formatted,
  ];
  const journal = await recorded(store, script, { snapshot });
  const moved = await store.checkpoints.withChanges(
    await withFiles(store, journal.summary.checkpoint, { 'b.js': formatted.write['a.js'] }),
    { remove: ['a.js'] },
  );
  await journal.append({ kind: 'command', actor: 'agent', checkpoint: moved });
  const steps = async (index, path) =>
    (await asking(store, journal)({ ask: 'lines', index, path })).map(({ step }) => step);
  expect(await steps(0, 'a.js')).toEqual([null, 0, null]);
  expect(await steps(4, 'a.js')).toEqual([null, 0, 1]);
  expect(await steps(5, 'b.js')).toEqual([null, 0, 1]);
  expect(await steps(5, 'a.js')).toEqual([]);
});

test('a variation that never ends is given up as a failure, once a pass has shown how long a grading takes', async () => {
  const { context, task, attempt } = await setUp();
  const journal = await attempt([page('Hello'), page('Forever')]);
  const plan = async (given, submission) => {
    await sleep(Buffer.from(submission.changes.write[0].content).includes('Forever') ? 600_000 : 5, null, {
      signal: given.signal,
    });
    return task.grader.plan(given, submission);
  };
  const rules = { maxGradings: 5, leastPatienceSeconds: 1, onGraded() {} };
  const experiments = new Experiments(context, { ...task, grader: { type: 'tests', plan } }, journal, rules);
  const [right, endless] = journal.outlines.map(({ checkpoint }) => checkpoint!);
  expect(await experiments.grade(right!, 'Right')).toMatchObject({ verdict: 'pass' });
  expect(await experiments.grade(endless!, 'Endless')).toMatchObject({ verdict: 'fail', cause: 'time' });
});
