import fc from 'fast-check';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { csvBoolean, csvNumber, readCsv, scanCsv, writeCsv } from '../../src/host/csv.ts';
import { TaskReplayError } from '../../src/model/errors.ts';
import { folderWith } from '../support/files.ts';

const CLEAN = 'question_id,note\n1_2,"a, ""b""\né"\n3,\n';
const CELLS = [
  { question_id: '1_2', note: 'a, "b"\né' },
  { question_id: '3', note: '' },
];

function parseCsv(text: string | string[], path: string, required: string[]) {
  const table = scanCsv([text].flat(), path, required);
  return { ...table, rows: [...table.rows] };
}

test.each<[string, string | Buffer]>([
  ['clean', CLEAN],
  ['a BOM and CRLF', `\ufeff${CLEAN.replaceAll('\n', '\r\n')}`],
  ['CR alone', CLEAN.replaceAll('\n', '\r')],
  ['UTF-16 with tabs', Buffer.from('\ufeffquestion_id\tnote\r\n1_2\t"a, ""b""\né"\r\n3\t\r\n', 'utf16le')],
  ['semicolons and a sep line', 'sep=;\nquestion_id;note\n1_2;"a, ""b""\né"\n3;\n'],
  ['a title, empty rows and other capitals', 'Our tasks,\n,\nQuestion ID, Note \n1_2,"a, ""b""\né"\n,\n\n3\n'],
  ['an index column and spare cells', ',question_id,note,,\n0,1_2,"a, ""b""\né",,\n1,3,,,\n'],
  ['two files joined', 'question_id,note\n1_2,"a, ""b""\né"\n\ufeffquestion_id,note\n3,'],
])('reads a table saved with %s', async (_, content) => {
  const table = await readCsv(join(await folderWith({ 't.csv': content }), 't.csv'), ['question_id']);
  expect(table.rows.map(({ cells }) => cells)).toEqual(CELLS);
  expect(table.problems).toEqual([]);
});

test('names a bad row, and reads the rest', () => {
  const { rows, problems } = parseCsv('a,b\n1,2,3\n4,5\n6\n7,"8\n', 't.csv', ['a', 'b']);
  expect(rows).toEqual([{ number: 3, cells: { a: '4', b: '5' } }]);
  expect(problems.map(({ message }) => message)).toEqual([
    expect.stringContaining('Row 2 has 3 cells'),
    expect.stringContaining('Row 4 has 1 cell'),
    expect.stringContaining('Row 5 has a quote that is not closed'),
  ]);
});

test('refuses a table with no header, or with a column twice', () => {
  expect(() => parseCsv('1,2\n', 't.csv', ['a'])).toThrow('t.csv has no header row with a.');
  expect(() => parseCsv('a,A\n', 't.csv', ['a'])).toThrow('two columns named a');
});

test('reads numbers and truth as spreadsheets write them, and does not guess', () => {
  const spellings = ['1000.5', '$1,000.50', '1.000,50 €', '1000,5', '1\u00a0000,5', '1.0005E+3'];
  expect(spellings.map((cell) => csvNumber(cell, ';'))).toEqual(spellings.map(() => 1000.5));
  expect([csvNumber('1,000'), csvNumber('0,125', ';'), csvNumber('')]).toEqual([1000, 0.125, undefined]);
  expect(() => csvNumber('1.000', ';')).toThrow('thousands or a fraction');
  for (const cell of ['n/a', '0x10', '1e999', '1,2,3']) expect(() => csvNumber(cell)).toThrow('is not a number');
  expect(['TRUE', 'False', '1.0', 'FALSCH', ''].map(csvBoolean)).toEqual([true, false, true, false, undefined]);
  expect(() => csvBoolean('maybe')).toThrow('neither true nor false');
});

test('writes no cell that a spreadsheet would run', () => {
  expect(writeCsv([['=1+1', ' @x', '-a\nb', -3, 'plain']])).toBe(`"'=1+1","' @x","'-a\nb",-3,plain\r\n`);
});

const text = fc.string({ unit: fc.constantFrom('a', 'é', '"', ',', ';', '\n', ' ', '\t') });

test('reads back what it writes', () => {
  const cell = text.map((inner) => `x${inner}x`);
  fc.assert(
    fc.property(fc.array(fc.record({ a: cell, b: cell })), (rows) => {
      const written = writeCsv([['a', 'b'], ...rows.map(({ a, b }) => [a, b])]);
      expect(parseCsv(written, 't.csv', ['a', 'b']).rows.map(({ cells }) => cells)).toEqual(rows);
    }),
    { seed: 1 },
  );
});

test('gives a table or a clear error for any text', () => {
  fc.assert(
    fc.property(text, text, (before, after) => {
      try {
        return parseCsv(`${before}a,b\n${after}`, 't.csv', ['a', 'b']).rows.every(({ cells }) => 'b' in cells);
      } catch (error) {
        return error instanceof TaskReplayError;
      }
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('a table reads the same wherever it is cut into pieces', () => {
  const piece = fc.string({ unit: fc.constantFrom('a', ',', '"', '""', '\r', '\n', '\r\n', ' '), maxLength: 8 });
  fc.assert(
    fc.property(fc.array(piece), (rest) => {
      const pieces = ['a,b\n', ...rest];
      expect(parseCsv(pieces, 't.csv', ['a', 'b'])).toEqual(parseCsv(pieces.join(''), 't.csv', ['a', 'b']));
    }),
    { seed: 20, numRuns: 3000 },
  );
});
