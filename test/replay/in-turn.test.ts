import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { inTurn } from '../../src/replay/in-turn.ts';

test("a key's jobs wait for each other, even for one that fails, and not for another key's", async () => {
  const ended: string[] = [];
  const slow = inTurn('a', async () => {
    await setImmediate();
    ended.push('slow');
    throw new Error('broke');
  });
  await Promise.all([
    expect(slow).rejects.toThrow('broke'),
    inTurn('a', async () => ended.push('next')),
    inTurn('b', async () => ended.push('other')),
  ]);
  expect(ended).toEqual(['other', 'slow', 'next']);
});
