import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { chmod } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { planPrune } from '../../src/attempt/prune.ts';
import { searchAttempts } from '../../src/diagnose/search.ts';
import { packageFile } from '../../src/host/package-files.ts';
import { parseQuery } from '../../src/model/attempt-query.ts';
import type { Work } from '../../src/model/work.ts';
import { exportArchive } from '../../src/replay/export/archive.ts';
import { Store } from '../../src/store/store.ts';
import { folderWith } from '../support/files.ts';

async function storeOfThree(onListing?: Work['progress']) {
  const store = await Store.open(await folderWith(), onListing);
  for (const id of ['a', 'b', 'c'])
    await store.attempts.create({ id, attempter: { type: 'agent' }, ending: { reason: 'submitted' } }, [
      { kind: 'command', actor: 'agent', text: 'make', files: [{ path: `src\\${id}.ts`, change: 'modified' }] },
    ]);
  return store;
}

/** Each look at the clock finds it two seconds later. */
function slowMachine() {
  let now = Date.now();
  const clock = vi.spyOn(Date, 'now').mockImplementation(() => (now += 2000));
  onTestFinished(() => clock.mockRestore());
}

async function found(store: Store, query: string, work: Work = {}) {
  const ids: string[] = [];
  for await (const { summary } of searchAttempts(store, parseQuery(query), work)) ids.push(summary.header.id);
  return ids;
}

test.each<[string, (store: Store, work: Work) => Promise<unknown>, RegExp]>([
  ['a search', (store, work) => found(store, 'finding:unsupported-claim', work), /^Searching: 2 attempts to go$/],
  ["a prune's preview", (store, work) => planPrune(store, {}, work), /^Finding what is in use: 2 files so far$/],
  ['an export', (store, work) => exportArchive(store, 'a', store.cachePath('a.zip'), work), /: 1 step to go$/],
])('%s that is slow says how far it is, and stops when it is cancelled', async (_, start, howFar) => {
  const [store, cancel] = [await storeOfThree(), new AbortController()];
  slowMachine();
  const progress = (message: string) => howFar.test(message) && cancel.abort(new Error('Cancelled here.'));
  await expect(start(store, { signal: cancel.signal, progress })).rejects.toThrow('Cancelled here.');
});

test('a slow listing says how far it is, and a quick one says nothing', async () => {
  const said: string[] = [];
  const store = await storeOfThree((message) => said.push(message));
  const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now());
  await store.attempts.list();
  clock.mockRestore();
  expect(said).toEqual([]);
  slowMachine();
  await store.attempts.listWhole();
  expect(said).toEqual(['Listing: 3 attempts to go', 'Listing: 2 attempts to go', 'Listing: 1 attempt to go']);
});

test('a search for a file opens only the attempts that may have it, whichever slash they use', async () => {
  const store = await storeOfThree();
  const open = vi.spyOn(store.attempts, 'open');
  expect(await found(store, 'file:SRC/b.ts')).toEqual(['b']);
  expect(open.mock.calls).toEqual([['b']]);
});

test('Ctrl+C ends a command that waits for something that cannot be cancelled', async () => {
  const folder = await folderWith({ git: '#!/bin/sh\n: >"$0.started"; sleep 20' });
  await chmod(join(folder, 'git'), 0o755);
  const args = [packageFile('dist', 'cli.js'), 'prune', '--json', '--store', join(folder, 'store')];
  const child = spawn(process.execPath, args, { env: { ...process.env, PATH: folder + delimiter + process.env.PATH } });
  const printed = text(child.stdout);
  await expect.poll(() => existsSync(join(folder, 'git.started')), { timeout: 30_000 }).toBe(true);
  child.kill('SIGINT');
  await once(child, 'exit', { signal: AbortSignal.timeout(15_000) });
  expect([child.exitCode, JSON.parse(await printed).error.code]).toEqual([130, 'cancelled']);
});
