import { dirname, join } from 'node:path';
import * as vscode from 'vscode';
import type { TaskInfo } from '../../model/task.ts';
import { validationPath } from '../../validate/results.ts';
import { reviewFolderOf } from '../../validate/review-folder.ts';
import type { Services } from '../services/services.ts';
import { isInside } from '../../host/path-within.ts';

const QUIET_MS = 500;
const MOST_PATHS = 100;
const EVERY_TASK = '';

/** Tells which tasks' files, reviews or validations have changed on disk. With no list, it may be any. */
export async function watchTasks(services: Services, onChange: (tasks?: TaskInfo[]) => Promise<void>): Promise<void> {
  const store = await services.store();
  const touched = new Set<string>();
  let timer: NodeJS.Timeout | undefined;
  let added: vscode.Disposable[] = [];
  const warn = (error: unknown): void => services.log.warn(String(error));

  const tell = async (paths: string[]): Promise<void> => {
    if (paths.includes(EVERY_TASK) || paths.length > MOST_PATHS) return onChange();
    const { tasks } = await services.tasks.list();
    const places = tasks.map((task) => ({ task, own: [task.path, reviewFolderOf(task), validationPath(store, task)] }));
    const around = paths.flatMap((path) => {
      const owners = places.flatMap(({ task, own }) => (own.some((place) => isInside(place, path)) ? task : []));
      // A file outside every task may be a snapshot that lies beside some.
      return owners.length > 0 ? owners : tasks.filter((task) => isInside(dirname(task.path), path));
    });
    if (around.length > 0) await onChange([...new Set(around)]);
  };
  const touch = (path: string): void => {
    if (/[\\/](\.git|node_modules)([\\/]|$)|\.partial$/.test(path)) return;
    touched.add(path);
    timer ??= setTimeout(() => {
      const paths = [...touched];
      touched.clear();
      timer = undefined;
      tell(paths).catch(warn);
    }, QUIET_MS);
  };
  const watch = (folder?: string): vscode.Disposable => {
    const pattern = folder ? new vscode.RelativePattern(vscode.Uri.file(folder), '**') : '**';
    const watcher = vscode.workspace.createFileSystemWatcher(pattern);
    const events = [watcher.onDidCreate, watcher.onDidChange, watcher.onDidDelete];
    return vscode.Disposable.from(watcher, ...events.map((event) => event(({ fsPath }) => touch(fsPath))));
  };
  const watchAdded = async (): Promise<void> => {
    const folders = await addedFolders(services);
    vscode.Disposable.from(...added).dispose();
    added = folders.map((folder) => watch(folder));
  };

  services.own(
    watch(),
    watch(join(store.folder, 'validations')),
    services.tasks.onDidChange(() => {
      touch(EVERY_TASK);
      watchAdded().catch(warn);
    }),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration('taskReplay.reviewRule')) touch(EVERY_TASK);
    }),
    vscode.workspace.onDidSaveTextDocument(({ uri }) => touch(uri.fsPath)),
    { dispose: () => clearTimeout(timer) },
    { dispose: () => void vscode.Disposable.from(...added).dispose() },
  );
  await watchAdded();
}

/** Those outside the workspace, and the reviews that lie beside them. */
async function addedFolders(services: Services): Promise<string[]> {
  const sources = (await services.tasks.sources()).filter(({ origin }) => origin === 'setting');
  const folders = sources.flatMap(({ path, tasks }) => [
    path,
    ...tasks.map((task) => dirname(reviewFolderOf(task))).filter((reviews) => !isInside(path, reviews)),
  ]);
  return [...new Set(folders)];
}
