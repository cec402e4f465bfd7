import Papa from 'papaparse';
import { badInput, type Problem } from '../model/errors.ts';
import { plural } from '../model/wording.ts';
import { readTextFile } from './text-file.ts';

export interface CsvRow {
  /** As a spreadsheet numbers it, from 1. */
  number: number;
  /** By column name, in lower case with underscores. */
  cells: Record<string, string | undefined>;
}

export interface CsvTable {
  columns: string[];
  separator: string;
  rows: CsvRow[];
  /** The rows that could not be read. */
  problems: Problem[];
}

export type CsvCell = string | number | boolean | null | undefined;

const SEPARATORS = [',', ';', '\t', '|'];
const HEADER_WITHIN_ROWS = 20;
const HEADER_WITHIN_CHARACTERS = 16_384;

/** `Question ID`, `question-id` and `questionId` are all `question_id`. */
function columnName(cell: string): string {
  const words = cell.trim().replace(/([a-z])([A-Z])/g, '$1_$2');
  return words.toLowerCase().replace(/[\s_-]+/g, '_');
}

function records(text: string, delimiter: string, preview = 0): Papa.ParseResult<string[]> {
  return Papa.parse<string[]>(text.replace(/\r\n?/g, '\n'), { delimiter, newline: '\n', preview });
}

/** Finds the row that names every required column, below any title rows. The start of a file is enough. */
export function findCsvHeader(
  text: string,
  required: string[],
): { columns: string[]; separator: string; index: number } | undefined {
  for (const separator of SEPARATORS) {
    const top = records(text.slice(0, HEADER_WITHIN_CHARACTERS), separator, HEADER_WITHIN_ROWS).data;
    const names = top.map((record) => record.map(columnName));
    const index = names.findIndex((columns) => required.every((name) => columns.includes(name)));
    const columns = names[index];
    if (columns) return { columns, separator, index };
  }
  return undefined;
}

/** Reads a table however a spreadsheet saved it. `path` is for messages. Line ends in cells become LF. */
export function parseCsv(text: string, path: string, required: string[]): CsvTable {
  const header = findCsvHeader(text, required);
  if (!header) {
    throw badInput('csv-header', `${path} has no header row with ${required.join(', ')}. Add one, or check the file.`);
  }
  const { separator, index } = header;
  const columns = header.columns.filter(Boolean);
  const twice = columns.find((name, at) => columns.indexOf(name) !== at);
  if (twice) throw badInput('csv-header', `${path} has two columns named ${twice}. Remove or rename one.`);

  const { data, errors } = records(text, separator);
  const badlyQuoted = new Set(errors.map((error) => error.row));
  const table: CsvTable = { columns, separator, rows: [], problems: [] };
  const lastRequired = Math.max(...required.map((name) => header.columns.indexOf(name)));
  data.forEach((record, at) => {
    const repeatsHeader = header.columns.every((name, column) => isNamed(record[column] ?? '', name));
    if (at <= index || repeatsHeader || record.every((cell) => cell.trim() === '')) return;
    const fault = badlyQuoted.has(at)
      ? 'has a quote that is not closed, which may have swallowed later rows'
      : widthFault(record, header.columns.length, lastRequired);
    if (fault) table.problems.push({ path, message: `Row ${at + 1} ${fault}. Mend or remove it.` });
    else table.rows.push({ number: at + 1, cells: cellsOf(record, header.columns) });
  });
  return table;
}

function isNamed(cell: string, name: string): boolean {
  return cell.length < 2 * name.length + 10 && columnName(cell) === name;
}

/** Spreadsheets add and drop empty cells at a row's end. */
function widthFault(record: string[], width: number, lastRequired: number): string | undefined {
  const fits = record.length > lastRequired && record.slice(width).every((cell) => cell.trim() === '');
  return fits ? undefined : `has ${plural(record.length, 'cell')} where the header has ${width}`;
}

function cellsOf(record: string[], columns: string[]): CsvRow['cells'] {
  return Object.fromEntries(columns.flatMap((name, at) => (name ? [[name, (record[at] ?? '').trim()]] : [])));
}

export async function readCsv(path: string, required: string[]): Promise<CsvTable> {
  return parseCsv(await readTextFile(path), path, required);
}

/**
 * Reads `1000.5`, `$1,000.50`, `1.000,50 €` and `1E+3`. An empty cell is undefined.
 * Throws for anything else, and where the separator leaves it open, as with `1.000` between semicolons.
 */
export function csvNumber(cell: string | undefined, separator = ','): number | undefined {
  const text = (cell ?? '').replace(/^="(.*)"$/, '$1').replace(/US\$|USD|[$€£\s'’]/gi, '');
  if (text === '') return undefined;
  const plain = text.replace('−', '-');
  if (separator !== ',' && /^[+-]?[1-9]\d{0,2}[.,]\d{3}$/.test(plain)) {
    throw badInput('csv-number', `"${cell}" may be thousands or a fraction. Save it with no thousands separator.`);
  }
  const spellings: [RegExp, string][] = [
    [/^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i, plain],
    [/^[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$/, plain.replaceAll(',', '')],
    [/^[+-]?(\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?(e[+-]?\d+)?$/i, plain.replaceAll('.', '').replace(',', '.')],
  ];
  const value = Number(spellings.find(([pattern]) => pattern.test(plain))?.[1]);
  if (!Number.isFinite(value)) throw badInput('csv-number', `"${cell}" is not a number. Write it like 1000.50.`);
  return value;
}

/** Reads Python's and spreadsheets' words for true and false. An empty cell is undefined; anything else throws. */
export function csvBoolean(cell: string | undefined): boolean | undefined {
  const word = (cell ?? '').trim().toLowerCase();
  if (word === '') return undefined;
  if (/^(true|t|yes|y|1([.,]0+)?|wahr|vrai|verdadero|vero)$/.test(word)) return true;
  if (/^(false|f|no|n|0([.,]0+)?|falsch|faux|falso)$/.test(word)) return false;
  throw badInput('csv-boolean', `"${cell}" is neither true nor false. Write True or False.`);
}

/** Text that a spreadsheet would run as a formula gets a leading apostrophe. The BOM tells Excel that it is UTF-8. */
export function writeCsv(rows: CsvCell[][], { bom = false } = {}): string {
  const text = Papa.unparse(rows, { escapeFormulae: /^(\s*[=+\-@]|[\t\r])/, newline: '\r\n' });
  return `${bom ? '\ufeff' : ''}${text}\r\n`;
}
