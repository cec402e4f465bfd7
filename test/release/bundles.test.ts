// One import of a module that holds a schema pulls in all of zod, and with it a tenth of a second.
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { packageFile } from '../../src/host/package-files.ts';

function kilobytesLoadedAtOnce(entry: string) {
  const files = new Set([packageFile('dist', entry)]);
  let length = 0;
  for (const file of files) {
    const code = readFileSync(file, 'utf8');
    length += code.length;
    // The extension's entry holds its first chunks.
    if (entry === 'extension.cjs') break;
    // A chunk that loads on first use is required inside a callback, not assigned to a name.
    for (const [, chunk] of code.matchAll(/[=;]require\("(\.[^"]+\.cjs)"\)/g)) files.add(join(dirname(file), chunk!));
  }
  return length / 1024;
}

test.each([
  'extension.cjs',
  'runtime/grader/node/worker.cjs',
  'runtime/grader/node/reporter.cjs',
  'runtime/grader/node/runner.cjs',
  'runtime/grader/python/driver.cjs',
])('%s starts without a large library', (entry) => {
  expect(kilobytesLoadedAtOnce(entry)).toBeLessThan(160);
});

test('the resident, which does load its schemas at once, is seen to', () => {
  expect(kilobytesLoadedAtOnce('resident.cjs')).toBeGreaterThan(160);
});
