import { badInput } from '../../model/errors.ts';
import type { TaskInfo } from '../../model/task.ts';
import { parsePythonLiteral } from '../python-literal.ts';
import { identifier, isoTime, parseJson, string, type Fields } from '../../model/loose-json.ts';
import { parserOfRepository, PARSERS } from './parsers/registry.ts';
import { recipeOf } from './recipes.ts';

export const SWE_BENCH = 'swe-bench';
const TITLE_LENGTH = 200;

/** All that a list needs. Parquet reads no others for it. */
export const LISTED_COLUMNS = [
  'instance_id',
  'repo',
  'problem_statement',
  'created_at',
  'version',
  'difficulty',
  'log_parser',
];

export function looksLikeRow(record: Fields): boolean {
  return (
    'instance_id' in record && 'problem_statement' in record && ('base_commit' in record || 'FAIL_TO_PASS' in record)
  );
}

/** An id is `owner__name-123`. */
export function repositoryOfId(id: string): string | undefined {
  return /^(.+?)__(.+)-\d+$/.exec(id)?.slice(1).join('/');
}

export function infoOf(row: Fields, path: string): TaskInfo {
  const id = identifier(row.instance_id)?.trim();
  if (!id) throw badInput('bad-row', 'It has no instance_id. Add one, or remove it.');
  const statement = string(row.problem_statement)?.trimStart();
  if (!statement) throw badInput('bad-row', `${id} has no problem_statement. Add one, or remove it.`);
  const [title = ''] = statement.slice(0, TITLE_LENGTH).split(/[\r\n]/, 1);
  const repository = string(row.repo) ?? repositoryOfId(id);
  const difficulty = string(row.difficulty);
  return {
    id,
    // A copy, since a slice would keep the whole statement in memory.
    title: Buffer.from(title.trim()).toString(),
    kind: 'fix',
    format: SWE_BENCH,
    path,
    repository,
    date: row.created_at instanceof Date ? isoTime(row.created_at.getTime()) : isoTime(row.created_at),
    tags: difficulty ? [difficulty] : undefined,
    unsupported: whyUnsupported(row, repository),
  };
}

function whyUnsupported(row: Fields, repository: string | undefined): string | undefined {
  const parser = string(row.log_parser);
  if (parser) return PARSERS.has(parser) ? undefined : `Its log_parser, ${parser}, is not one of SWE-bench 5's.`;
  if (recipeOf(repository, '') || (string(row.eval_script) && parserOfRepository(repository))) return undefined;
  return `How to test ${repository ?? 'it'} is not known. Use version 5 rows, which have an eval_script and a log_parser.`;
}

/** A list of tests is an array, or JSON or a Python literal in a string. */
export function testNames(row: Fields, column: 'FAIL_TO_PASS' | 'PASS_TO_PASS'): string[] {
  const value = row[column] ?? [];
  const names = typeof value === 'string' ? (parseJson(value.trim() || '[]') ?? pythonList(value)) : value;
  if (Array.isArray(names) && names.every((name) => typeof name === 'string')) return names;
  throw badInput(
    'bad-row',
    `The ${column} of ${identifier(row.instance_id)} is not a list of names. Write a JSON array.`,
  );
}

function pythonList(text: string): unknown {
  // NumPy prints its arrays with no commas, and Python would join those names into one.
  if (/['"]\s+['"]/.test(text) && !/['"],\s*['"]/.test(text)) return undefined;
  try {
    return parsePythonLiteral(text);
  } catch {
    return undefined;
  }
}
