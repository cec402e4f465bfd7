// esbuild splits only ES modules, and the editor loads each of those through another thread, several times slower.
import { transform, type Metafile } from 'esbuild';
import { posix } from 'node:path';

export async function asCommonJs(module: string): Promise<string> {
  const { code } = await transform(module, {
    format: 'cjs',
    target: 'node20',
    minifyWhitespace: true,
    supported: { 'dynamic-import': false },
    define: { 'import.meta.url': '__moduleUrl' },
  });
  const url = "const __moduleUrl=require('node:url').pathToFileURL(__filename).href;";
  return `'use strict';${code.includes('__moduleUrl') ? url : ''}${code}`;
}

/** Puts a chunk in Node's cache of modules, so that the chunks which load later share it. */
const PRELOAD = `'use strict';
const __loaded = new Map(), __Module = require('node:module'), __path = require('node:path');
const __requireFrom = (file) => (id) =>
  __loaded.get(id.startsWith('.') ? __path.resolve(file, '..', id) : id) ?? __Module.createRequire(file)(id);
function __preload(name, run) {
  const file = __path.join(__dirname, name), chunk = new __Module(file);
  run(chunk, __requireFrom(file), file);
  require.cache[file] = Object.assign(chunk, { filename: file, loaded: true });
  __loaded.set(file, chunk.exports);
}
`;

/** An entry with the chunks that it needs at once written into it, as finding and reading each costs milliseconds. */
export function withFirstChunks(entry: string, { outputs }: Metafile, codeOf: (output: string) => string): string {
  const inOrder = new Set<string>();
  const visit = (output: string): void => {
    for (const { path, kind, external } of outputs[output]?.imports ?? []) {
      if (external || kind !== 'import-statement' || inOrder.has(path)) continue;
      visit(path);
      inOrder.add(path);
    }
  };
  visit(entry);
  const chunks = [...inOrder].map((path) => {
    const name = JSON.stringify(posix.relative(posix.dirname(entry), path));
    return `__preload(${name}, (module, require, __filename) => {${codeOf(path)}});\n`;
  });
  return `${PRELOAD}${chunks.join('')}((require) => {${codeOf(entry)}})(__requireFrom(__filename));\n`;
}
