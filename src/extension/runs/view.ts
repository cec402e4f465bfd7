import pLimit from 'p-limit';
import * as vscode from 'vscode';
import * as z from 'zod';
import { messageOf } from '../../model/errors.ts';
import { reportProtocol, type FromReportView, type Report } from '../../model/report.ts';
import { isCutoff } from '../../runs/report.ts';
import { changeStamp } from '../../runs/status.ts';
import { picked } from '../services/dialogs.ts';
import type { Services } from '../services/services.ts';
import { WebviewHost } from '../webviews/host.ts';
import { exportResults, reportFor, type ReportRequest } from './export.ts';

const FOLLOW_MS = 1000;
const CUTOFF = 'report.cutoff';

/** The key is the list of sources, as JSON. The report follows its runs, whichever process drives them. */
export async function attach(services: Services, panel: vscode.WebviewPanel, key: string): Promise<void> {
  const { workspaceState } = services.extension;
  const request: ReportRequest = {
    sources: z.array(z.string()).parse(JSON.parse(key)),
    cutoff: workspaceState.get(CUTOFF + key),
  };
  const [store, serial] = [await services.store(), pLimit(1)];
  let report: Report | undefined;
  let [seen, looking] = ['', false];

  const refresh = (): Promise<void> =>
    serial(async () => {
      try {
        report = await reportFor(services, request);
        panel.title = `Report: ${report.title}`.slice(0, 60);
        host.post({ type: 'report', report });
      } catch (error) {
        host.post({ type: 'problem', message: messageOf(error) });
      }
    });

  async function follow(): Promise<void> {
    if (looking || !panel.visible || !report?.runs.length) return;
    looking = true;
    const stamp = await changeStamp(store, report.runs).catch(() => seen);
    if (stamp !== seen) await refresh();
    [seen, looking] = [stamp, false];
  }

  async function askCutoff(): Promise<void> {
    const prompt = "The last month or day of the model's training data. Leave it empty for no split.";
    const validateInput = (text: string): string | undefined =>
      !text || isCutoff(text) ? undefined : 'Write it like 2024-04 or 2024-04-30.';
    request.cutoff =
      picked(
        await vscode.window.showInputBox({ prompt, value: request.cutoff, validateInput, ignoreFocusOut: true }),
      ) || undefined;
    await workspaceState.update(CUTOFF + key, request.cutoff);
    await refresh();
  }

  function onMessage(message: FromReportView): unknown {
    const { executeCommand } = vscode.commands;
    if (message.type === 'open') return executeCommand('taskReplay.openReplay', message.attempt);
    if (message.type === 'stop' || message.type === 'resume')
      return executeCommand(`taskReplay.${message.type}Run`, message.run);
    if (message.type === 'compare')
      return executeCommand('taskReplay.compareRuns', request.sources.length === 1 ? request.sources[0] : undefined);
    return message.type === 'save' ? exportResults(services, request) : askCutoff();
  }

  const host = new WebviewHost(services, panel, {
    name: 'report',
    title: 'Report',
    key,
    protocol: reportProtocol,
    onReady: refresh,
    onMessage,
  });
  const timer = setInterval(() => void follow(), FOLLOW_MS);
  panel.onDidDispose(() => clearInterval(timer));
}
