import { homedir } from 'node:os';
import * as vscode from 'vscode';
import { writeFileAtomically } from '../../host/durable-file.ts';
import type { Report } from '../../model/report.ts';
import { plural } from '../../model/wording.ts';
import { renderReport, type ReportFormat } from '../../runs/report-files.ts';
import { buildReport } from '../../runs/report.ts';
import { exportSubmission } from '../../runs/submission.ts';
import { plainText, withoutIcons, picked } from '../services/dialogs.ts';
import type { Services } from '../services/services.ts';
import { reviewRule } from '../validate/standings.ts';

export interface ReportRequest {
  sources: string[];
  cutoff?: string;
}

const CHOICES: { label: string; description: string; format: ReportFormat | 'swe-bench' | 'swe-lancer' }[] = [
  { label: 'One HTML file', description: 'report.html', format: 'html' },
  { label: 'Markdown', description: 'report.md', format: 'markdown' },
  { label: 'JSON', description: 'report.json', format: 'json' },
  { label: 'CSV of scores', description: 'scores.csv', format: 'csv' },
  { label: 'CSV of attempts', description: 'attempts.csv', format: 'attempts-csv' },
  { label: 'SWE-bench predictions', description: 'predictions.jsonl', format: 'swe-bench' },
  { label: 'SWE-Lancer leaderboard submission', description: 'a folder', format: 'swe-lancer' },
];

/** The Tasks view gives imported results their prices. */
export async function reportFor(services: Services, { sources, cutoff }: ReportRequest): Promise<Report> {
  const { tasks } = await services.tasks.list();
  return buildReport(await services.store(), sources, { cutoff, tasks, reviewRule: reviewRule() });
}

export async function exportResults(services: Services, request: ReportRequest): Promise<void> {
  const { format, description } = picked(await vscode.window.showQuickPick(CHOICES, { placeHolder: 'Export as' }));
  const report = await reportFor(services, request);
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri ?? vscode.Uri.file(homedir());
  const askFile = async (): Promise<string> =>
    picked(await vscode.window.showSaveDialog({ defaultUri: vscode.Uri.joinPath(folder, description) })).fsPath;
  if (format !== 'swe-bench' && format !== 'swe-lancer') {
    const path = await askFile();
    await writeFileAtomically(path, await renderReport(report, format));
    return void vscode.window.showInformationMessage(plainText(`Wrote ${path}.`));
  }
  const items = report.entries.map((entry) => ({ label: withoutIcons(entry.label), entry }));
  const { entry } = picked(
    items.length > 1 ? await vscode.window.showQuickPick(items, { placeHolder: 'Pick the entry to submit' }) : items[0],
  );
  const name =
    picked(
      await vscode.window.showInputBox({
        prompt: 'The name to submit under',
        value: entry.label,
        ignoreFocusOut: true,
      }),
    ) || undefined;
  const inFolder = {
    defaultUri: folder,
    canSelectFiles: false,
    canSelectFolders: true,
    openLabel: 'Write Submission Here',
  };
  const out =
    format === 'swe-bench' ? await askFile() : picked((await vscode.window.showOpenDialog(inFolder))?.[0]).fsPath;
  const { path, tasks, masked, leftOut } = await exportSubmission(await services.store(), entry.source, {
    format,
    out,
    name,
  });
  for (const { task, reason } of leftOut) services.log.warn(`Left out ${task}: ${reason}`);
  const secrets = masked ? `, with ${plural(masked, 'secret')} masked` : '';
  const rest = leftOut.length > 0 ? ` The log says why it leaves out ${plural(leftOut.length, 'task')}.` : '';
  void vscode.window.showInformationMessage(plainText(`Wrote ${plural(tasks, 'task')} to ${path}${secrets}.${rest}`));
}
