import { readTextFile } from '../../host/text-file.ts';
import { badInput, messageOf, type Problem } from '../../model/errors.ts';
import { fields, isFields, parseJson, type Fields } from '../../model/loose-json.ts';
import { readJsonLines } from '../trajectories/lines.ts';

/** `place` is where a person finds it: `Line 3`, `Row 3`. */
export interface PlacedRow {
  place: string;
  row: Fields;
}

export function isParquet(start: string): boolean {
  return start.startsWith('PAR1');
}

/** A JSONL file starts with a whole object on one line, or has one further down if that line is spoilt. */
function isJsonLines(start: string): boolean {
  return /^\s*\{[^\n]*"/.test(start) || (!/^\s*[[{]\s*(\n|\{)/.test(start) && /^\{"/m.test(start));
}

/** The records of a JSON, JSONL or Parquet file. Only Parquet can save time by reading just `columns`. */
export async function* rowsIn(
  path: string,
  start: string,
  problems: Problem[],
  columns?: string[],
): AsyncGenerator<PlacedRow> {
  if (isParquet(start)) yield* (await import('./parquet.ts')).parquetRows(path, columns);
  else if (isJsonLines(start)) {
    for await (const lines of readJsonLines(path, { problem: (_, message) => problems.push({ path, message }) })) {
      for (const { number, value } of lines) if (value !== undefined) yield* rowsOfValue(value, `Line ${number}`);
    }
  } else yield* rowsOfValue(parseDocument(await readTextFile(path), path), 'Row 1');
}

function parseDocument(text: string, path: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    // Rows that were indented one by one, as jq prints them.
    const joined = parseJson(`[${text.replace(/^\}\s*^\{/gm, '},{')}]`);
    if (joined !== undefined) return joined;
    throw badInput('bad-json', `${path} is not valid JSON (${messageOf(error)}). If it was cut short, copy it again.`);
  }
}

/** One record, an array of them, or an object of them by id. */
function rowsOfValue(value: unknown, place: string): PlacedRow[] {
  if (Array.isArray(value)) return value.map((row, at) => ({ place: `Row ${at + 1}`, row: fields(row) }));
  const entries = Object.entries(fields(value));
  const byId = !('instance_id' in fields(value)) && entries.length > 0 && entries.every(([, row]) => isFields(row));
  if (!byId) return [{ place, row: fields(value) }];
  return entries.map(([id, row], at) => ({ place: `Row ${at + 1}`, row: { instance_id: id, ...fields(row) } }));
}
