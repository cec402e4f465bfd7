// Playwright is 10 MB of JavaScript, which each runner and worker would compile anew. Node 20 has no compile cache
// of its own. This one is made at exit, so it also holds the functions that V8 compiles on their first call.
import { mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import Module, { createRequire } from 'node:module';
import { basename, dirname, join } from 'node:path';
import { constants, Script } from 'node:vm';
import { RUN_FOLDER } from '../run-folder.ts';

const BUNDLES = /[\\/]playwright(-core)?[\\/]lib[\\/](.*Bundle|matchers[\\/]expect|runner[\\/]index)\.js$/;

interface Compiling {
  exports: unknown;
  _compile: (this: Compiling, code: string, file: string, ...rest: unknown[]) => unknown;
}

/** V8 checks only the length of the source, so an entry starts with what tells one Playwright from another. */
function stampOf(file: string): Buffer {
  const { size, mtimeMs } = statSync(file);
  return Buffer.from(`${file} ${size} ${mtimeMs}\n`);
}

function read(entry: string, stamp: Buffer): Buffer | undefined {
  try {
    const bytes = readFileSync(entry);
    return bytes.subarray(0, stamp.length).equals(stamp) ? bytes.subarray(stamp.length) : undefined;
  } catch {
    return undefined;
  }
}

function save(entry: string, bytes: Buffer): void {
  const partial = join(RUN_FOLDER, `${process.pid}.code`);
  try {
    writeFileSync(partial, bytes, { flush: true });
    mkdirSync(dirname(entry), { recursive: true });
    renameSync(partial, entry);
  } catch {
    // The next run only starts more slowly.
  }
}

/** Keeps the bytecode of Playwright's large files, where the sandbox has a folder for it. It holds no value of any run. */
export function cacheCompiledCode(role: 'runner' | 'worker'): void {
  const folder = process.env.TASK_REPLAY_CODE_CACHE;
  if (!folder) return;
  const modules = Module.prototype as unknown as Compiling;
  const compile = modules._compile;
  modules._compile = function (code, file, ...rest) {
    if (!BUNDLES.test(file)) return compile.call(this, code, file, ...rest);
    const [entry, stamp] = [join(folder, `${process.versions.v8}-${role}-${basename(file)}.bin`), stampOf(file)];
    const cachedData = read(entry, stamp);
    const importModuleDynamically = constants?.USE_MAIN_CONTEXT_DEFAULT_LOADER;
    const script = new Script(Module.wrap(code), { filename: file, cachedData, importModuleDynamically });
    if (!cachedData || script.cachedDataRejected)
      process.once('exit', () => save(entry, Buffer.concat([stamp, script.createCachedData()])));
    const body = script.runInThisContext() as (...scope: unknown[]) => unknown;
    return body.call(this.exports, this.exports, createRequire(file), this, file, dirname(file));
  };
}
