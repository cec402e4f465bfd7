import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import * as vscode from 'vscode';
import { mediaCacheFolder } from '../../attempt/issue-media.ts';
import { authoredTask } from '../../author/authored-task.ts';
import { firstReport } from '../../author/preview.ts';
import { messageOf } from '../../model/errors.ts';
import { previewProtocol, type Preview } from '../../model/preview.ts';
import type { TaskInfo } from '../../model/task.ts';
import { downloadMedia, issueFor } from '../attempt/issue.ts';
import { agreeToLookAt } from '../attempt/look.ts';
import { confirm, plainText, picked } from '../services/dialogs.ts';
import { pickTask, type TaskArgument } from '../services/pick.ts';
import type { Services } from '../services/services.ts';
import { WebviewHost } from '../webviews/host.ts';
import { taskAround } from '../services/task-around.ts';

/** With no argument, the task of the file in the editor comes before a question. */
async function taskInHand(services: Services, argument: TaskArgument): Promise<TaskInfo> {
  await services.saveFirst();
  const uri = argument ? undefined : vscode.window.activeTextEditor?.document.uri;
  return (uri?.scheme === 'file' && (await taskAround(uri.fsPath))) || pickTask(services, argument);
}

export async function preview(services: Services, argument: TaskArgument): Promise<void> {
  const task = await services.tasks.load(await taskInHand(services, argument));
  const { id, title, price } = task.info;
  const panel = vscode.window.createWebviewPanel('taskReplay.preview', `Preview: ${id}`, vscode.ViewColumn.Active, {
    retainContextWhenHidden: true,
  });
  const closed = new AbortController();
  panel.onDidDispose(() => closed.abort());
  let userTool: Preview['userTool'] = task.userTool && { state: 'running', text: 'Running the user tool' };
  const draw = async (): Promise<void> =>
    host.post({
      title,
      price,
      proposals: task.proposals ?? [],
      issue: await issueFor(services, task, (path) => host.urlOf(path)),
      userTool,
    });
  const host: WebviewHost<Preview, 'download'> = new WebviewHost(services, panel, {
    name: 'preview',
    title: 'Preview as Attempter',
    protocol: previewProtocol,
    folders: [mediaCacheFolder(await services.store())],
    onReady: draw,
    onMessage: () => downloadMedia(services, task).finally(draw),
  });
  if (!userTool) return;
  const progress = (text: string): void => {
    if (userTool?.state !== 'running' || closed.signal.aborted) return;
    userTool = { state: 'running', text };
    void draw();
  };
  try {
    userTool = {
      state: 'done',
      text: (await firstReport(await services.context({ signal: closed.signal, progress }), task)) ?? '',
    };
  } catch (error) {
    userTool = { state: 'failed', text: messageOf(error) };
  }
  if (!closed.signal.aborted) await draw();
}

export async function recordHar(services: Services, argument: TaskArgument): Promise<void> {
  const { describeRecording, harPathOf, recordBackEnd } = await import('../../author/record-har.ts');
  const authored = await authoredTask(await taskInHand(services, argument));
  await agreeToLookAt(services, [authored.task.info]);
  const path = harPathOf(authored);
  const replace = existsSync(path);
  if (replace && !(await confirm('Replace the recording?', `${path} already exists.`, 'Replace'))) return;
  const recording = await services.withContext('Recording the back end', (context) =>
    recordBackEnd(context, authored, { replace }),
  );
  void vscode.window
    .showInformationMessage(plainText(describeRecording(recording)), 'Open')
    .then((chosen) => chosen && vscode.window.showTextDocument(vscode.Uri.file(path)));
}

export async function exportAs(services: Services, argument: TaskArgument): Promise<void> {
  const { exportTask } = await import('../../author/export/export-task.ts');
  const authored = await authoredTask(await taskInHand(services, argument));
  await agreeToLookAt(services, [authored.task.info]);
  const formats = [
    {
      label: 'Harbor',
      description: 'instruction.md, task.toml, environment, tests, solution',
      format: 'harbor' as const,
    },
    {
      label: 'SWE-Lancer',
      description: 'issues/ID with test.py and bug_reintroduce.patch',
      format: 'swe-lancer' as const,
    },
  ];
  const { format } = picked(await vscode.window.showQuickPick(formats, { placeHolder: 'The format' }));
  const defaultUri = vscode.Uri.file(dirname(authored.layout.folder));
  const options = { title: 'The folder to export into', canSelectFolders: true, canSelectFiles: false, defaultUri };
  const parent = picked((await vscode.window.showOpenDialog(options))?.[0]).fsPath;
  const { path, lost } = await services.withContext('Exporting the task', (context) =>
    exportTask(context, authored, format, parent),
  );
  const detail = `What the format cannot hold:\n\n${lost.map((line) => `• ${line}`).join('\n')}`;
  void vscode.window.showInformationMessage(plainText(`Exported to ${path}`), { modal: true, detail });
}
