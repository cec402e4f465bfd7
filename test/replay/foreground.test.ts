import { expect, test, vi } from 'vitest';
import { Diagnoser } from '../../src/diagnose/diagnose.ts';
import { Foreground } from '../../src/replay/foreground.ts';
import { newStore } from '../support/store.ts';
import { recorded } from './attempts.ts';

test("a long attempt's findings wait for a search, even one that fails, and a short one's do not", async () => {
  const [store, foreground] = [await newStore(), new Foreground()];
  const standAside = vi.fn(() => foreground.quiet());
  const findingsOf = async (steps: number) => {
    const journal = await recorded(
      store,
      Array.from({ length: steps }, () => ({ text: 'Hm' })),
    );
    return new Diagnoser(store).findings(journal.summary, journal, standAside);
  };
  let fail = (_error: Error) => {};
  const search = foreground.run(() => new Promise((_, reject) => (fail = reject)));
  expect(await findingsOf(200)).toMatchObject([{ code: 'empty-patch' }]);

  const long = findingsOf(600);
  await vi.waitFor(() => expect(standAside).toHaveBeenCalledOnce(), 30_000);
  expect(await Promise.race([long, new Promise((resolve) => setTimeout(resolve, 400, 'waiting'))])).toBe('waiting');
  fail(new Error('No such blob'));
  await expect(search).rejects.toThrow('No such blob');
  expect(await long).toMatchObject([{ code: 'empty-patch', step: 599 }]);
});
