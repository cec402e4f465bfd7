import { readdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { csvNumber, findCsvHeader, readCsv, scanCsv, type CsvRow } from '../../host/csv.ts';
import { readTextPieces } from '../../host/text-file.ts';
import { badInput, messageOf } from '../../model/errors.ts';
import type { TaskInfo } from '../../model/task.ts';
import { rememberLast } from '../shared/last-read.ts';
import type { TaskListing } from '../task-format.ts';
import { idFault, isIssueFolder, issueFolderInfo, REPOSITORY, SWE_LANCER } from './issue-folder.ts';
import { outlineOf } from './task-row.ts';

const COLUMNS = ['question_id', 'variant'];
const KINDS = new Map<string | undefined, TaskInfo['kind']>([
  ['ic_swe', 'fix'],
  ['swe_manager', 'choice'],
]);

/** Of two rows with one id, the first counts. */
const rowsById = rememberLast(
  async (path) => new Map((await readCsv(path, COLUMNS)).rows.toReversed().map((row) => [row.cells.question_id, row])),
);

/** A table of results may name the same two columns, but has no text of the issues. */
export function isTaskTable(start: string): boolean {
  const columns = /question/i.test(start) ? findCsvHeader(start, COLUMNS)?.columns : undefined;
  return ['prompt', 'description', 'manager_data'].some((name) => columns?.includes(name));
}

export async function listTaskTable(path: string): Promise<TaskListing> {
  const { rows, separator, problems } = scanCsv(await readTextPieces(path), path, COLUMNS);
  const tasks = new Map<string, TaskInfo>();
  for (const row of rows) {
    const id = row.cells.question_id ?? '';
    try {
      if (tasks.has(id)) throw badInput('bad-row', 'An earlier row has the same id. Remove one.');
      // A part of a string keeps the whole of it in memory, and a copy does not.
      const info = structuredClone(infoOf(path, row, separator));
      tasks.set(info.id, info);
    } catch (error) {
      problems.push({ path, message: `Row ${row.number}${id && ` (${id.slice(0, 40)})`}: ${messageOf(error)}` });
    }
  }
  return { tasks: await Promise.all([...tasks.values()].map(withLocalFolder)), problems };
}

function infoOf(path: string, { cells }: CsvRow, separator: string): TaskInfo {
  const { question_id: id, variant = '', set } = cells;
  if (!id) throw badInput('bad-row', 'It has no question_id. Fill it in, or remove the row.');
  const kind = KINDS.get(variant.toLowerCase());
  if (!kind) throw badInput('bad-row', `Its variant is "${variant.slice(0, 40)}". Write ic_swe or swe_manager.`);
  return {
    id,
    ...outlineOf(cells, kind),
    kind,
    price: csvNumber(cells.price, separator),
    format: SWE_LANCER,
    path,
    tags: set ? [set.toLowerCase()] : undefined,
    repository: REPOSITORY,
    unsupported: idFault(id),
  };
}

/** A fix task whose folder lies beside the table is that folder's task, so that it lists once and its edits count. */
async function withLocalFolder(info: TaskInfo): Promise<TaskInfo> {
  if (info.kind !== 'fix' || info.unsupported) return info;
  const folder = join(dirname(info.path), 'issues', info.id);
  const entries = await readdir(folder).catch(() => []);
  const local = isIssueFolder(entries) ? await issueFolderInfo(folder, entries).catch(() => undefined) : undefined;
  return local ? { ...local, price: info.price ?? local.price, tags: info.tags } : info;
}

export async function rowOf({ path, id }: TaskInfo): Promise<CsvRow['cells']> {
  const row = (await rowsById(path)).get(id);
  if (!row) throw badInput('no-such-task', `${path} has no row for ${id}. List its tasks again.`);
  return row.cells;
}
