import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { installConfinement } from '../../scripts/rig/system.ts';
import { LiveAttempt } from '../../src/attempt/live-attempt.ts';
import { Execution } from '../../src/grading/execute.ts';
import { gradeSolution } from '../../src/grading/grade.ts';
import { turns } from '../../src/grading/turns.ts';
import { warmUserTool } from '../../src/grading/user-tool.ts';
import { shopTask, TOTAL_SPEC } from '../grader/shop.ts';
import { containersOf, engineHost } from '../support/engine.ts';
import { newContext } from '../support/store.ts';

/** The page shows what every build in its container has seen, so a container that is used twice would show two totals. */
const BUILD = `node -p "require('./total.js')" >>built && echo 'module.exports = "[" + fs.readFileSync("built") + "]"' >total.js &&
sed -i '1i const fs = require("fs");' total.js`;

async function attemptThatHasCalled({ build = BUILD, header = {}, fields = {}, kind = 'docker' } = {}) {
  // Other tests keep the machine busy.
  vi.stubEnv('TASK_REPLAY_BUSY_LOAD', '1000');
  const commands = vi.spyOn(Execution.prototype, 'command');
  const context = await newContext({ kind, dockerHost: engineHost() });
  const task = await shopTask({ 'grader/a.spec.ts': TOTAL_SPEC }, { build, ...fields });
  const attempt = await LiveAttempt.start(context, task, header);
  onTestFinished(async () => {
    await attempt.close();
    vi.unstubAllEnvs();
    commands.mockRestore();
  });
  const write = (total: string) => writeFile(join(attempt.workingCopy, 'total.js'), `module.exports = ${total};`);
  const call = async () => context.store.blobs.getText((await attempt.userTool()).output);
  const count = (name: RegExp) => commands.mock.calls.filter(([, command]) => name.test(command.name)).length;
  await call();
  await warmUserTool(context, task);
  commands.mockClear();
  return {
    context,
    attempt,
    write,
    call,
    count,
    save: (total: string) => write(total).then(() => attempt.recordEdits()),
    untilBuilds: (builds: number) => expect.poll(() => count(/build/), { timeout: 60_000 }).toBe(builds),
    untilEnded: () => Promise.allSettled(commands.mock.results.map(({ value }) => value)),
  };
}

test.each(['docker', 'confined'])(
  'in %s, an edit is built before the call, which seeds and starts the app',
  async (kind) => {
    await installConfinement();
    const { save, call, count, untilBuilds, untilEnded } = await attemptThatHasCalled({
      kind,
      fields: { seed: 'true' },
    });
    await save('7');
    await untilBuilds(1);
    await untilEnded();
    expect(count(/seed|start/)).toBe(0);
    expect(await call()).toMatch(/Total: \[7 ?\]/);
    expect([count(/build/), count(/seed/), count(/start/)]).toEqual([1, 1, 1]);
  },
);

test('a call tries the latest files, in a container that no other build has used', async () => {
  const { save, write, call, count, untilBuilds } = await attemptThatHasCalled();
  await save('7');
  await untilBuilds(1);
  await save('8');
  await untilBuilds(2);
  expect(await call()).toMatch(/Total: \[8 ?\]/);
  await save('9');
  await untilBuilds(3);
  await write('10');
  expect(await call()).toMatch(/Total: \[10 ?\]/);
  await save('11');
  expect(await call()).toMatch(/Total: \[11 ?\]/);
  await sleep(1000);
  expect(count(/build/)).toBe(5);
});

test('a build that fails ahead is reported as any other', async () => {
  const { save, call, count, untilBuilds } = await attemptThatHasCalled();
  await save('missing');
  await untilBuilds(1);
  expect(await call()).toMatch(/The build exited with code 1: ReferenceError: missing[^]*\$ node -p/);
  expect(count(/build/)).toBe(1);
});

test('a build that ran out of time ahead is tried again by the call', async () => {
  const options = { build: '! grep 7 total.js || sleep 60', fields: { limits: { buildSeconds: 3 } } };
  const { save, call, count, untilBuilds, untilEnded } = await attemptThatHasCalled(options);
  await save('7');
  await untilBuilds(1);
  await untilEnded();
  await sleep(100);
  expect(await call()).toContain('did not end within 3 s');
  expect(count(/build/)).toBe(2);
});

const ENDLESS = '! grep 7 total.js || sleep 600';

test.each<[string, (attempt: LiveAttempt) => Promise<unknown>]>([
  ['the app is opened', (attempt) => attempt.serve()],
  ['anything else is graded', (attempt) => gradeSolution(attempt.context(), attempt.task)],
  ['the attempt is closed', (attempt) => attempt.close()],
])('a build that nobody waits for ends when %s', async (_name, act) => {
  const { context, attempt, save, write, untilBuilds } = await attemptThatHasCalled({ build: ENDLESS });
  await save('7');
  await untilBuilds(1);
  const building = await containersOf(context.store.id);
  expect(building).toHaveLength(2);
  await write('3');
  await act(attempt);
  const left = async () => (await containersOf(context.store.id)).filter((id) => building.includes(id));
  await expect.poll(left, { timeout: 30_000 }).toEqual([]);
});

test('a build waits for gradings to end, and one that has ended outlasts them', async () => {
  const { attempt, save, call, count, untilBuilds, untilEnded } = await attemptThatHasCalled();
  await turns.together(async () => {
    await save('7');
    await sleep(2000);
    expect(count(/build/)).toBe(0);
  });
  await untilBuilds(1);
  await untilEnded();
  await sleep(100);
  await attempt.grade({ evidence: 'none' });
  const builds = count(/build/);
  expect([await call(), count(/build/)]).toEqual([expect.stringMatching(/Total: \[7 ?\]/), builds]);
});

test.each<[string, object, string?]>([
  ['in a run', { header: { run: 'some-run' } }],
  ['on this machine itself', { kind: 'local' }],
  ['when it is turned off', {}, '0'],
])('nothing is built ahead %s', async (_name, options, setting) => {
  const { save, count } = await attemptThatHasCalled(options);
  vi.stubEnv('TASK_REPLAY_BUILD_AHEAD', setting);
  await save('7');
  await sleep(4000);
  expect(count(/build/)).toBe(0);
});
