import { execFile } from 'node:child_process';
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { packageFile } from '../../src/host/package-files.ts';
import { folderWith } from '../support/files.ts';

const RUNS_ONCE = Array.from({ length: 500 }, (_, at) => `function f${at}() { return [${at}].join() } f${at}();`);
const MAIN = `const [, , folder, collections] = process.argv;
require('./cache.cjs').cacheCompiledCode((file) => (file.endsWith('library.cjs') ? folder + '/library' : undefined));
require('./library.cjs');
for (let left = Number(collections); left > 0; left--) gc();`;

test('a long first run keeps the bytecode that a start needs, as a short one does', async () => {
  const library = `${RUNS_ONCE.join('\n')}\nmodule.exports = [${RUNS_ONCE.map((_, at) => `f${at}`).join()}];`;
  const folder = await folderWith({ 'main.cjs': MAIN, 'library.cjs': library });
  const entryPoints = [packageFile('src', 'host', 'code-cache.ts')];
  await build({ entryPoints, outfile: join(folder, 'cache.cjs'), format: 'cjs', platform: 'node' });
  const keptAfter = async (collections: number) => {
    const cache = join(folder, `after-${collections}`);
    await promisify(execFile)(
      process.execPath,
      ['--expose-gc', '--stress-flush-code', 'main.cjs', cache, `${collections}`],
      { cwd: folder },
    );
    return (await stat(join(cache, (await readdir(cache))[0]!))).size;
  };
  expect(await keptAfter(20)).toBeGreaterThan(0.95 * (await keptAfter(0)));
});
