import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { gradeSubmission } from '../../src/grading/grade.ts';
import { engineHost } from '../support/engine.ts';
import { newContext } from '../support/store.ts';
import { BUGGY, FIXED, shopTask, TOTAL_SPEC, withTotal } from './shop.ts';

// The app serves what the build wrote, and refuses to start where it has run before.
async function slowTask(more = '') {
  const build = `sleep 8; cp total.js built.js; echo 'module.exports = require("./built.js")' > total.js; ${more} # ${randomUUID()}`;
  const task = await shopTask(
    { 'grader/a.spec.ts': TOTAL_SPEC },
    { build, app: { start: 'mkdir started && node server.js' } },
  );
  const context = await newContext({ kind: 'docker', dockerHost: engineHost() });
  return async (total: string) => {
    const said: string[] = [];
    const progress = (message: string) => void said.push(message);
    const { verdict, warnings } = await gradeSubmission({ ...context, progress }, task, withTotal(total));
    return { verdict, warnings, builds: said.filter((message) => message.endsWith('Building the app')).length };
  };
}

test('a slow build serves later runs of the same files, and never those of another patch', async () => {
  const grade = await slowTask();
  expect(await grade(FIXED)).toEqual({ verdict: 'pass', builds: 1 });
  expect(await grade(`${BUGGY}// still wrong\n`)).toEqual({ verdict: 'fail', builds: 1 });
  expect(await grade(FIXED)).toEqual({ verdict: 'pass', builds: 0 });
});

test('a build that leaves a process running is done again for each run', async () => {
  const grade = await slowTask('(sleep 600 >/dev/null 2>&1 &)');
  expect(await grade(FIXED)).toEqual({ verdict: 'pass', builds: 2 });
});

/** Gives a way to grade some files, and to learn what their build found of an earlier one. */
async function cachingTask(cache: string, more = {}) {
  const left = `cat .next/cache/${cache}/* .next/cache/fetch-cache/* .next/BUILD_ID 2>/dev/null`;
  const write = `mkdir -p .next/cache/${cache} .next/cache/fetch-cache; cat label | tee -a .next/cache/${cache}/a`;
  const build = `echo "found: $(${left})."; ${write} .next/cache/fetch-cache/a .next/BUILD_ID >/dev/null # ${randomUUID()}`;
  const task = await shopTask({ 'grader/a.spec.ts': TOTAL_SPEC, 'snapshot/label': 'untouched', ...more }, { build });
  const context = await newContext({ kind: 'docker', dockerHost: engineHost() });
  return async (files: Record<string, string>) => {
    const entries = Object.entries(files).map(([path, text]) => ({
      path,
      mode: 'file' as const,
      content: Buffer.from(text),
    }));
    const { log } = await gradeSubmission(
      context,
      task,
      { changes: { remove: [], write: entries } },
      { evidence: 'none' },
    );
    return /^found: (.*)\.$/m.exec(await context.store.blobs.getText(log))?.[1];
  };
}

test("a patch's build gets the cache of the untouched snapshot's, and nothing else of any build", async () => {
  const found = await cachingTask('turbopack');
  expect([await found({ label: 'first' }), await found({})]).toEqual(['', '']);
  expect([await found({ label: 'second' }), await found({ label: 'third' })]).toEqual(['untouched', 'untouched']);
  expect([await found({ 'yarn.lock': '' }), await found({ 'web/postcss.config.mjs': '' })]).toEqual(['', '']);
});

test.each([
  ["module.exports = { plugins: ['autoprefixer'] };", 'untouched'],
  ["module.exports = { plugins: ['./own-plugin.js'] };", ''],
])("with the PostCSS configuration %s, webpack's cache holds %j", async (config, left) => {
  const found = await cachingTask('webpack', { 'snapshot/postcss.config.js': config });
  expect([await found({}), await found({ label: 'a patch' })]).toEqual(['', left]);
});
