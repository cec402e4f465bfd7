import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as vscode from 'vscode';
import { recentCommits, type FixOrigin } from '../../author/fix-source.ts';
import { linkGraderTypes } from '../../author/grader-types.ts';
import { folderNameFor, newTask, type NewTask, type NewTaskRequest } from '../../author/new-task.ts';
import { languageOf } from '../../author/test-source.ts';
import { codeOf } from '../../model/errors.ts';
import { offerCommand, showError, withoutIcons } from '../services/dialogs.ts';
import { picked } from '../services/pick.ts';
import type { Services } from '../services/services.ts';
import { pickLanguage, show } from './open-test.ts';

const STAY = { title: 'New Task', ignoreFocusOut: true };

export async function newTaskByQuestions(services: Services): Promise<void> {
  services.requireTrust();
  const repository = await pickRepository();
  const { origin, subject } = await pickFix(repository);
  const slug = folderNameFor(subject);
  const value = join(vscode.workspace.workspaceFolders?.[0]?.uri.fsPath ?? repository, 'tasks', slug);
  const folder = picked(
    await vscode.window.showInputBox({
      ...STAY,
      prompt: "The task's folder. Its name is the task's id",
      value,
      valueSelection: [value.length - slug.length, value.length],
      validateInput: (path) => (existsSync(path) ? 'This already exists. Name a new folder.' : undefined),
    }),
  );
  const request: NewTaskRequest = { folder, repository, origin, language: await pickLanguage() };
  const make = (more = {}): Promise<NewTask> =>
    services.withContext('Making the task', (context) => newTask(context, { ...request, ...more }));
  const made = await make().catch(async (error: unknown) => {
    if (codeOf(error) !== 'no-start-command') throw error;
    const prompt = 'The command that serves the app on the port in PORT';
    return make({
      start: picked(await vscode.window.showInputBox({ ...STAY, prompt, placeHolder: 'node server.js' })),
    });
  });

  if (vscode.workspace.getWorkspaceFolder(vscode.Uri.file(made.folder))) services.tasks.refresh();
  else await services.tasks.add([made.folder]);
  if (languageOf(made.test) === 'typescript') await linkGraderTypes(made.folder);
  for (const path of [join(made.folder, 'issue.md'), made.test]) await show(vscode.Uri.file(path));
  if (made.started === false) {
    await show(vscode.Uri.file(join(made.folder, 'task.json')));
    return showError(services.log, made.warnings.at(-1));
  }
  const [next, command] =
    made.specs.length > 0 ? ['Suggest Assertions', 'suggestAssertions'] : ['Record Test', 'record'];
  const grader = made.specs.length > 0 ? [`Its grader is ${made.specs.join(', ')}.`] : [];
  const message = [`Made ${made.file.id}, and its app starts.`, ...grader, ...made.warnings].join(' ');
  offerCommand(message, next, command, vscode.Uri.file(made.folder));
}

async function browse(options: vscode.OpenDialogOptions): Promise<string> {
  return picked((await vscode.window.showOpenDialog(options))?.[0]).fsPath;
}

async function pickRepository(): Promise<string> {
  const open = (vscode.workspace.workspaceFolders ?? []).map(({ name, uri }) => ({
    label: withoutIcons(name),
    description: uri.fsPath,
    path: uri.fsPath,
  }));
  const other = { label: '$(folder-opened) Another folder...', description: '', path: undefined };
  const { path } =
    open.length > 0
      ? picked(
          await vscode.window.showQuickPick([...open, other], { ...STAY, placeHolder: "Pick the app's repository" }),
        )
      : other;
  return path ?? browse({ title: "The app's repository", canSelectFolders: true, canSelectFiles: false });
}

async function pickFix(repository: string): Promise<{ origin: FixOrigin; subject: string }> {
  const commits = (await recentCommits(repository)).map(({ hash, subject, date }) => ({
    label: `$(git-commit) ${withoutIcons(subject)}`,
    description: `${hash.slice(0, 8)} · ${date}`,
    hash,
    subject,
  }));
  const [uncommitted, bug, typed] = [
    '$(diff) The uncommitted changes',
    '$(bug) A patch that plants a bug...',
    '$(search) Another commit...',
  ].map((label) => ({ label }));
  const items: (vscode.QuickPickItem & { hash?: string; subject?: string })[] = [
    ...commits.slice(0, 1),
    ...[uncommitted, bug, typed].filter((item) => item !== undefined),
    ...commits.slice(1),
  ];
  const chosen = picked(
    await vscode.window.showQuickPick(items, {
      ...STAY,
      placeHolder: 'Pick the commit or change that fixes the bug',
      matchOnDescription: true,
    }),
  );
  const { subject = '' } = chosen;
  if (chosen === uncommitted) return { origin: { uncommitted: true }, subject };
  if (chosen === bug)
    return {
      origin: {
        bug: await browse({ title: 'The patch that plants the bug', defaultUri: vscode.Uri.file(repository) }),
      },
      subject,
    };
  return {
    origin: {
      fix:
        chosen.hash ?? picked(await vscode.window.showInputBox({ ...STAY, prompt: "The fix's hash, branch or tag" })),
    },
    subject,
  };
}
