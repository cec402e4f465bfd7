import { appendFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { markLook } from '../../src/attempt/create.ts';
import type { BrowserAction } from '../../src/model/browser.ts';
import type { Ask } from '../../src/model/replay.ts';
import type { SearchHit } from '../../src/model/step-search.ts';
import { forkAt } from '../../src/replay/fork.ts';
import { notesOf, writeNote } from '../../src/replay/notes.ts';
import { newStore } from '../support/store.ts';
import { action, asking, markedGrading, picture, recorded } from './attempts.ts';

async function found(ask: Ask, query: string) {
  const hits: SearchHit[] = [];
  for (let from: number | undefined = 0; from !== undefined;) {
    const slice: { hits: SearchHit[]; next?: number } = await ask({ ask: 'search', query, from });
    hits.push(...slice.hits);
    from = slice.next;
  }
  return hits;
}

test('search reads long outputs, diffs, browser states and notes', async () => {
  const store = await newStore();
  const output = await store.blobs.putText(`${'é'.repeat(100_000)}\nthe \x1b[31mNeedle\x1b[0m (1)\n`);
  const runs = [
    { actions: [action()] },
    { actions: [action({ console: [{ level: 'error', text: 'needle (1) broke' }] })] },
  ];
  const journal = await recorded(store, [
    { text: 'nothing here' },
    { kind: 'command', text: 'make', output },
    { write: { 'a.js': 'needle (1)\n' } },
    { kind: 'user-tool', browser: await store.blobs.putJson(runs) },
    { text: 'nor here' },
  ]);
  await writeNote(journal, 4, { labels: ['NEEDLE (1)'] });
  const ask = asking(store, journal);
  expect(await found(ask, 'needle (1)')).toEqual([
    { step: 1, excerpt: 'the Needle (1)' },
    { step: 2, excerpt: '+needle (1)' },
    { step: 3, excerpt: 'needle (1) broke', action: 1, tab: 'console' },
    { step: 4, excerpt: 'NEEDLE (1)' },
  ]);

  const { blob } = output as { blob: string };
  expect((await ask({ ask: 'text', blob, find: 'needle' })).text).toMatch(/^é+\nthe .*Needle/);
  const first = await ask({ ask: 'text', blob, offset: 1 });
  const second = await ask({ ask: 'text', blob, offset: first.end });
  expect([first.start, second.start]).toEqual([2, first.end]);
  expect(first.text + second.text).toMatch(/^é+$/);
});

test('an open attempt gives nothing of the grader until a look is recorded', async () => {
  const store = await newStore();
  const grading = await markedGrading(store);
  const journal = await recorded(store, [{ write: { 'a.js': '1' } }, { kind: 'grading', grading }], {});
  await journal.annotate('checkpoint-grading', journal.summary.checkpoint!, grading);
  const ask = asking(store, journal);
  const all = () =>
    Promise.all([ask({ ask: 'overview', from: 0 }), ask({ ask: 'step', index: 0 }), ask({ ask: 'step', index: 1 })]);

  expect(JSON.stringify(await all())).not.toContain('HIDDEN');
  expect((await all())[2].step.grading).toMatchObject({ verdict: 'fail', reason: '0 of 1 test passed.' });
  expect(await found(ask, 'HIDDEN')).toEqual([]);
  await expect(ask({ ask: 'files', index: 0, against: 'solution' })).rejects.toThrow('the solution is hidden');
  await expect(ask({ ask: 'comparePatches', other: 'solution' })).rejects.toThrow('the solution is hidden');

  await markLook(journal, 'a failure');
  expect(JSON.stringify(await all())).toContain('HIDDEN-expected');
  expect(await found(ask, 'HIDDEN')).toHaveLength(2);
});

test("reading an ended attempt's failure leaves its standing, and marks the forks made afterwards", async () => {
  const store = await newStore();
  const journal = await recorded(store, [{ text: 'hm' }, { kind: 'grading', grading: await markedGrading(store) }]);
  const forkLooked = async () => (await store.attempts.open(await forkAt(store, journal.id, 0))).summary.lookedAtGrader;
  expect(await forkLooked()).toBe(false);
  await asking(store, journal)({ ask: 'step', index: 1 });
  expect(await forkLooked()).toBe(true);
  expect(journal.summary).toMatchObject({ steps: 2, lookedAtGrader: false });
});

test('a live attempt gives only its new steps, and says that its last line is half-written', async () => {
  const store = await newStore();
  const journal = await recorded(store, [{ text: 'one' }], {});
  const ask = asking(store, journal);
  await (await store.attempts.open(journal.id)).append({ kind: 'message', actor: 'agent', text: 'two' });
  await appendFile(journal.path, '{"type":"step","st');
  expect(await ask({ ask: 'overview', from: 1 })).toMatchObject({
    outlines: [{ index: 1, title: 'two' }],
    problems: [expect.stringContaining('half-written')],
  });
});

test('the files at a step are set against the step before, or the snapshot', async () => {
  const store = await newStore();
  const ask = asking(
    store,
    await recorded(store, [{ write: { 'a.js': '1' } }, { write: { 'b.js': '2' } }, { write: { 'c.js': '3' } }]),
  );
  expect(await ask({ ask: 'files', index: 1, against: 'previous' })).toEqual({
    paths: ['a.js', 'b.js', 'page.html'],
    changed: [{ path: 'b.js', change: 'added' }],
  });
  expect((await ask({ ask: 'files', index: 1, against: 'snapshot' })).changed).toHaveLength(2);
});

test('a note keeps what is not changed, and goes when it is empty', async () => {
  const journal = await recorded(await newStore(), [{ text: 'one' }]);
  await writeNote(journal, 0, { text: 'Here', labels: [' a', 'a', ''] });
  await writeNote(journal, 0, { text: 'There' });
  expect(notesOf(journal)).toMatchObject([{ step: 0, text: 'There', labels: ['a'] }]);
  await writeNote(journal, 0, { text: ' ', labels: [] });
  expect(notesOf(journal)).toEqual([]);
  await expect(writeNote(journal, 1, { text: 'x' })).rejects.toThrow('Its steps are 0 to 0');
});

test('two attempts compare file by file, binary ones too', async () => {
  const store = await newStore();
  const a = await recorded(store, [{ write: { both: '1', mine: '1', logo: Buffer.from([0, 1]) } }]);
  const b = await recorded(store, [{ write: { both: '1', theirs: '2', logo: Buffer.from([0, 2]) } }]);
  const { files } = await asking(store, a)({ ask: 'comparePatches', other: b.id });
  expect(files.map(({ path, status }) => `${path} ${status}`)).toEqual([
    'both same',
    'logo differs',
    'mine only-a',
    'theirs only-b',
  ]);
});

test('noise does not count in text or in pictures, and a changed picture does', async () => {
  const store = await newStore();
  const visit = async (...actions: BrowserAction[]) => ({
    kind: 'user-tool' as const,
    browser: await store.blobs.putJson([{ actions }]),
  });
  const clock = async (time: string, ...squares: number[]) =>
    action({ description: 'open', state: `- text: ${time}`, screenshot: await picture(store, ...squares) });
  const saved = async (...squares: number[]) => action({ screenshot: await picture(store, ...squares) });
  const a = await recorded(store, [
    await visit(await clock('10:01:02', 0), await saved(100)),
    await visit(await clock('10:01:09', 32), await saved(100)),
  ]);
  const b = await recorded(store, [
    await visit(await clock('11:30:40'), await saved(), action({ action: 'press', description: 'press Enter' })),
  ]);
  const ask = asking(store, a);
  const { pairs, firstDifference } = await ask({ ask: 'compareRuns', other: b.id, run: false });
  expect([pairs.map(({ status }) => status), firstDifference]).toEqual([['same', 'picture', 'only-b'], 1]);
  expect(await ask({ ask: 'pixels', a: pairs[1]!.a!.screenshot!, b: pairs[1]!.b!.screenshot! })).toMatchObject({
    differing: 400,
  });
});

test('a comparison opens at the difference that lasts, and not at a page that was still loading', async () => {
  const store = await newStore();
  const visit = async (...states: string[]) => ({
    kind: 'user-tool' as const,
    browser: await store.blobs.putJson([
      { actions: states.map((state, at) => action({ description: `step ${at}`, state })) },
    ]),
  });
  const a = await recorded(store, [await visit('- text: Loading', '- text: Cart', '- text: 2 items')]);
  const b = await recorded(store, [await visit('- text: Shop', '- text: Cart', '- text: 3 items')]);
  const { pairs, firstDifference } = await asking(store, a)({ ask: 'compareRuns', other: b.id, run: false });
  expect([pairs.map(({ status }) => status), firstDifference]).toEqual([['differs', 'same', 'differs'], 2]);
});
