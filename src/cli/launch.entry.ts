#!/usr/bin/env node
// Becomes dist/cli.js. Compiling the command line takes a third of a short command, so its bytecode is kept.
import { basename, join, sep } from 'node:path';
import { ownCachePath } from '../host/cache-folder.ts';
import { cacheCompiledCode } from '../host/code-cache.ts';
import { sha256 } from '../host/hash.ts';
import { runInResident } from './resident/client.ts';

const dist = __dirname;
/** Node's own code for a module that never finishes. */
const STALLED = 13;

function runHere(): Promise<unknown> {
  const folder = ownCachePath('command-line', sha256(dist + sep).slice(0, 12));
  cacheCompiledCode((file) => (file.startsWith(dist + sep) ? join(folder, basename(file)) : undefined));
  return (require(join(dist, 'cli.cjs')) as { finished: Promise<unknown> }).finished;
}

let hasFinished = false;
process.once('beforeExit', () => {
  if (!hasFinished) process.exitCode ??= STALLED;
});
void runInResident(process.argv.slice(2), dist)
  .then((hasRun) => hasRun || runHere())
  .then(() => (hasFinished = true));
