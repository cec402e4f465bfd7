import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, mkdtemp, rm, symlink } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import type { Page } from 'playwright-core';
import { launchBrowser } from '../scripts/rig/editor-window.ts';
import { findChromium } from '../src/host/chromium.ts';
import { messageOf } from '../src/model/errors.ts';
import { Workbench } from '../test/support/workbench.ts';
import { openingMs } from './editor-timing.ts';
import { growth } from './growth.ts';
import { median, race, timeMs, type Benchmark, type Figure } from './harness.ts';
import { measuredCommand } from './peak-memory.ts';
import { serveRealApps } from './real-apps/install.ts';
import { FIFTY_ACTIONS, record } from './real-apps/visits.ts';

const ROUNDS = 3;
const ACTIONS = FIFTY_ACTIONS.acts.length;
const PLAYWRIGHT = join(dirname(createRequire(import.meta.url).resolve('playwright-core/package.json')), 'cli.js');

async function node(folder: string, ...args: string[]): Promise<string> {
  const env = { ...process.env, PLAYWRIGHT_BROWSERS_PATH: join(folder, 'browsers') };
  return (await promisify(execFile)(process.execPath, args, { cwd: folder, env, maxBuffer: 2 ** 28 })).stdout;
}

/** Works out every state with the command line, and gives its peak memory. */
async function allStates(trace: string, actions: number): Promise<number> {
  const { stdout, peakMb } = await measuredCommand(['state', trace, '--json']);
  const read = JSON.parse(stdout) as { actions: { state: string }[]; missing: string[] };
  const whole = read.actions.filter(({ state }) => state.includes('todos')).length === actions;
  if (!whole || read.missing.length > 0) throw new Error(`The states are incomplete. ${read.missing.join(' ')}`);
  return peakMb;
}

/** Both are whole commands, each with its own start of Node and Chromium. */
async function stateSpeed(folder: string, trace: string): Promise<Figure> {
  await node(folder, PLAYWRIGHT, 'trace', 'open', trace);
  const snapshot = (): Promise<string> => node(folder, PLAYWRIGHT, 'trace', 'snapshot', '26');
  // The peer takes no path for its browser, so this machine's is linked where it says that it looks.
  const expected = /doesn't exist at (.+)/.exec(await snapshot().catch(messageOf))?.[1];
  if (expected) {
    await mkdir(dirname(expected), { recursive: true });
    await symlink(findChromium(), expected);
  }
  const { oursMs, peerMs } = await race(
    ROUNDS,
    () => allStates(trace, ACTIONS),
    async () => {
      if (!(await snapshot()).includes('todos')) throw new Error('The peer gave no state.');
    },
  );
  return {
    name: `state text of ${ACTIONS} actions, times faster an action than playwright trace snapshot`,
    measured: peerMs / (oursMs / ACTIONS),
    unit: 'x',
    goal: { atLeast: 20 },
    detail: `${(oursMs / ACTIONS).toFixed(0)} ms against ${peerMs.toFixed(0)} ms`,
  };
}

async function traceViewer(page: Page, trace: string): Promise<void> {
  // The variable keeps Playwright's viewer from opening a browser of its own.
  const env = { ...process.env, PWTEST_UNDER_TEST: '1' };
  const server = spawn(process.execPath, [PLAYWRIGHT, 'show-trace', '--host', '127.0.0.1', '--port', '0', trace], {
    env,
  });
  try {
    const [output] = await once(server.stdout, 'data');
    await page.goto(/http:\S+/.exec(String(output))?.[0] ?? '', { waitUntil: 'commit' });
    await page.waitForFunction("document.querySelector('[role=treeitem]')");
  } finally {
    server.kill();
  }
}

async function openSpeed(editor: Workbench, trace: string): Promise<Figure> {
  const page = await launchBrowser();
  const [ours, peer]: [number[], number[]] = [[], []];
  try {
    for (let round = 0; round < ROUNDS; round++) {
      const { ms, view } = await openingMs(editor, editor.page.getByRole('treeitem', { name: 'trace.zip' }));
      ours.push(ms);
      // Our first state is still being worked out, which would slow the peer down.
      await view.getByRole('group', { name: 'Browser state' }).waitFor();
      peer.push(await timeMs(() => traceViewer(page, trace)));
    }
  } finally {
    await page.context().browser()?.close();
  }
  const detail = `${median(ours).toFixed(0)} ms against ${median(peer).toFixed(0)} ms`;
  return {
    name: "opening a trace in the editor, against Playwright's Trace Viewer",
    measured: median(ours) / median(peer),
    unit: 'x',
    goal: { atMost: 0.5 },
    detail,
  };
}

async function costs(editor: Workbench, folder: string, name: string, actions: number): Promise<Figure[]> {
  let peakMb = 0;
  const statesMs = await timeMs(async () => (peakMb = await allStates(join(folder, name), actions)));
  const openings: number[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    const { ms, view } = await openingMs(editor, editor.page.getByRole('treeitem', { name }));
    openings.push(ms);
    await view.getByRole('group', { name: 'Browser state' }).waitFor();
  }
  return [
    { name: `state text of ${actions} actions`, measured: statesMs, unit: 'ms' },
    { name: 'its peak memory, without the browser', measured: peakMb, unit: 'MB' },
    { name: 'opening that trace in the editor', measured: median(openings), unit: 'ms' },
  ];
}

const benchmark: Benchmark = async (scale) => {
  const [folder, server] = await Promise.all([mkdtemp(join(tmpdir(), 'trace-bench-')), serveRealApps()]);
  let editor: Workbench | undefined;
  try {
    const trace = join(folder, 'trace.zip');
    await record(FIFTY_ACTIONS, server.url, trace);
    if (scale === 1) {
      const states = await stateSpeed(folder, trace);
      editor = await Workbench.open({ folder });
      return [states, await openSpeed(editor, trace)];
    }
    // Each visit starts with an empty list, so that the pages are as large as in the short trace.
    const visit = [...FIFTY_ACTIONS.acts, (page: Page) => page.evaluate('localStorage.clear()')];
    const acts = Array.from({ length: scale }, () => visit).flat();
    await record({ ...FIFTY_ACTIONS, acts }, server.url, join(folder, 'trace-long.zip'));
    editor = await Workbench.open({ folder });
    const small = await costs(editor, folder, 'trace.zip', ACTIONS);
    return growth(small, await costs(editor, folder, 'trace-long.zip', ACTIONS * scale), scale);
  } finally {
    server.close();
    await editor?.close();
    await rm(folder, { recursive: true, force: true });
  }
};
export default benchmark;
