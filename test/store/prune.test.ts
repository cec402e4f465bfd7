import { expect, test } from 'vitest';
import { forkAttempt } from '../../src/attempt/create.ts';
import type { Step } from '../../src/model/step.ts';
import { NO_FILES } from '../../src/store/checkpoints.ts';
import { planPrune } from '../../src/attempt/prune.ts';
import { sizeOf } from '../../src/store/size.ts';
import { cli } from '../support/cli.ts';
import { newStore } from '../support/store.ts';

async function parentAndFork() {
  const store = await newStore();
  const stepWith = async (word: string) => {
    const checkpoint = await store.checkpoints.withChanges(NO_FILES, {
      write: [{ path: 'a', mode: 'file', content: Buffer.from(word) }],
    });
    const screenshot = await store.blobs.put(`picture of ${word}`);
    const [output, browser] = [
      await store.blobs.putText(word.repeat(9000)),
      await store.blobs.putJson([{ actions: [{ screenshot }] }]),
    ];
    return {
      kind: 'user-tool',
      actor: 'person',
      checkpoint,
      output,
      browser,
      screenshot: screenshot.slice(7),
    } satisfies Step;
  };
  const [shared, own] = [await stepWith('shared'), await stepWith('own')];
  const header = {
    attempter: { type: 'person' as const },
    snapshot: NO_FILES,
    ending: { reason: 'stopped' as const, time: '2020-01-01T00:00:00Z' },
  };
  const parent = (await store.attempts.create(header, [shared, own])).header.id;
  return { store, shared, own, parent, fork: await forkAttempt(store, parent, 0) };
}

test("pruning a parent frees what was its own, and none of its fork's", async () => {
  const { store, shared, own, parent, fork } = await parentAndFork();
  const before = await sizeOf(store);
  const plan = await planPrune(store, { olderThanDays: 30 }, { graceMs: 0 });
  expect(plan.attempts).toEqual([parent]);
  expect(plan.bytes).toBeGreaterThan(27_000);
  expect(await sizeOf(store)).toEqual(before);

  await plan.apply();
  const left = async (step: typeof own) => [
    store.blobs.has(step.browser),
    store.blobs.has(`sha256-${step.screenshot}`),
    await store.checkpoints.has(step.checkpoint),
  ];
  expect([store.attempts.ids(), await left(shared), await left(own)]).toEqual([
    [fork],
    [true, true, true],
    [false, false, false],
  ]);
  expect(String((await store.checkpoints.read(shared.checkpoint, 'a'))?.content)).toBe('shared');
  expect(await store.blobs.getText(shared.output)).toHaveLength(54_000);
});

test('the command previews unless told, and leaves an attempt in use and anything just written', async () => {
  const { store, own, parent, fork } = await parentAndFork();
  const lease = await store.leases.take(fork, 'The fork');
  const prune = async (...flags: string[]) =>
    (await cli(['prune', parent, fork, '--store', store.folder, '--json', ...flags])).json;
  expect(await prune()).toMatchObject({ removed: false, attempts: [parent], inUse: [fork] });
  expect(store.attempts.has(parent)).toBe(true);
  await prune('--yes');
  expect([store.attempts.ids(), store.blobs.has(own.browser), await store.checkpoints.has(own.checkpoint)]).toEqual([
    [fork],
    true,
    true,
  ]);
  await lease.release();
});
