// Before Node 22.15, Playwright compiles ES modules on a thread of its own, which takes a fifth of a worker's time to start.
import { readdirSync, readFileSync } from 'node:fs';
import Module from 'node:module';
import { join } from 'node:path';
import type { MessagePort } from 'node:worker_threads';
import { currentJob, TESTS_FOLDER } from '../run-folder.ts';
import { isEsModule, standInForLoader } from './internals.ts';

const MOST_FILES = 200;
/** Node runs a file of any other name as a script too, if a spec requires it. */
const DATA = /\.(json|png|jpe?g|gif|webp|pdf|zip|har|mp4|webm)$/;

function mayImport(folder: string): boolean {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => !entry.isDirectory());
  if (entries.length > MOST_FILES || entries.some((entry) => !entry.isFile())) return true;
  const files = entries.map(({ parentPath, name }) => join(parentPath, name)).filter((file) => !DATA.test(file));
  return files.some((file) => isEsModule(file) || /\bimport\s*[(/]/.test(readFileSync(file, 'latin1')));
}

/** Holds that thread back. Call the result once a job's tests are there: it starts the thread if they may need it. */
export function deferModuleLoader(): () => void {
  const { register } = Module;
  let start: (() => void) | undefined;
  const startIfNeeded = (): void => {
    if (!start || !currentJob() || !mayImport(TESTS_FOLDER)) return;
    start();
    start = undefined;
  };
  // A codebase is too large to read through.
  if (process.env.TASK_REPLAY_CODEBASE || 'registerHooks' in Module) return startIfNeeded;
  Module.register = ((url: URL, options: { data: { port: MessagePort } }) => {
    // Playwright's is the first call, since no spec loads before it.
    Module.register = register;
    const standDown = standInForLoader(options.data.port);
    start = () => {
      standDown();
      register(url, options);
    };
    startIfNeeded();
  }) as typeof register;
  return startIfNeeded;
}
