import fc from 'fast-check';
import { rm } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { ansiReader } from '../../src/model/ansi.ts';
import { excerptOf, patternOf } from '../../src/model/step-search.ts';
import { sieveFor } from '../../src/replay/text-sieve.ts';
import { PAGE_BYTES } from '../../src/store/blobs.ts';
import { newStore } from '../support/store.ts';
import { asking, recorded } from './attempts.ts';

async function withOutput(text: string) {
  const store = await newStore();
  const output = (await store.blobs.putText(text)) as { head: string; blob: string; bytes: number };
  return { store, output, ask: asking(store, await recorded(store, [{ kind: 'command', text: 'make', output }])) };
}

test('the sieve passes every page that holds the query, and turns the others away', () => {
  const pieces = fc.constantFrom('a', 'B', 'm', '1', '[', ';', ' ', 'é', 'É', '\x1b', '\x1b[', '\x1b[1;31m', '\x1b[m');
  const text = (maxLength: number) => fc.array(pieces, { minLength: 1, maxLength }).map((all) => all.join(''));
  fc.assert(
    fc.property(text(40), text(3), (page, query) => {
      const [holds, passes] = [excerptOf(page, patternOf(query)) !== undefined, sieveFor(query)(Buffer.from(page))];
      return /^[ -~]+$/.test(query) ? passes === holds : passes || !holds;
    }),
    { seed: 1, numRuns: 3000 },
  );
});

test.each([
  ['across the end of a page', PAGE_BYTES - 3, 'the needle'],
  ['that a colour splits, far into the text', 3 * PAGE_BYTES, 'the \x1b[31mneedle'],
])('a match %s is found, and its page is the one shown', async (_, lead, match) => {
  const { ask, output } = await withOutput(`${'.'.repeat(lead - 1)}\n${match}\n${'.'.repeat(PAGE_BYTES)}`);
  const { hits } = await ask({ ask: 'search', query: 'The Needle', from: 0 });
  expect(hits).toEqual([{ step: 0, excerpt: 'the needle' }]);
  expect((await ask({ ask: 'text', blob: output.blob, find: 'The Needle' })).text).toContain(match);
});

test('a step comes with the first page of its output, and still comes when that is lost', async () => {
  const { ask, store, output } = await withOutput(`${'é'.repeat(PAGE_BYTES)}the end`);
  expect((await ask({ ask: 'step', index: 0 })).pages).toEqual({
    [output.blob]: { text: 'é'.repeat(PAGE_BYTES / 2), start: 0, end: PAGE_BYTES, size: output.bytes },
  });
  expect(await store.blobs.getTail(output, 8)).toBe(`${'é'.repeat(12)}the end`);
  await rm(store.blobs.pathOf(output.blob));
  expect((await ask({ ask: 'step', index: 0 })).pages).toEqual({});
  await expect(ask({ ask: 'text', blob: output.blob })).rejects.toThrow('is missing from the store');
});

test('pages end with a line, and together they are the whole text', async () => {
  const whole = 'a \x1b[31mréd\x1b[0m line\n'.repeat(8000);
  const { ask, output } = await withOutput(whole);
  const texts = [];
  for (let offset = 0; offset < output.bytes;) {
    const page = await ask({ ask: 'text', blob: output.blob, offset });
    texts.push(page.text);
    offset = page.end;
  }
  expect(texts.map((text) => text.slice(-5))).toEqual(['line\n', 'line\n', 'line\n']);
  expect(texts.join('') === whole).toBe(true);
});

test('a colour lasts from one block of a text into the next', () => {
  const read = ansiReader();
  read('\x1b[31mone\n');
  expect(read('two\x1b[0m three')).toMatchObject([{ text: 'two', color: 'red' }, { color: undefined }]);
});

test('steps of any length and script are written whole', async () => {
  const store = await newStore();
  const texts = [10, 90_000, 300_000, 5, 70_000, 70_000, 2_000_000, 1].map((length) => '語'.repeat(length));
  const steps = texts.map((text) => ({ kind: 'message' as const, actor: 'agent' as const, text }));
  const { header } = await store.attempts.create({ attempter: { type: 'agent' } }, steps);
  const read = [];
  for await (const { text } of (await store.attempts.open(header.id)).steps()) read.push(text);
  expect(JSON.stringify(read) === JSON.stringify(texts)).toBe(true);
});
