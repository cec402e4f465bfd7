import Papa from 'papaparse';
import { badInput, type Problem } from '../model/errors.ts';
import { plural } from '../model/wording.ts';
import { readTextPieces } from './text-file.ts';

export interface CsvRow {
  /** As a spreadsheet numbers it, from 1. */
  number: number;
  /** By column name, in lower case with underscores. */
  cells: Record<string, string | undefined>;
}

export interface CsvTable<Rows = CsvRow[]> {
  columns: string[];
  separator: string;
  rows: Rows;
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

interface CsvRecord {
  cells: string[];
  isBadlyQuoted: boolean;
}

/** A record may run on into the next piece of the text. */
function* records(pieces: Iterable<string>, delimiter: string): Generator<CsvRecord> {
  let rest = '';
  function* parse(piece: string, isLast: boolean): Generator<CsvRecord> {
    // The LF of a CRLF may be in the next piece.
    const held = !isLast && (rest + piece).endsWith('\r') ? '\r' : '';
    const text = (rest + piece).slice(0, held ? -1 : undefined).replace(/\r\n?/g, '\n');
    const parsed = new Papa.Parser({ delimiter, newline: '\n' }).parse(text, 0, !isLast) as Papa.ParseResult<string[]>;
    rest = text.slice(parsed.meta.cursor) + held;
    const faulty = new Set(parsed.errors.map(({ row }) => row));
    for (const [at, cells] of parsed.data.entries()) yield { cells, isBadlyQuoted: faulty.has(at) };
  }
  for (const piece of pieces) yield* parse(piece, false);
  yield* parse('', true);
}

/** Finds the row that names every required column, below any title rows. The start of a file is enough. */
export function findCsvHeader(
  text: string,
  required: string[],
): { columns: string[]; separator: string; index: number } | undefined {
  for (const separator of SEPARATORS) {
    const top = [...records([text.slice(0, HEADER_WITHIN_CHARACTERS)], separator)].slice(0, HEADER_WITHIN_ROWS);
    const names = top.map(({ cells }) => cells.map(columnName));
    const index = names.findIndex((columns) => required.every((name) => columns.includes(name)));
    const columns = names[index];
    if (columns) return { columns, separator, index };
  }
  return undefined;
}

/**
 * Reads a table however a spreadsheet saved it. `path` is for messages. Line ends in cells become LF. Each row is read
 * as it is asked for, and `problems` grows meanwhile. The first piece of the text must hold the header.
 */
export function scanCsv(pieces: Iterable<string>, path: string, required: string[]): CsvTable<Iterable<CsvRow>> {
  const [start = ''] = pieces;
  const header = findCsvHeader(start, required);
  if (!header) {
    throw badInput('csv-header', `${path} has no header row with ${required.join(', ')}. Add one, or check the file.`);
  }
  const { separator, index } = header;
  const columns = header.columns.filter(Boolean);
  const twice = columns.find((name, at) => columns.indexOf(name) !== at);
  if (twice) throw badInput('csv-header', `${path} has two columns named ${twice}. Remove or rename one.`);

  const [problems, names] = [[] as Problem[], header.columns];
  const lastRequired = Math.max(...required.map((name) => names.indexOf(name)));
  function* rows(): Generator<CsvRow> {
    let number = 0;
    for (const { cells: record, isBadlyQuoted } of records(pieces, separator)) {
      const repeatsHeader = names.every((name, column) => isNamed(record[column] ?? '', name));
      if (number++ <= index || repeatsHeader || record.every((cell) => cell.trim() === '')) continue;
      const fault = isBadlyQuoted
        ? 'has a quote that is not closed, which may have swallowed later rows'
        : widthFault(record, names.length, lastRequired);
      if (fault) problems.push({ path, message: `Row ${number} ${fault}. Mend or remove it.` });
      else yield { number, cells: cellsOf(record, names) };
    }
  }
  return { columns, separator, rows: rows(), problems };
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
  const table = scanCsv(await readTextPieces(path), path, required);
  return { ...table, rows: [...table.rows] };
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
