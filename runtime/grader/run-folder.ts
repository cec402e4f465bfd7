import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Job, RunnerEvent } from './messages.ts';

/** The runtime is unpacked in `node_modules/task-replay`, where Playwright does not compile it. */
export const RUNTIME_FOLDER = __dirname;
export const RUN_FOLDER = join(RUNTIME_FOLDER, '..', '..');
/** Specs that live in a repository run in a trusted copy of it, at the path where it was set up. */
export let TESTS_FOLDER =
  process.env.TASK_REPLAY_CODEBASE ?? process.env.TASK_REPLAY_TESTS ?? join(RUN_FOLDER, 'tests');
export const JOB_FILE = join(RUN_FOLDER, 'job.json');
export const HAR_FILE = join(RUN_FOLDER, 'har', 'recorded.har');
export const EVENTS_FILE = join(RUN_FOLDER, 'events.jsonl');

/** The app's address, which the host sets for every process of a run. */
export const BASE_URL = process.env.BASE_URL ?? '';

/** Whether the host has more jobs for this runner. */
export const MAY_STAY = Boolean(process.env.TASK_REPLAY_STAY);

let job: Job | undefined;

/** Undefined while the runner is still waiting for work. */
export function currentJob(): Job | undefined {
  if (!job && existsSync(JOB_FILE)) job = JSON.parse(readFileSync(JOB_FILE, 'utf8')) as Job;
  return job;
}

/** Playwright and Node keep modules by their paths, so a later job's tests are in a folder that neither has seen. */
export function expectNextJob(testsFolder: string): void {
  job = undefined;
  TESTS_FOLDER = process.env.TASK_REPLAY_TESTS = testsFolder;
}

/** Every process of a run appends to one file, which keeps their events in order and outlives a crash. */
export function report(event: RunnerEvent): void {
  // Newer versions of Node's line reader also break at these two, which JSON leaves as they are.
  const line = JSON.stringify(event).replaceAll('\u2028', '\\u2028').replaceAll('\u2029', '\\u2029');
  appendFileSync(EVENTS_FILE, `${line}\n`);
}
