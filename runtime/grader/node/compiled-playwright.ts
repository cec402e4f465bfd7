// Playwright is 10 MB of JavaScript, which each runner and worker would compile anew.
import { basename, join } from 'node:path';
import { cacheCompiledCode } from '../../../src/host/code-cache.ts';

/** Not `common/index.js`, which imports ES modules: kept bytecode cannot. */
const BUNDLES = /[\\/]playwright(-core)?[\\/]lib[\\/](.*Bundle|matchers[\\/]expect|runner[\\/]index)\.js$/;

/** Keeps the bytecode of its large files, where the sandbox has a folder for that. */
export function cachePlaywrightCode(role: 'runner' | 'worker'): void {
  const folder = process.env.TASK_REPLAY_CODE_CACHE;
  if (folder) cacheCompiledCode((file) => (BUNDLES.test(file) ? join(folder, `${role}-${basename(file)}`) : undefined));
}
