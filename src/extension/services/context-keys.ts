import * as vscode from 'vscode';

/** Sets `taskReplay.NAME` for the `when` clauses of the manifest. */
export async function setContextKeys(keys: Record<string, unknown>): Promise<void> {
  const { executeCommand } = vscode.commands;
  await Promise.all(
    Object.entries(keys).map(async ([name, value]) => executeCommand('setContext', `taskReplay.${name}`, value)),
  );
}
