import * as vscode from 'vscode';
import type { AttemptSummary } from '../../model/attempt.ts';
import { badInput } from '../../model/errors.ts';
import type { TaskInfo } from '../../model/task.ts';
import { dollars, shortTitle } from '../../model/wording.ts';
import { attemptDescription, attemptIcon, attemptTitle } from '../trees/attempt-labels.ts';
import { withoutIcons, picked } from './dialogs.ts';
import type { Services } from './services.ts';

/** A command's argument that names a task: an item of the Tasks tree, an id, or a file in the task's folder. */
export type TaskArgument = { task: TaskInfo } | { tasks: TaskInfo[] } | string | vscode.Uri | undefined;

/** A command's argument that names an attempt: an item of the Attempts tree, or an id. */
export type AttemptArgument = { attemptId: string } | string | undefined;

export type AttemptItem = vscode.QuickPickItem & { id: string };
type TaskItem = vscode.QuickPickItem & { task: TaskInfo };

/** A menu whose row has gone passes `undefined`, where the palette and a key pass nothing. */
export const lostItsRow = (given: unknown[]): boolean => given.length > 0 && given[0] === undefined;

/** The task that the argument names, or else one that the user picks. Dismissing the list cancels the command. */
export async function pickTask(services: Services, argument: TaskArgument, prompt = 'Pick a task'): Promise<TaskInfo> {
  const named = await tasksInArgument(services, argument);
  if (named?.length === 1 && named[0]) return named[0];
  const items = named?.map(taskItem) ?? taskItems(services);
  return picked(await vscode.window.showQuickPick(items, { placeHolder: prompt, matchOnDescription: true })).task;
}

/** For a command that takes several. The tree passes the clicked item, then the selection. */
export async function pickTasks(
  services: Services,
  argument: TaskArgument,
  selection?: TaskArgument[],
  prompt = 'Pick tasks',
): Promise<TaskInfo[]> {
  const given = Array.isArray(selection) && selection.length > 0 ? selection : [argument];
  const named = (await Promise.all(given.map((each) => tasksInArgument(services, each)))).flatMap(
    (tasks) => tasks ?? [],
  );
  if (named.length > 0) return [...new Set(named)];
  const options = { placeHolder: prompt, matchOnDescription: true, canPickMany: true } as const;
  const chosen = await vscode.window.showQuickPick(taskItems(services), options);
  return picked(chosen?.length ? chosen : undefined).map(({ task }) => task);
}

/** The id that the argument names, or else one that the user picks. The side panel's attempt comes first. */
export async function pickAttempt(
  services: Services,
  argument: AttemptArgument,
  prompt = 'Pick an attempt',
  suits: (attempt: AttemptSummary) => boolean = () => true,
): Promise<string> {
  const named = attemptIdOf(argument);
  if (named) return named;
  // Given a promise, the list opens at once with a progress bar, and Escape cancels.
  const items = attemptItems(services, suits);
  return picked(await vscode.window.showQuickPick(items, { placeHolder: prompt, matchOnDescription: true })).id;
}

export function attemptItem(attempt: AttemptSummary): AttemptItem {
  return {
    id: attempt.header.id,
    label: withoutIcons(attemptTitle(attempt.header)),
    description: withoutIcons(`${attemptDescription(attempt)} · ${attempt.header.id}`),
    iconPath: attemptIcon(attempt),
  };
}

async function attemptItems(services: Services, suits: (attempt: AttemptSummary) => boolean): Promise<AttemptItem[]> {
  const all = await services.attempts.list();
  const items = all.filter(suits).map(attemptItem);
  if (all.length === 0) throw badInput('no-attempts', 'There is no attempt yet. Start or import one first.');
  if (items.length === 0) throw badInput('no-attempts', 'This command applies to none of the stored attempts.');
  return items.sort((a, b) => Number(b.id === services.live.shown) - Number(a.id === services.live.shown));
}

export function attemptIdOf(argument: AttemptArgument): string | undefined {
  return typeof argument === 'string' ? argument : argument?.attemptId;
}

async function tasksInArgument(services: Services, argument: TaskArgument): Promise<TaskInfo[] | undefined> {
  if (argument instanceof vscode.Uri) return services.tasks.at(argument.fsPath);
  if (typeof argument === 'string') return [await services.tasks.find(argument)];
  if (argument && 'task' in argument) return [argument.task];
  return argument && 'tasks' in argument ? argument.tasks : undefined;
}

async function taskItems(services: Services): Promise<TaskItem[]> {
  const { tasks } = await services.tasks.list();
  if (tasks.length > 0) return tasks.map(taskItem);
  throw badInput('no-tasks', 'No tasks were found. Add a folder of tasks, or the examples, in the Tasks view.');
}

function taskItem(task: TaskInfo): TaskItem {
  const price = task.price === undefined ? [] : [dollars(task.price)];
  return {
    task,
    label: withoutIcons(shortTitle(task.title)),
    description: withoutIcons([...price, task.id].join(' · ')),
  };
}
