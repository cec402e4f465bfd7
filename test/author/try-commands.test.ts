import { expect, test } from 'vitest';
import { trySetUps, tryStarts, unfixedStartFault } from '../../src/author/try-commands.ts';
import type { TaskFile } from '../../src/model/task-file.ts';
import { folderWith } from '../support/files.ts';
import { localContext } from '../tasks/support.ts';

const file: TaskFile = { formatVersion: 1, id: 'a', title: 'A', app: { start: 'node server.js' } };
/** Prints a line in the middle of a long log, and fails. */
const failing = (line: string) =>
  `console.log(${JSON.stringify(['x'.repeat(9000), line, 'y'.repeat(9000)].join('\n'))}); process.exitCode = 1;`;
const task = (files: Record<string, string>) =>
  folderWith({
    'issue.md': 'A',
    'grader/a.spec.ts': '',
    'snapshot/server.js': "require('http').createServer((q, s) => s.end()).listen(process.env.PORT);",
    ...files,
  });

test('an install that lacks a compiler is tried again with one', async () => {
  const folder = await task({ 'snapshot/install.js': failing('gyp ERR! not ok') });
  const tried = await trySetUps(await localContext(), folder, [{ ...file, setup: 'node install.js' }]);
  expect(tried.file.environment?.tools).toMatchObject({ 'cxx-compiler': '*', binutils: '*', make: '*' });
});

test("a build that downloads Google's fonts gets ready answers", async () => {
  const font = 'https://fonts.googleapis.com/css2?family=Inter:wght@100..900&display=swap';
  const answers = 'process.env.NEXT_FONT_GOOGLE_MOCKED_RESPONSES';
  const folder = await task({
    'snapshot/build.js': `if (!(${answers} && require(${answers})['${font}'])) { ${failing(`Failed to fetch ${font}.`)} }`,
  });
  const context = await localContext();
  const tried = await tryStarts(context, [{ ...file, build: 'node build.js' }], (each) =>
    unfixedStartFault(context, folder, each),
  );
  expect([tried.fault, tried.file.build]).toEqual([undefined, expect.stringContaining(font)]);
});
