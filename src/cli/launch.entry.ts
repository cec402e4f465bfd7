#!/usr/bin/env node
// Becomes dist/cli.js. Compiling the command line takes a third of a short command, so its bytecode is kept.
import { createRequire } from 'node:module';
import { basename, dirname, join, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { ownCachePath } from '../host/cache-folder.ts';
import { cacheCompiledCode } from '../host/code-cache.ts';
import { sha256 } from '../host/hash.ts';
import { runInResident } from './resident/client.ts';

const dist = dirname(fileURLToPath(import.meta.url));

function runHere(): Promise<unknown> {
  const folder = ownCachePath('command-line', sha256(dist + sep).slice(0, 12));
  cacheCompiledCode((file) => (file.startsWith(dist + sep) ? join(folder, basename(file)) : undefined));
  return (createRequire(import.meta.url)('./cli.cjs') as { finished: Promise<unknown> }).finished;
}

// Awaited here, so that a command that stalls cannot exit with 0.
if (!(await runInResident(process.argv.slice(2), dist))) await runHere();
