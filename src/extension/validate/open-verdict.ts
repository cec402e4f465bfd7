import * as vscode from 'vscode';
import type { Services } from '../services/services.ts';

/** Opens an attempt's replay at its last grading, where the tests and their browser runs are. */
export async function openVerdict(services: Services, id: string): Promise<void> {
  const { outlines } = await (await services.store()).attempts.open(id);
  await vscode.commands.executeCommand('taskReplay.openReplay', id, outlines.findLast(({ verdict }) => verdict)?.index);
}
