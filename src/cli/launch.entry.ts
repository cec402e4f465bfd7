#!/usr/bin/env node
// Becomes dist/cli.js. Compiling the command line takes a third of a short command, so its bytecode is kept.
import envPaths from 'env-paths';
import { createRequire } from 'node:module';
import { basename, dirname, join, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { cacheCompiledCode } from '../host/code-cache.ts';
import { sha256 } from '../host/hash.ts';
import { runInResident } from './resident/client.ts';

function runHere(): Promise<unknown> {
  const built = dirname(fileURLToPath(import.meta.url)) + sep;
  // Not in TASK_REPLAY_CACHE, which other people may share.
  const folder = join(envPaths('task-replay', { suffix: '' }).cache, 'command-line', sha256(built).slice(0, 12));
  cacheCompiledCode((file) => (file.startsWith(built) ? join(folder, basename(file)) : undefined));
  return (createRequire(import.meta.url)('./cli.cjs') as { finished: Promise<unknown> }).finished;
}

// Awaited here, so that a command that stalls cannot exit with 0.
if (!(await runInResident(process.argv.slice(2)))) await runHere();
