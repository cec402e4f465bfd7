// The one process in the grader's container that talks to the host. It starts the test runner ahead of its job,
// and keeps what tests print apart from the structured report.
import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { ftruncateSync, mkdirSync, openSync, readSync, renameSync, watch, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { BoundedOutput } from '../../src/host/bounded-output.ts';
import { appReady } from './app-ready.ts';
import { noteStart } from './as-new.ts';
import { linkPlaywright } from './link-playwright.ts';
import type { Job } from './messages.ts';
import {
  BASE_URL,
  EVENTS_FILE,
  JOB_FILE,
  MAY_STAY,
  report,
  RUN_FOLDER,
  RUNTIME_FOLDER,
  TESTS_FOLDER,
} from './run-folder.ts';

const KEEP_OUTPUT_BYTES = 256 * 1024;
/** How the pytest runner leaves a test that ran out of time, asking to be started again for the rest. */
const RESTART_CODE = 75;

let output = new BoundedOutput(KEEP_OUTPUT_BYTES);
let appUrl = '';

/** Gives the function that empties the file. */
function relayEvents(): () => void {
  const file = openSync(EVENTS_FILE, 'a+');
  let position = 0;
  const relay = (): void => {
    for (;;) {
      const chunk = Buffer.allocUnsafe(256 * 1024);
      const length = readSync(file, chunk, 0, chunk.length, position);
      if (length === 0) return;
      position += length;
      process.stdout.write(chunk.subarray(0, length));
    }
  };
  setInterval(relay, 250);
  try {
    watch(EVENTS_FILE, relay);
  } catch {
    // The machine may be out of watchers. The timer is enough, only slower.
  }
  return () => {
    ftruncateSync(file);
    position = 0;
  };
}

function startRunner(): ChildProcessWithoutNullStreams {
  const [program, ...args] =
    process.argv[2] === 'pytest'
      ? [process.env.TASK_REPLAY_PYTHON ?? 'python3', '-B', join(RUNTIME_FOLDER, 'task_replay_main.py')]
      : [process.execPath, join(RUNTIME_FOLDER, process.argv[2] === 'browse' ? 'browse.cjs' : 'runner.cjs')];
  const child = spawn(program, args, { cwd: RUN_FOLDER, windowsHide: true });
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk: Buffer) => output.add(chunk));
  child.stdin.on('error', () => {});
  child.on('error', (error) => output.add(Buffer.from(error.message)));
  child.on('close', (code) => {
    if (code === RESTART_CODE) startRunner().stdin.write(`\n${appUrl}\n`);
    else report({ type: 'closed', output: output.toString() });
  });
  return child;
}

/** The host's first line is the job, and its second says that the app is starting. */
async function passOnJob(host: AsyncIterator<string>, runner: ChildProcessWithoutNullStreams): Promise<void> {
  const line = String((await host.next()).value);
  const job = JSON.parse(line) as Job;
  writeFileSync(`${JOB_FILE}.part`, line);
  renameSync(`${JOB_FILE}.part`, JOB_FILE);
  // The runner gets a line for each: an empty one, and the app's address.
  runner.stdin.write('\n');
  await host.next();
  appUrl = job.list ? BASE_URL : await appReady(job.port, job.readyPath);
  report({ type: 'app-ready' });
  runner.stdin.write(`${appUrl}\n`);
}

/** A third line asks for another job to be made ready. */
async function passOnJobs(
  host: AsyncIterator<string>,
  runner: ChildProcessWithoutNullStreams,
  forgetEvents: () => void,
): Promise<void> {
  const clear = noteStart();
  report({ type: 'noted' });
  // The runner's sign that a job is over. What it printed before is read in this turn of the loop, or the next.
  process.on('SIGUSR2', () =>
    setImmediate(() => setImmediate(() => report({ type: 'closed', output: output.toString(), stays: true }))),
  );
  for (let jobs = 2; ; jobs++) {
    await passOnJob(host, runner);
    await host.next();
    forgetEvents();
    output = new BoundedOutput(KEEP_OUTPUT_BYTES);
    if ((runner.exitCode ?? runner.signalCode) !== null || !clear()) return report({ type: 'cleared' });
    const testsFolder = join(RUN_FOLDER, `job-${jobs}`, 'tests');
    mkdirSync(testsFolder, { recursive: true });
    report({ type: 'cleared', testsFolder });
    runner.stdin.write(`${testsFolder}\n`);
  }
}

async function main(): Promise<void> {
  mkdirSync(TESTS_FOLDER, { recursive: true });
  linkPlaywright(RUN_FOLDER);
  if (process.env.TASK_REPLAY_CODEBASE) linkPlaywright(TESTS_FOLDER);
  // Ends the search for a module type at this folder.
  writeFileSync(join(RUN_FOLDER, 'package.json'), '{}');
  const runner = startRunner();
  const forgetEvents = relayEvents();
  const host = createInterface(process.stdin)
    .on('close', () => process.exit(0))
    [Symbol.asyncIterator]();
  if (MAY_STAY) return passOnJobs(host, runner, forgetEvents);
  await passOnJob(host, runner);
  // Any more are uses of the `browser` tool.
  for await (const use of host) runner.stdin.write(`${use}\n`);
}

void main();
