import { stat } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import type { TaskListing } from '../formats/task-format.ts';
import { DATA_FILE, resolveTasks } from '../formats/tasks.ts';
import { readTextFile } from '../host/text-file.ts';
import { badInput, messageOf } from '../model/errors.ts';
import type { TaskInfo } from '../model/task.ts';

const LIST_LIMIT_BYTES = 16 * 2 ** 20;

/** The tasks that arguments name, each once: folders, benchmark files, `PATH#ID`, and list files of those. */
export async function namedTasks(names: string[]): Promise<TaskListing> {
  const listings: TaskListing[] = [];
  for (const name of names) {
    const isList = !DATA_FILE.test(name) && (await stat(name).catch(() => undefined))?.isFile();
    listings.push(
      await resolveTasks(name).catch((error: unknown) => (isList ? readList(name) : Promise.reject(error))),
    );
  }
  const tasks = new Map(listings.flatMap((listing) => listing.tasks).map((task) => [`${task.path}#${task.id}`, task]));
  return { tasks: [...tasks.values()], problems: listings.flatMap(({ problems }) => problems) };
}

/** One `PATH` or `PATH#ID` a line, relative to the file. A `#` at the start of a line or after a space starts a comment. */
async function readList(path: string): Promise<TaskListing> {
  const lines = (await readTextFile(path, LIST_LIMIT_BYTES)).split(/\r\n?|\n/);
  const listed: TaskListing = { tasks: [], problems: [] };
  // A benchmark's file is read once, however many lines name it.
  const places = new Map<string, Promise<TaskListing>>();
  const at = (place: string): Promise<TaskListing> => {
    if (!places.has(place)) places.set(place, resolveTasks(place));
    return places.get(place)!;
  };
  for (const [index, whole] of lines.entries()) {
    const line = whole
      .split(/(?:^|\s)#(?:\s|$)|^\s*#/, 1)[0]
      ?.trim()
      .replace(/^"(.*)"$/, '$1');
    if (!line) continue;
    try {
      const { tasks, problems } = await tasksOfLine(line, dirname(path), at);
      listed.tasks = listed.tasks.concat(tasks);
      listed.problems.push(...problems);
    } catch (error) {
      throw badInput('bad-task-list', `${path}, line ${index + 1}: ${messageOf(error).slice(0, 1000)}`, error);
    }
  }
  if (listed.tasks.length > 0) return listed;
  throw badInput('bad-task-list', `${path} names no task. Write one PATH or PATH#ID a line.`);
}

async function tasksOfLine(
  line: string,
  folder: string,
  at: (place: string) => Promise<TaskListing>,
): Promise<TaskListing> {
  const placeOf = (text: string): string => resolve(folder, text.trim().replaceAll('\\', '/'));
  const cut = line.lastIndexOf('#');
  if (cut < 0 || (await stat(placeOf(line)).catch(() => undefined))) return at(placeOf(line));
  const [place, id] = [placeOf(line.slice(0, cut)), line.slice(cut + 1).trim()];
  const tasks = (await at(place)).tasks.filter((task) => task.id === id);
  return tasks.length > 0 ? { tasks, problems: [] } : resolveTasks(`${place}#${id}`);
}

/** Results are kept by task id, so a run cannot hold two tasks with one. */
export function assertDistinct(tasks: TaskInfo[]): void {
  const paths = new Map<string, string>();
  for (const { id, path } of tasks) {
    const other = paths.get(id);
    if (other) throw badInput('same-id', `The id "${id}" is used by both ${other} and ${path}. Name only one of them.`);
    paths.set(id, path);
  }
}
