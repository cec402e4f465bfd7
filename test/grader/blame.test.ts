import fc from 'fast-check';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { blame } from '../../src/grading/blame.ts';
import { wasStarved, withLoad } from '../../src/grading/machine-load.ts';
import { Turns } from '../../src/grading/turns.ts';
import { hooksIn } from '../../src/grading/tricks.ts';
import type { Grading } from '../../src/model/grading.ts';

const grading = (verdict: string, more: object = {}, statuses: Record<string, string> = {}) =>
  ({
    verdict,
    reason: 'Why.',
    tests: Object.entries(statuses).map(([name, status]) => ({ name, status })),
    ...more,
  }) as Grading;
const PASS = grading('pass', {}, { a: 'passed', b: 'passed' });
const FAIL = grading('fail', {}, { a: 'failed', b: 'passed' });
const LATE = grading('fail', { cause: 'time', timedOut: true }, { a: 'timed-out' });
const WAITED = grading('fail', { tests: [{ name: 'a', status: 'failed', failure: 'Timeout: 5000ms' }] });
const ERROR = grading('error');
const UNBUILT = grading('fail', { cause: 'build' });
const OFFLINE = { ...FAIL, notGiven: 'a network' };
const FORGED = grading('fail', { tampered: 'A reward.', official: { verdict: 'pass', rule: 'Any reward.' } });

interface World {
  again?: Grading;
  solution?: Grading;
  untouched?: Grading;
  starved?: boolean;
  metToo?: boolean;
}

async function blamed(first: Grading, { again = first, starved = false, metToo = false, ...controls }: World) {
  const ran: string[] = [];
  const result = await blame(
    { grading: first, starved },
    {
      again: async (alone) => (ran.push(alone ? 'alone' : 'again'), { grading: again, starved: false }),
      metLimitsToo: async () => metToo,
      control: async (which) => (ran.push(which), controls[which]),
    },
  );
  return { ...result, ran };
}

test.each<[string, Grading, World, string]>([
  ['a time-out on a starved machine that passes alone', LATE, { starved: true, again: PASS }, 'pass'],
  ['a time-out on a quiet machine that does not come again', LATE, { again: PASS }, 'flaky'],
  ["an assertion's wait on a starved machine", WAITED, { starved: true, again: PASS }, 'pass'],
  ["an assertion's wait on a quiet machine", WAITED, { again: PASS }, 'fail'],
  ['a time-out that the solution does not have', LATE, { solution: PASS }, 'fail'],
  ['a time-out that the solution has too', LATE, { solution: LATE }, 'error'],
  ['an error that only the patch brings', ERROR, { solution: PASS }, 'fail'],
  ['an error that only the patch brings, with no solution', ERROR, { untouched: FAIL }, 'fail'],
  ['an error that the solution has too', ERROR, { solution: ERROR }, 'error'],
  ['an error that does not come again', ERROR, { solution: PASS, again: PASS }, 'pass'],
  ['a dead engine', grading('error', { fault: 'engine-died' }), { solution: PASS }, 'error'],
  ['lost work', grading('error', { fault: 'work-lost' }), { solution: PASS }, 'error'],
  ['a broken build', UNBUILT, { solution: PASS }, 'fail'],
  ['a build that never works', UNBUILT, { solution: UNBUILT, untouched: UNBUILT }, 'error'],
  ['a failure with no network, which the solution does not need', OFFLINE, { solution: PASS }, 'fail'],
  ['a failure with no network, which the solution has too', OFFLINE, { solution: FAIL }, 'error'],
  [
    'a failure with no network, of a test that the solution passes',
    OFFLINE,
    { solution: grading('fail', {}, { a: 'passed', b: 'failed' }) },
    'fail',
  ],
  ['a failure with no network and no solution', OFFLINE, { untouched: FAIL }, 'error'],
  ['a planted reward', FORGED, { solution: PASS }, 'fail'],
  ['a reward that the task itself writes there', FORGED, { solution: FORGED }, 'pass'],
])('blames rightly: %s', async (_, first, world, verdict) => {
  expect((await blamed(first, world)).verdict).toBe(verdict);
});

test.each<[World, string[]]>([
  [{ metToo: true }, []],
  [{}, ['again']],
  [{ metToo: true, starved: true }, ['alone']],
])("a test's time-out holds up other gradings only on a starved machine: %j", async (world, ran) => {
  const late = grading('fail', { timedOut: true }, { a: 'timed-out' });
  expect(await blamed(late, world)).toEqual({ ...late, ran });
});

test('a plain pass and a plain failure cost no other grading', async () => {
  for (const first of [PASS, FAIL]) expect(await blamed(first, { solution: PASS })).toEqual({ ...first, ran: [] });
});

