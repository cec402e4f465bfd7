// Keeps the bytecode of modules that every process would compile anew. Node 20 has no compile cache of its own.
// This one is made at exit, so it also holds the functions that V8 compiles on their first call, and no value of any run.
import { mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import Module, { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { constants, Script } from 'node:vm';

interface Compiling {
  exports: unknown;
  _compile: (this: Compiling, code: string, file: string, ...rest: unknown[]) => unknown;
}

/** V8 checks only the length of the source, so an entry starts with what tells one file from another. */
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

function save(entry: string, stamp: Buffer, bytecode: Buffer): void {
  const partial = `${entry}.${process.pid}`;
  try {
    mkdirSync(dirname(entry), { recursive: true, mode: 0o700 });
    writeFileSync(partial, Buffer.concat([stamp, bytecode]), { flush: true });
    renameSync(partial, entry);
  } catch {
    // The next run only starts more slowly.
  }
}

/** `entryFor` says where a file's bytecode is kept, if it is. */
export function cacheCompiledCode(entryFor: (file: string) => string | undefined): void {
  const modules = Module.prototype as unknown as Compiling;
  const compile = modules._compile;
  const unsaved: (() => void)[] = [];
  process.once('exit', () => unsaved.forEach((each) => each()));
  modules._compile = function (code, file, ...rest) {
    const place = entryFor(file);
    if (!place) return compile.call(this, code, file, ...rest);
    const [entry, stamp] = [`${place}-${process.versions.v8}.bin`, stampOf(file)];
    const cachedData = read(entry, stamp);
    const importModuleDynamically = constants?.USE_MAIN_CONTEXT_DEFAULT_LOADER;
    const script = new Script(Module.wrap(code), { filename: file, cachedData, importModuleDynamically });
    const body = script.runInThisContext() as (...scope: unknown[]) => unknown;
    const result = body.call(this.exports, this.exports, createRequire(file), this, file, dirname(file));
    if (cachedData && !script.cachedDataRejected) return result;
    // In a long run V8 drops the bytecode that has run only once, which is what the next start needs most.
    const loaded = script.createCachedData();
    unsaved.push(() => {
      const used = script.createCachedData();
      save(entry, stamp, used.length > loaded.length ? used : loaded);
    });
    return result;
  };
}
