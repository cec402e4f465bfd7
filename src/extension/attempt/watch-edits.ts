import { relative } from 'node:path';
import * as vscode from 'vscode';
import { isInside } from '../../host/path-within.ts';

const SETTLE_MS = { save: 50, other: 400 };
const UNRECORDED = /(^|[\\/])(\.git|node_modules)([\\/]|$)/;

/** Calls `record` after a save, and after any other program changes the folder. A burst of changes is one call. */
export function watchEdits(folder: string, record: () => unknown): vscode.Disposable {
  let timer: NodeJS.Timeout | undefined;
  const heard = (settleMs: number) => (uri: vscode.Uri) => {
    if (uri.scheme !== 'file' || !isInside(folder, uri.fsPath) || UNRECORDED.test(relative(folder, uri.fsPath))) return;
    if (timer && settleMs > SETTLE_MS.save) return;
    clearTimeout(timer);
    timer = setTimeout(() => {
      timer = undefined;
      record();
    }, settleMs);
  };
  const watcher = vscode.workspace.createFileSystemWatcher(new vscode.RelativePattern(vscode.Uri.file(folder), '**'));
  return vscode.Disposable.from(
    watcher,
    watcher.onDidCreate(heard(SETTLE_MS.other)),
    watcher.onDidChange(heard(SETTLE_MS.other)),
    watcher.onDidDelete(heard(SETTLE_MS.other)),
    vscode.workspace.onDidSaveTextDocument(({ uri }) => heard(SETTLE_MS.save)(uri)),
    { dispose: () => clearTimeout(timer) },
  );
}
