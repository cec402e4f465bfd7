// `playwright test`, started ahead of its job: it loads all that it can, and waits for the supervisor's word.
// It runs no test itself. Where the host wants that, it stays for further jobs, and each gets new workers.
import '../online.entry.ts';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { setImmediate } from 'node:timers/promises';
import { messageOf } from '../../../src/model/errors.ts';
import { currentJob, expectNextJob, MAY_STAY, report, RUNTIME_FOLDER, TESTS_FOLDER } from '../run-folder.ts';
import { cachePlaywrightCode } from './compiled-playwright.ts';
import { ownConfigFile, specFilters, workingFolder, writeConfigFile } from './config-file.ts';
import { EarlyWorker } from './early-worker.ts';
import { noteProcess } from './footprint.ts';
import { compileToCarryOn } from './forgiving.ts';
import { ignoreOnly, loadRunner, type RunTests } from './internals.ts';
import { useEnvironmentsBrowsers } from './launch.ts';
import { deferModuleLoader } from './module-loader.ts';
import { compileSpecs, warmUpCompiler } from './warm-up.ts';

/** Each job's specs stay in memory. */
const MOST_JOBS = 50;

const supervisor = createInterface(process.stdin)
  .on('close', () => process.exit(1))
  [Symbol.asyncIterator]();
const nextLine = async (): Promise<string> => String((await supervisor.next()).value);
const startModuleLoader = deferModuleLoader();
/** For the first global set-up. */
let appIsUp: Promise<void> | undefined;

/** Says whether its kind of job leaves the runner fit for another. */
async function runJob(worker: EarlyWorker, runTests: RunTests): Promise<boolean> {
  await nextLine();
  const job = currentJob();
  if (!job) throw new Error('The runner was given no job.');
  // A worker that has practised for the user tool has a browser open, and a verdict gets none that is used.
  if (job.purpose === 'verdict' && process.env.TASK_REPLAY_PRACTISE) worker.restart();
  worker.tellOfJob();
  startModuleLoader();
  if (job.purpose === 'user-tool') compileToCarryOn();
  compileSpecs();

  // Specs and a grader's own configuration are run only once the app is up, since one may call it as it loads.
  appIsUp = nextLine().then((url) => {
    Object.assign(process.env, { BASE_URL: url, TASK_REPLAY_APP_URL: url, PORT: String(job.port) });
  });
  const own = ownConfigFile(job);
  if (own) await appIsUp;
  const config = writeConfigFile(own);
  process.chdir(workingFolder(dirname(config)));
  const { isPlain } = await runTests(config, { filters: specFilters(job), list: job.list });
  return isPlain && job.purpose !== 'user-tool' && !job.list;
}

async function main(): Promise<void> {
  process.chdir(TESTS_FOLDER);
  const worker = new EarlyWorker(join(RUNTIME_FOLDER, 'worker.cjs'));
  cachePlaywrightCode('runner');
  let runTests = loadRunner();
  // A global set-up runs in this process, and may sign in with a browser.
  useEnvironmentsBrowsers();
  ignoreOnly(() =>
    report({ type: 'warning', message: 'The grader marks a test with `.only`. All its tests were run.' }),
  );
  Object.assign(globalThis, { taskReplayAppIsUp: () => appIsUp });
  await warmUpCompiler();
  if (!MAY_STAY) {
    await runJob(worker, runTests);
    return;
  }
  const isAsBefore = noteProcess();
  for (let jobs = 1; (await runJob(worker, runTests)) && jobs < MOST_JOBS; jobs++) {
    await setImmediate();
    if (!isAsBefore()) return;
    process.kill(process.ppid, 'SIGUSR2');
    expectNextJob(await nextLine());
    process.chdir(TESTS_FOLDER);
    worker.restart();
    for (const name of ['config.cjs', 'reporter.cjs']) delete require.cache[join(RUNTIME_FOLDER, name)];
    runTests = loadRunner();
  }
}

main().then(
  () => process.exit(0),
  (error: unknown) => {
    report({ type: 'grader-error', message: messageOf(error) });
    process.exit(1);
  },
);
