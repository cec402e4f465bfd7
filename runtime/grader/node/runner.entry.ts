// `playwright test`, started ahead of its job: it loads all that it can, and waits for the supervisor's word.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { serialize } from 'node:v8';
import { messageOf } from '../../../src/model/errors.ts';
import { currentJob, report, RUNTIME_FOLDER, TESTS_FOLDER } from '../run-folder.ts';
import { cacheCompiledCode } from './code-cache.ts';
import { ignoreOnly, loadCommandLine, startWorkerEarly } from './internals.ts';
import { ownConfigFile, SETTINGS_FILE, settingsFor } from './settings.ts';
import { compileSpecs, warmUpCompiler } from './warm-up.ts';

async function main(): Promise<void> {
  process.chdir(TESTS_FOLDER);
  startWorkerEarly(join(RUNTIME_FOLDER, 'worker.cjs'));
  cacheCompiledCode('runner');
  const run = loadCommandLine();
  ignoreOnly(() =>
    report({ type: 'warning', message: 'The grader marks a test with `.only`. All its tests were run.' }),
  );
  await warmUpCompiler();
  const supervisor = createInterface(process.stdin)
    .on('close', () => process.exit(1))
    [Symbol.asyncIterator]();
  await supervisor.next();
  compileSpecs();
  // Specs and a grader's own configuration are run only once the app is up, since one may call it as it loads.
  const appIsUp = supervisor.next();
  Object.assign(globalThis, { taskReplayAppIsUp: appIsUp });
  if (ownConfigFile()) await appIsUp;
  const job = currentJob();
  if (!job) throw new Error('The runner was given no job.');
  writeFileSync(SETTINGS_FILE, serialize(await settingsFor(job)));
  run(['test', '--config', join(RUNTIME_FOLDER, 'config.cjs'), '--pass-with-no-tests']);
}

main().catch((error: unknown) => {
  report({ type: 'grader-error', message: messageOf(error) });
  process.exit(1);
});
