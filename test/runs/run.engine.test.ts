import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, test } from 'vitest';
import { packageFile } from '../../src/host/package-files.ts';
import { Ledger } from '../../src/runs/ledger.ts';
import { FIX, KEY, shell, SUBMIT } from '../agent/scripted.ts';
import { cli } from '../support/cli.ts';
import { containersOf, engineEnv } from '../support/engine.ts';
import { newStore, tinyTask } from '../support/store.ts';
import { modelServer } from './support.ts';

test('an agent in Docker that is killed mid-attempt goes on with its files, and no container is left', async () => {
  const [task, store, env] = [await tinyTask(), await newStore(), { ...engineEnv(), OPENAI_API_KEY: KEY }];
  const server = await modelServer((_, index) => {
    if (index === 1) child.kill('SIGKILL');
    return [FIX, SUBMIT, shell('cat page.html')][index] ?? SUBMIT;
  });
  const args = ['run', task.info.path, '--model', 'openai/m', '--base-url', server.baseUrl, '--store', store.folder];
  const child = spawn(process.execPath, [packageFile('dist', 'cli.js'), ...args, '--no-evidence'], {
    env: { ...process.env, ...env },
    stdio: 'ignore',
  });
  expect((await once(child, 'close'))[1]).toBe('SIGKILL');

  const [id = ''] = await Ledger.ids(store);
  const ran = await cli(['run', '--resume', id, '--store', store.folder, '--json'], env);
  expect(ran.json.attempts, ran.stderr).toMatchObject([{ task: 'tiny', verdict: 'pass', earned: 100 }]);
  expect(server.requests[3]!.body.messages.at(-1).content).toContain('<h1>Hello</h1>');
  const journal = await store.attempts.open(ran.json.attempts[0].id);
  const { grading } = await journal.step(journal.outlines.findLastIndex(({ verdict }) => verdict));
  expect([grading?.tests.length, grading?.browser]).toEqual([1, undefined]);
  expect((await Ledger.open(store, id)).images.get('tiny')).toEqual([expect.stringMatching(/^sha256:/)]);
  expect([store.attempts.ids().length, await containersOf(store.id)]).toEqual([1, []]);
});
