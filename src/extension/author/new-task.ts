import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as vscode from 'vscode';
import { linkGraderTypes } from '../../author/grader-types.ts';
import { folderNameFor, newTask, type NewTask, type NewTaskRequest } from '../../author/new-task.ts';
import { languageOf } from '../../author/test-source.ts';
import { codeOf } from '../../model/errors.ts';
import { offerCommand, showError } from '../services/dialogs.ts';
import { picked } from '../services/pick.ts';
import type { Services } from '../services/services.ts';
import { pickLanguage, show } from './open-test.ts';
import { pickFix, pickRepository, STAY } from './pick-fix.ts';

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
