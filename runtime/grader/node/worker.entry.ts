// Loaded first in each of Playwright's workers.
import '../online.entry.ts';
import { isMainThread } from 'node:worker_threads';
import { Tap } from '../observer/tap.ts';
import { currentJob, HAR_FILE, report } from '../run-folder.ts';
import { cacheCompiledCode } from './code-cache.ts';
import { extendTest, forgiveWaitForUrl, forgivingExpect } from './forgiving.ts';
import { currentTest, cutWire, followEnvironment, onNewContext, replaceExpect } from './internals.ts';
import { warmUpWorker } from './warm-up.ts';

const OUTSIDE = /^https?:\/\/(?!(localhost|127\.0\.0\.1|\[::1\])[:/])/;

async function prepare(): Promise<void> {
  const first = process.env.TASK_REPLAY_FIRST_WORKER;
  // What a test starts must not load this file again.
  process.execArgv = [];
  delete process.env.TASK_REPLAY_FIRST_WORKER;
  cacheCompiledCode('worker');
  const { wire, chromium, onCall } = cutWire();
  const tap = new Tap(wire, { currentTest: () => currentTest()?.testId ?? '', extendTest });
  onCall((call) => tap.fromClient(call));
  const browser = first && tap.browsers.startEarly(chromium);
  replaceExpect(forgivingExpect);
  followEnvironment();
  onNewContext(async (context) => {
    if (currentJob()?.purpose === 'user-tool') context.on('page', forgiveWaitForUrl);
    const har = currentJob()?.har;
    if (har) await context.routeFromHAR(HAR_FILE, { url: har.url ?? OUTSIDE });
  });
  if (!first) return;
  // The browser gets under way first, since it starts in a process of its own.
  await Promise.race([browser, new Promise((resolve) => setTimeout(resolve, 50))]);
  await Promise.all([browser, warmUpWorker()]);
  report({ type: 'warm' });
}

if (isMainThread) void prepare();
