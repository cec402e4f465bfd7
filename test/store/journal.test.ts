import fc from 'fast-check';
import { appendFile, readFile, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { Problem } from '../../src/model/errors.ts';
import type { Step } from '../../src/model/step.ts';
import { Store } from '../../src/store/store.ts';
import { writeFiles } from '../support/files.ts';
import { newStore } from '../support/store.ts';

const person = { attempter: { type: 'person' as const } };
const say = (text: string, more: Partial<Step> = {}): Step => ({ kind: 'message', actor: 'person', text, ...more });

test('two writers get distinct indexes, and each reads the other', async () => {
  const store = await newStore();
  const { id } = (await store.attempts.create(person)).header;
  const [a, b] = [await store.attempts.open(id), await (await Store.open(store.folder)).attempts.open(id)];
  const steps = await Promise.all(Array.from({ length: 20 }, (_, n) => (n % 2 ? a : b).append(say(`m${n}`))));
  await a.refresh();
  expect(new Set(steps.map(({ index }) => index)).size).toBe(20);
  for (const { index, text } of steps) expect((await a.step(index)).text).toBe(text);
  expect(a.problems).toEqual([]);
});

test('a journal cut at any byte keeps its whole steps, says what is missing, and can be appended to', async () => {
  const store = await newStore();
  const texts = ['één', 'two\nlines', '😀'.repeat(9)];
  const { id } = (
    await store.attempts.create(
      person,
      texts.map((text) => say(text)),
    )
  ).header;
  const path = store.attempts.pathOf(id);
  const whole = await readFile(path);
  const cuts = fc.integer({ min: whole.indexOf(10) + 1, max: whole.length });
  const property = fc.asyncProperty(cuts, async (length) => {
    const kept = whole.subarray(0, length);
    await writeFile(path, kept);
    const journal = await store.attempts.open(id);
    const count = kept.filter((byte) => byte === 10).length - 1;
    expect(journal.outlines).toHaveLength(count);
    expect(journal.problems).toHaveLength(kept.at(-1) === 10 ? 0 : 1);
    const { index } = await journal.append(say('after'));
    const read = [];
    for await (const step of (await store.attempts.open(id)).steps()) read.push(step.text);
    expect(read).toEqual([...texts.slice(0, index), 'after']);
    expect(index).toBeGreaterThanOrEqual(count);
  });
  await fc.assert(property, { seed: 1, numRuns: 40 });
});

test('one bad journal is named and hides no other; a newer one is refused and left as it is', async () => {
  const store = await newStore();
  const { id } = (await store.attempts.create(person)).header;
  const newer = '{"type":"attempt","formatVersion":2,"head":{}}\n';
  await writeFile(store.attempts.pathOf('newer'), newer);
  await writeFile(store.attempts.pathOf('junk'), 'junk\n');
  const problems: Problem[] = [];
  expect((await store.attempts.list({ onProblem: (p) => problems.push(p) })).map(({ header }) => header.id)).toEqual([
    id,
  ]);
  expect(problems.map(({ message }) => message).sort()).toEqual([
    expect.stringMatching(/junk.jsonl does not start as a journal/),
    expect.stringMatching(/newer.jsonl has format 2.*Update Task Replay/),
  ]);
  expect(await readFile(store.attempts.pathOf('newer'), 'utf8')).toBe(newer);
});

test('a journal that is deleted while it is open says so', async () => {
  const { attempts } = await newStore();
  const { header } = await attempts.create({ attempter: { type: 'person' } }, [{ kind: 'message', actor: 'person' }]);
  const journal = await attempts.open(header.id);
  await attempts.remove(header.id);
  for (const use of [() => journal.refresh(), () => journal.step(0), () => journal.update({})])
    await expect(use()).rejects.toThrow(/has been deleted or pruned: .*\.jsonl is gone/);
});

test('a store from a newer version is refused', async () => {
  const { folder } = await newStore();
  await writeFile(join(folder, 'store.json'), '{"formatVersion": 2}');
  await expect(Store.open(folder)).rejects.toThrow(/has format 2.*Update Task Replay/);
});

test('a list follows appends, and an id may be given by its end', async () => {
  const store = await newStore();
  const { id } = (await store.attempts.create(person, [say('one')])).header;
  expect((await store.attempts.list())[0]?.steps).toBe(1);
  await appendFile(store.attempts.pathOf(id), `${JSON.stringify({ type: 'step', step: say('two') })}\n`);
  expect((await store.attempts.list())[0]?.steps).toBe(2);
  expect((await store.attempts.open(id.slice(-6))).id).toBe(id);
  await expect(store.attempts.open('../store')).rejects.toThrow(/no attempt/);
});

test('a look at the grader marks an attempt only when work follows it', async () => {
  const store = await newStore();
  const journal = await store.attempts.open(
    (await store.attempts.create({ attempter: { type: 'agent' } }, [say('work', { actor: 'agent' })])).header.id,
  );
  await journal.append({ kind: 'event', actor: 'system', event: 'saw-grader' });
  expect(journal.summary).toMatchObject({ lookedAtGrader: true, sawGrader: false, helped: false });
  await journal.append(say('a hint'));
  expect(journal.summary).toMatchObject({ sawGrader: true, helped: true });
});

test("a lease holds when the host's name changes, and for a while when its holder cannot be seen", async () => {
  const { leases, folder } = await newStore();
  const claims = { renamed: `0ther_${process.pid}_${Date.now()}_x`, unseen: `0ther_99999999_${Date.now()}_x` };
  for (const [name, claim] of Object.entries(claims)) await writeFiles(join(folder, 'leases', name), { [claim]: '' });
  const held = () => Promise.all(Object.keys(claims).map((name) => leases.isHeld(name)));
  expect(await held()).toEqual([true, true]);
  for (const [name, claim] of Object.entries(claims)) await utimes(join(folder, 'leases', name, claim), 1, 1);
  expect(await held()).toEqual([true, false]);
});

test('a lease has one holder at a time', async () => {
  const { leases } = await newStore();
  const lease = await leases.take('a', 'Attempt a');
  await expect(leases.take('a', 'Attempt a', 0)).rejects.toThrow(/Attempt a is in use/);
  await lease.release();
  expect(await leases.isHeld('a')).toBe(false);
  await (await leases.take('a', 'Attempt a', 0)).release();
});

test('a lease that was paused on another machine is free', async () => {
  const { leases, folder } = await newStore();
  await writeFiles(join(folder, 'leases', 'a'), { '0ther_99999999_0_x': '' });
  expect(await leases.isHeld('a')).toBe(false);
});

test('a paused lease is free, and comes back only if nobody has taken it meanwhile', async () => {
  const { leases } = await newStore();
  const lease = await leases.take('a', 'Attempt a');
  await lease.pause();
  expect([await leases.isHeld('a'), await lease.unpause(), await leases.isHeld('a')]).toEqual([false, true, true]);
  await lease.pause();
  await (await leases.take('a', 'Attempt a', 0)).release();
  expect([await lease.unpause(), await leases.isHeld('a')]).toEqual([false, false]);
});
