import { join } from 'node:path';
import { expect, test } from 'vitest';
import { packageFile } from '../../src/host/package-files.ts';
import { cli } from '../support/cli.ts';
import { engineEnv } from '../support/engine.ts';
import { folderWith } from '../support/files.ts';

test('a task exported for Harbor imports back, and gives the same verdicts', async () => {
  const [out, store] = [await folderWith(), await folderWith()];
  const run = async (...args: string[]) =>
    (await cli([...args, '--sandbox', 'docker', '--store', store, '--json'], engineEnv())).json;
  const example = packageFile('examples', 'expenses', 'filtered-total');
  const { path, lost } = await run('export-task', example, out, '--format', 'harbor');
  expect(lost).toEqual(expect.arrayContaining(['Harbor has no user tool.', expect.stringContaining('total.png')]));
  expect(await run('grade', path, '--solution')).toMatchObject({ verdict: 'pass' });
  const wrong = join(example, 'patches', 'category-only.patch');
  const [unfixed, halfFixed] = await Promise.all([run('grade', path), run('grade', path, '--patch', wrong)]);
  expect([unfixed.verdict, halfFixed.verdict]).toEqual(['fail', 'fail']);
});
