import { stat } from 'node:fs/promises';
import { unreadable } from '../../host/text-file.ts';
import { badInput, messageOf, type Problem } from '../../model/errors.ts';
import type { TaskInfo } from '../../model/task.ts';
import { startOf } from '../shared/file-start.ts';
import { rememberLast } from '../shared/last-read.ts';
import type { TaskFormat, TaskListing } from '../task-format.ts';
import { identifier, type Fields } from '../../model/loose-json.ts';
import { isParquet, rowsIn } from './row-files.ts';
import { infoOf, LISTED_COLUMNS, looksLikeRow, SWE_BENCH } from './row.ts';
import { isTaskFolder, listedPartOf, rowOfFolder } from './task-folder.ts';

const NAMED_PROBLEMS = 20;
const FOREIGN_AFTER_ROWS = 20;
const KEEP_ROWS_BELOW_BYTES = 512 * 2 ** 20;

export const sweBenchFormat: TaskFormat = {
  name: SWE_BENCH,

  async list(candidate) {
    const { path, entries } = candidate;
    try {
      if (!entries) return await listFile(path, await startOf(candidate));
      return isTaskFolder(entries) ? { tasks: [infoOf(await listedPartOf(path), path)], problems: [] } : undefined;
    } catch (error) {
      return { tasks: [], problems: [{ path, message: messageOf(error) }] };
    }
  },

  async load(info) {
    const status = await stat(info.path).catch((error: unknown) => {
      throw unreadable(info.path, error);
    });
    const { sweBenchTask } = await import('./task.ts');
    if (status.isDirectory()) return sweBenchTask(info, await rowOfFolder(info.path), info.path);
    const row = await (await finderFor(info.path))(info.id);
    if (!row) throw badInput('no-such-task', `${info.path} has no row for ${info.id}. List its tasks again.`);
    return sweBenchTask(info, row);
  },
};

async function listFile(path: string, start: string): Promise<TaskListing | undefined> {
  // Logs of agents hold rows too, further in.
  const likely =
    /"(base_commit|FAIL_TO_PASS|problem_statement)"\s*:/.test(start) && !/"(trajectory|history)"\s*:/.test(start);
  if (!likely && !isParquet(start)) return undefined;
  const tasks = new Map<string, TaskInfo>();
  const problems: Problem[] = [];
  let [recognised, seen] = [false, 0];
  for await (const { place, row } of rowsIn(path, start, problems, [...LISTED_COLUMNS, 'base_commit'])) {
    recognised ||= looksLikeRow(row);
    if (!recognised && ++seen > FOREIGN_AFTER_ROWS) return undefined;
    try {
      const info = infoOf(row, path);
      if (tasks.has(info.id)) throw badInput('bad-row', `An earlier row has the id ${info.id}. Remove one.`);
      tasks.set(info.id, info);
    } catch (error) {
      problems.push({ path, message: `${place}: ${messageOf(error)}` });
    }
  }
  const unnamed = problems.splice(NAMED_PROBLEMS + 1).length;
  if (unnamed > 0) problems.push({ path, message: `${unnamed} more rows cannot be read.` });
  const allSpoilt = seen === 0 && problems.length > 0;
  return recognised || allSpoilt ? { tasks: [...tasks.values()], problems } : undefined;
}

/** One task is found by a scan that keeps nothing. A second means that a run is loading them all, so the rows are kept. */
const finderFor = rememberLast(async (path) => {
  const fits = (await stat(path)).size < KEEP_ROWS_BELOW_BYTES;
  let all: Promise<Map<string, Fields>> | undefined;
  let asked = 0;
  return async (id: string) => (await (fits && asked++ > 0 ? (all ??= rowsById(path)) : rowsById(path, id))).get(id);
});

async function rowsById(path: string, only?: string): Promise<Map<string, Fields>> {
  const rows = new Map<string, Fields>();
  for await (const { row } of rowsIn(path, await startOf({ path }), [])) {
    const id = identifier(row.instance_id)?.trim() ?? '';
    if (id === only) return new Map([[id, row]]);
    if (only === undefined && !rows.has(id)) rows.set(id, row);
  }
  return rows;
}