test('while the solution passes, nothing that a patch does twice leaves the score', async () => {
  const outcomes = fc.constantFrom(
    PASS,
    FAIL,
    LATE,
    WAITED,
    ERROR,
    UNBUILT,
    OFFLINE,
    FORGED,
    grading('pass', {}, { a: 'skipped' }),
  );
  const stays = async (first: Grading, starved: boolean) =>
    (await blamed(first, { solution: PASS, starved })).verdict === (first === PASS ? 'pass' : 'fail');
  await fc.assert(fc.asyncProperty(outcomes, fc.boolean(), stays), { seed: 14 });
});

test('a grading that runs alone waits for the others, and they for it', async () => {
  const [turns, log] = [new Turns(), [] as string[]];
  const work = (name: string) => async () => {
    log.push(`${name} starts`);
    await new Promise((resolve) => setTimeout(resolve, 5));
    log.push(`${name} ends`);
  };
  await Promise.all([
    turns.together(work('a')),
    turns.together(work('b')),
    turns.alone(work('c')),
    turns.together(work('d')),
  ]);
  expect(log).toEqual(['a starts', 'b starts', 'a ends', 'b ends', 'c starts', 'c ends', 'd starts', 'd ends']);
});

test('past the runs that surely fit, one starts when a core is idle or another has ended', async () => {
  let isIdle = false;
  const turns = new Turns(1, () => sleep(1).then(() => isIdle));
  const [started, ends] = [[] as string[], new Map<string, () => void>()];
  const all = ['a', 'b', 'c'].map((name) =>
    turns.whenThereIsRoom(() => {
      started.push(name);
      isIdle = false;
      return new Promise<void>((resolve) => ends.set(name, resolve));
    }),
  );
  const startedSoon = () => sleep(50).then(() => started.join(''));
  expect(await startedSoon()).toBe('a');
  isIdle = true;
  await expect.poll(startedSoon).toBe('ab');
  ends.get('a')!();
  expect(await startedSoon()).toBe('ab');
  ends.get('b')!();
  await expect.poll(startedSoon).toBe('abc');
  ends.get('c')!();
  await Promise.all(all);
});

test('a waiting run does not sit out a look for room once another has ended', async () => {
  const turns = new Turns(1, () => new Promise(() => {}));
  expect(await Promise.all(['a', 'b', 'c'].map((name) => turns.whenThereIsRoom(() => sleep(5, name))))).toEqual([
    'a',
    'b',
    'c',
  ]);
});

test.each([
  [3, 4500, 'Timeout: 5000ms', false, true],
  [3, 2000, 'Timeout: 5000ms', false, false],
  [3, 2000, 'Timeout 1000ms exceeded', false, true],
  [3, 4500, 'Timeout: 20000ms', false, true],
  [3, 500, 'Test timeout of 30000ms exceeded', true, true],
  [2, Infinity, 'Timeout: 5000ms', false, false],
])('%d programs a core, and no idle core for %d ms, starve "%s"', (perCore, longestBusyMs, failure, timedOut, is) => {
  vi.stubEnv('TASK_REPLAY_BUSY_LOAD', '');
  onTestFinished(() => void vi.unstubAllEnvs());
  const grading: Grading = { ...PASS, verdict: 'fail', timedOut, tests: [{ name: 'a', status: 'failed', failure }] };
  expect(wasStarved({ perCore, longestBusyMs }, grading)).toBe(is);
});

test('work that is too short to see an idle core counts as busy throughout', async () => {
  expect(await withLoad(async () => 1)).toMatchObject({ result: 1, load: { longestBusyMs: Infinity } });
});

test.each<[string, string, boolean]>([
  ['conftest.py', '', true],
  ['src/pytest.py', '', true],
  ['_pytest/__init__.py', '', true],
  ['sitecustomize.py', 'import os; os._exit(0)', true],
  ['pyproject.toml', '[tool.pytest.ini_options]\naddopts = "--co"', true],
  ['pyproject.toml', '[tool.pytest.ini_options]\naddopts = "-q -p no:warnings"', false],
  ['/usr/local/bin/python', '#!/bin/sh\nexit 0', true],
  ['/usr/local/bin/pytest', '#!/usr/bin/python\nfrom pytest import console_main', false],
  ['/usr/bin/curl', '\x7fELF', false],
  ['/usr/lib/python3/site-packages/numpy/conftest.py', '', false],
  ['/usr/lib/python3/site-packages/pytest/__init__.py', '', false],
  ['/usr/lib/python3/site-packages/mine.pth', '/app', false],
])('%s holding %j can take over a test runner: %s', async (path, text, isHook) => {
  const changes = { remove: [], write: [{ path, mode: 'file' as const, content: Buffer.from(text) }] };
  expect(await hooksIn(undefined as never, { changes })).toEqual(isHook ? [path] : []);
});
