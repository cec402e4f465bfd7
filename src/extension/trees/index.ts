import { stat } from 'node:fs/promises';
import * as vscode from 'vscode';
import type { Problem } from '../../model/errors.ts';
import { NO_FILTER } from '../../model/task-filter.ts';
import { plainText, picked, pickPaths } from '../services/dialogs.ts';
import type { Services } from '../services/services.ts';
import type { TaskSource } from '../services/task-catalogue.ts';
import { AttemptsTree } from './attempts-tree.ts';
import { searchTasks } from './task-filters.ts';
import { TasksTree } from './tasks-tree.ts';

export function register(services: Services): void {
  const { tasks } = services;
  const tree = new TasksTree(services);
  new AttemptsTree(services);
  const reveal = (): Thenable<unknown> => vscode.commands.executeCommand('taskReplay.tasks.focus');

  services.command('addTasks', async (uri?: vscode.Uri) => {
    const sources = [
      {
        label: '$(folder) A folder...',
        description: 'your own tasks, or SWE-Lancer, Harbor or AgentSWE',
        is: 'folder',
      },
      { label: '$(file) A file...', description: 'SWE-bench rows, or a table of SWE-Lancer tasks', is: 'file' },
      { label: '$(beaker) The examples', is: undefined },
    ] as const;
    const title = 'Add Tasks';
    const { is } =
      uri instanceof vscode.Uri ? sources[0] : picked(await vscode.window.showQuickPick(sources, { title }));
    const uris =
      uri instanceof vscode.Uri ? [uri] : is && (await pickPaths({ title, openLabel: 'Add', canSelectMany: true }, is));
    await (uris ? tasks.add(uris.map(({ fsPath }) => fsPath)) : tasks.showExamples());
    await reveal();
  });
  services.command('removeTaskFolder', (source?: TaskSource) => source && tasks.remove(source));
  services.command('showExamples', () => tasks.showExamples().then(reveal));
  services.command('searchTasks', () => reveal().then(() => searchTasks(tree)));

  services.command('clearTaskFilter', () => void (tree.filter = NO_FILTER));
  services.command('showProblem', showProblem);
  services.command('refresh', () => {
    tasks.refresh();
    services.attempts.touch();
  });
  services.command('openWalkthrough', async () => {
    const id = `${services.extension.extension.id}#start`;
    // The editor reads extensions' walkthroughs only after the first call, which may therefore show its own.
    await vscode.commands.executeCommand('workbench.action.openWalkthrough', id);
    await vscode.commands.executeCommand('workbench.action.openWalkthrough', id);
  });

  const watcher = vscode.workspace.createFileSystemWatcher('**/{task.json,task.toml,issue_data.json,issue.md}');
  let timer: NodeJS.Timeout | undefined;
  const refreshSoon = (): void => {
    clearTimeout(timer);
    timer = setTimeout(() => tasks.refresh(), 300);
  };
  services.own(
    watcher,
    watcher.onDidCreate(refreshSoon),
    watcher.onDidChange(refreshSoon),
    watcher.onDidDelete(refreshSoon),
    // A watcher hears of a folder that goes, but not of the files in it.
    vscode.workspace.onDidDeleteFiles(refreshSoon),
    vscode.workspace.onDidRenameFiles(refreshSoon),
    vscode.workspace.onDidChangeWorkspaceFolders(refreshSoon),
    vscode.workspace.onDidGrantWorkspaceTrust(refreshSoon),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration('taskReplay.taskFolders')) refreshSoon();
      if (change.affectsConfiguration('taskReplay.store')) void offerReload();
    }),
  );
}

async function showProblem({ path, message }: Problem): Promise<void> {
  void vscode.window.showWarningMessage(plainText(message));
  const found = await stat(path).catch(() => undefined);
  if (found?.isFile()) await vscode.commands.executeCommand('vscode.open', vscode.Uri.file(path));
}

async function offerReload(): Promise<void> {
  const chosen = await vscode.window.showInformationMessage('Reload the window to use the other store.', 'Reload');
  if (chosen) await vscode.commands.executeCommand('workbench.action.reloadWindow');
}
