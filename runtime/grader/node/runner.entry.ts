// `playwright test`, started ahead of its job: it loads all that it can, and waits for the supervisor's word.
import '../online.entry.ts';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { messageOf } from '../../../src/model/errors.ts';
import { currentJob, report, RUNTIME_FOLDER, TESTS_FOLDER } from '../run-folder.ts';
import { cachePlaywrightCode } from './compiled-playwright.ts';
import { ownConfigFile, specFilters, workingFolder, writeConfigFile } from './config-file.ts';
import { EarlyWorker } from './early-worker.ts';
import { compileToCarryOn } from './forgiving.ts';
import { checkConfig, ignoreOnly, loadCommandLine } from './internals.ts';
import { useEnvironmentsBrowsers } from './launch.ts';
import { compileSpecs, warmUpCompiler } from './warm-up.ts';

async function main(): Promise<void> {
  process.chdir(TESTS_FOLDER);
  const worker = new EarlyWorker(join(RUNTIME_FOLDER, 'worker.cjs'));
  cachePlaywrightCode('runner');
  const run = loadCommandLine();
  // A global set-up runs in this process, and may sign in with a browser.
  useEnvironmentsBrowsers();
  ignoreOnly(() =>
    report({ type: 'warning', message: 'The grader marks a test with `.only`. All its tests were run.' }),
  );
  const supervisor = createInterface(process.stdin)
    .on('close', () => process.exit(1))
    [Symbol.asyncIterator]();
  const [job] = await Promise.all([supervisor.next().then(currentJob), warmUpCompiler()]);
  if (!job) throw new Error('The runner was given no job.');
  // A worker that has practised for the user tool has a browser open, and a verdict gets none that is used.
  if (job.purpose === 'verdict' && process.env.TASK_REPLAY_PRACTISE) worker.restart();
  worker.tellOfJob();
  if (job.purpose === 'user-tool') compileToCarryOn();
  compileSpecs();

  // Specs and a grader's own configuration are run only once the app is up, since one may call it as it loads.
  const appIsUp = supervisor.next().then(({ value }) => {
    const url = String(value);
    Object.assign(process.env, { BASE_URL: url, TASK_REPLAY_APP_URL: url, PORT: String(job.port) });
  });
  Object.assign(globalThis, { taskReplayAppIsUp: appIsUp });
  const own = ownConfigFile(job);
  if (own) await appIsUp;
  const config = writeConfigFile(own);
  process.chdir(workingFolder(dirname(config)));
  await checkConfig(config);
  run(['test', '--config', config, '--pass-with-no-tests', ...(job.list ? ['--list'] : []), ...specFilters(job)]);
}

main().catch((error: unknown) => {
  report({ type: 'grader-error', message: messageOf(error) });
  process.exit(1);
});
