import * as vscode from 'vscode';
import { examine, isHealthy } from '../../attempt/doctor.ts';
import { firstOf } from '../../grading/deadline.ts';
import { describeChecks } from '../../model/check.ts';
import { plural } from '../../model/wording.ts';
import { pickTask, type TaskArgument } from '../services/pick.ts';
import type { Services } from '../services/services.ts';
import { sandboxSettings } from '../services/settings.ts';

const REPORT = vscode.Uri.parse('task-replay-doctor:Doctor.txt');
const changed = new vscode.EventEmitter<vscode.Uri>();
let report: string | undefined;

/** For the task that the argument names, or for any task. */
export async function showChecks(services: Services, argument: TaskArgument): Promise<void> {
  services.requireTrust();
  const namesTask = typeof argument === 'string' || (argument !== undefined && 'task' in argument);
  const checks = await services.withProgress('Checking this machine', ({ signal }) =>
    firstOf(signal, [
      examine({
        openStore: () => services.store(),
        sandbox: sandboxSettings(),
        ...(namesTask && { loadTask: async () => services.tasks.load(await pickTask(services, argument)) }),
      }),
    ]),
  );
  if (report === undefined) {
    const provider = { onDidChange: changed.event, provideTextDocumentContent: () => report };
    services.own(vscode.workspace.registerTextDocumentContentProvider(REPORT.scheme, provider));
  }
  report = describeChecks(checks);
  changed.fire(REPORT);
  await vscode.window.showTextDocument(REPORT);
  if (!isHealthy(checks)) return;
  const count = await services.withContext('Looking for orphaned containers', ({ sandbox }) => sandbox.clearOrphans());
  report += `\n\n${count > 0 ? `Removed ${plural(count, 'container')}` : 'There are no containers'} that a dead process had left.`;
  changed.fire(REPORT);
}
