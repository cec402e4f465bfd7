// Loaded first in each of Playwright's workers. For a verdict, nothing stands between a test and its browser.
import '../online.entry.ts';
import { setTimeout as sleep } from 'node:timers/promises';
import { isMainThread } from 'node:worker_threads';
import { asRecorded } from '../observer/har-lookup.ts';
import { Slowing } from '../observer/slowing.ts';
import { Tap } from '../observer/tap.ts';
import { currentJob, HAR_FILE, report } from '../run-folder.ts';
import { cachePlaywrightCode } from './compiled-playwright.ts';
import { takeEarlyBrowser } from './early-browser.ts';
import { followRunner } from './early-worker.ts';
import { carryOnAfterChecks, extendTest, forgivingExpect, watchPatience } from './forgiving.ts';
import { currentTest, cutWire, onNewContext, replaceExpect, rewriteCalls, skipSourceMapsOf } from './internals.ts';
import { useEnvironmentsBrowsers } from './launch.ts';
import { deferModuleLoader } from './module-loader.ts';
import { warmUpWorker } from './warm-up.ts';

const OUTSIDE = /^https?:\/\/(?!(localhost|127\.0\.0\.1|\[::1\])[:/])/;

/** Puts the tap in, unless the job is a verdict. With no job yet, this worker is meant for the user tool. */
async function watchUnlessVerdict(startBrowser: boolean): Promise<void> {
  const job = currentJob();
  // Whatever sits on the wire must see a browser from its start.
  if (job?.purpose !== 'verdict' || job.slowed) void takeEarlyBrowser();
  if (job?.purpose === 'verdict') {
    if (job.slowed) {
      const { wire, onCall } = cutWire();
      const slowing = new Slowing(wire);
      onCall((call) => slowing.fromClient(call));
    }
    if (job.har) rewriteCalls((call) => (call.method === 'harLookup' ? asRecorded(call) : call));
    return;
  }
  const { wire, chromium, onCall } = cutWire();
  const tap = new Tap(wire, { currentTest: () => currentTest()?.testId ?? '', extendTest });
  onCall((call) => tap.fromClient(call));
  if (startBrowser) await tap.browsers.startEarly(chromium);
}

async function prepare(): Promise<void> {
  const first = Boolean(process.env.TASK_REPLAY_FIRST_WORKER);
  // What a test starts must not load this file again.
  process.execArgv = [];
  delete process.env.TASK_REPLAY_FIRST_WORKER;
  cachePlaywrightCode('worker');
  const startModuleLoader = deferModuleLoader();
  const startBrowser = useEnvironmentsBrowsers();
  skipSourceMapsOf(/playwright-core[\\/]lib[\\/]\w+Bundle\.js$/);
  const hasJob = followRunner().then(startModuleLoader);
  const purposeIsKnown = currentJob() !== undefined || Boolean(process.env.TASK_REPLAY_PRACTISE);
  const isForVerdict = currentJob() ? currentJob()?.purpose === 'verdict' && !currentJob()?.slowed : !purposeIsKnown;
  const early = first && isForVerdict ? startBrowser() : undefined;
  const browser = purposeIsKnown ? watchUnlessVerdict(first) : void hasJob.then(() => watchUnlessVerdict(first));
  if (currentJob()?.purpose !== 'verdict') replaceExpect(forgivingExpect);
  carryOnAfterChecks();
  onNewContext(async (context) => {
    if (currentJob()?.purpose === 'user-tool') watchPatience(context);
    const har = currentJob()?.har;
    if (har) await context.routeFromHAR(HAR_FILE, { url: har.url ?? OUTSIDE });
  });
  if (!first) return;
  // The browser gets under way first, since it starts in a process of its own.
  await Promise.race([early ?? browser, sleep(50)]);
  await Promise.all([early, browser, warmUpWorker()]);
  report({ type: 'warm' });
}

if (isMainThread) void prepare();
