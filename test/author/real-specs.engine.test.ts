import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cli } from '../support/cli.ts';
import { engineEnv } from '../support/engine.ts';
import { folderWith, writeFiles } from '../support/files.ts';
import { commitAll, patchOf } from '../tasks/support.ts';
import { SERVER } from './support.ts';

// It stands in for an install: a package that the specs need, and a copy of Playwright that must not be loaded.
const INSTALL = `mkdir -p node_modules/shout node_modules/@playwright/test
  echo 'exports.shout = (text) => text.toUpperCase()' > node_modules/shout/index.js
  echo 'throw new Error("a second Playwright")' > node_modules/@playwright/test/index.js`;

test("a repository's specs run with its configuration, aliases, packages and code, which a patch cannot change", async () => {
  const repository = await folderWith({
    'package.json': JSON.stringify({ imports: { '#e2e/*': './e2e/*' } }),
    'tsconfig.json': JSON.stringify({ compilerOptions: { paths: { '@/*': ['./src/*'] } } }),
    'config/playwright.config.ts': `export default { testDir: '../e2e', projects: [{ name: 'setup', testMatch: /setup/ },
      { name: 'main', testMatch: '*.flow.ts', dependencies: ['setup'], use: { locale: 'de-DE', storageState: 'auth.json' } }] };`,
    'server.js': SERVER,
    'index.html': 'WRONG\n',
    'src/words.ts': "export const OTHER = 'other';\n",
    'e2e/fixtures.ts': "export { test as scenario, expect } from '@playwright/test';\n",
    'e2e/old.flow.ts':
      "import { scenario } from '#e2e/fixtures.ts';\nscenario('not of this fix', () => { throw 1; });\n",
    'e2e/auth.setup.ts': `import { test } from '@playwright/test';
      test('signs in', async ({ context, baseURL }) => {
        await context.addCookies([{ name: 'user', value: 'ann', url: baseURL }]);
        await context.storageState({ path: 'auth.json' });
      });`,
  });
  commitAll(repository);
  await writeFiles(repository, {
    'index.html': 'RIGHT\n',
    'src/words.ts': "export const WORD = 'right';\n",
    // Nothing in its text says that it is a spec.
    'e2e/word.flow.ts': `import { scenario, expect } from '#e2e/fixtures.ts';
      import { WORD } from '@/words';
      import { shout } from 'shout';
      scenario('says the word', async ({ page }) => {
        await page.goto('/');
        expect(await page.evaluate(() => [document.cookie, navigator.language, document.body.innerText])).toEqual(['user=ann', 'de-DE', shout(WORD)]);
      });`,
  });
  commitAll(repository);
  const [task, store] = [join(await folderWith(), 'word'), await folderWith()];
  const run = async (...args: string[]) =>
    (await cli([...args, '--sandbox', 'docker', '--store', store, '--json'], engineEnv())).json;

  const made = await run('new', task, '--repo', repository, '--fix', 'HEAD', '--setup', INSTALL);
  expect(made.specs).toEqual(['e2e/word.flow.ts']);
  expect(await readdir(join(task, 'grader', 'e2e'))).toEqual(['word.flow.ts']);
  expect(await readFile(join(task, 'solution.patch'), 'utf8')).not.toContain('flow');

  const cheat = patchOf('src/words.ts', "export const OTHER = 'other';", "export const WORD = 'wrong';");
  const patch = join(await folderWith({ 'cheat.patch': cheat }), 'cheat.patch');
  const [solved, cheated] = await Promise.all([run('grade', task, '--solution'), run('grade', task, '--patch', patch)]);
  expect(solved).toMatchObject({
    verdict: 'pass',
    tests: [{ name: 'setup › signs in' }, { name: 'main › says the word' }],
  });
  expect(cheated).toMatchObject({ verdict: 'fail', tests: [{ status: 'passed' }, { status: 'failed' }] });
});

test('a test that needs a feature which only the deployment turns on gets it, and gets none of its addresses', async () => {
  const repository = await folderWith({
    '.env': "SHOP_TIPS=''\nSHOP_STATS_URL=''\n",
    'netlify.toml':
      "[build.environment]\n  SHOP_TIPS = 'true'\n  SHOP_STATS_URL = 'https://stats.example'\n  OTHER = 'true'\n",
    'server.js': `require('http').createServer((_, out) => out.end(process.env.SHOP_TIPS ? require('./tip.js') : 'off')).listen(process.env.PORT);`,
    'tip.js': "module.exports = 'wrong';\n",
  });
  commitAll(repository);
  await writeFiles(repository, {
    'tip.js': "module.exports = 'right';\n",
    'e2e/tip.spec.ts': `import { test, expect } from '@playwright/test';
      test('shows the tip', async ({ page }) => {
        await page.goto('/');
        expect(await page.innerText('body')).toBe('right');
      });`,
  });
  commitAll(repository);
  const task = join(await folderWith(), 'tip');
  const flags = ['--repo', repository, '--fix', 'HEAD', '--sandbox', 'docker', '--store', await folderWith(), '--json'];
  expect((await cli(['new', task, ...flags], engineEnv())).json).toMatchObject({ works: true });
  expect(JSON.parse(await readFile(join(task, 'task.json'), 'utf8')).environment).toEqual({
    env: { SHOP_TIPS: 'true' },
  });
});
