import { homedir } from 'node:os';
import * as vscode from 'vscode';
import { tableFile } from '../../diagnose/table.ts';
import { writeFileAtomically } from '../../host/durable-file.ts';
import { shownFailure, type AttemptRow } from '../../model/attempt-row.ts';
import { SUGGESTED_LABELS } from '../../model/notes.ts';
import { plural } from '../../model/wording.ts';
import { rememberLook } from '../../replay/looks.ts';
import { setLabel } from '../../replay/notes.ts';
import { plainText, withoutIcons, picked } from '../services/dialogs.ts';
import type { Services } from '../services/services.ts';

type LabelItem = vscode.QuickPickItem & { name: string; remove?: boolean };

/** Takes a new label as it is typed, or one that is in use. One that all these attempts have is offered for removal. */
function pickLabel(rows: AttemptRow[], all: AttemptRow[]): Promise<LabelItem | undefined> {
  const names = [...new Set([...all.flatMap(({ labels }) => labels), ...SUGGESTED_LABELS])];
  const known = names.flatMap((name): LabelItem[] => {
    const having = rows.filter(({ labels }) => labels.includes(name)).length;
    return [
      ...(having < rows.length ? [{ name, label: withoutIcons(name) }] : []),
      ...(having > 0 ? [{ name, label: `$(close) ${withoutIcons(name)}`, description: 'remove', remove: true }] : []),
    ];
  });
  const picker = vscode.window.createQuickPick<LabelItem>();
  Object.assign(picker, {
    title: `Label ${plural(rows.length, 'attempt')}`,
    placeholder: 'Type or pick a label',
    items: known,
  });
  picker.onDidChangeValue((value) => {
    const name = value.trim();
    picker.items =
      name && !names.includes(name) ? [{ name, label: withoutIcons(name), description: 'new' }, ...known] : known;
  });
  picker.show();
  return new Promise<LabelItem | undefined>((resolve) => {
    picker.onDidAccept(() => resolve(picker.selectedItems[0]));
    picker.onDidHide(() => resolve(undefined));
  }).finally(() => picker.dispose());
}

export async function label(services: Services, rows: AttemptRow[], all: AttemptRow[]): Promise<void> {
  const { name, remove = false } = picked(await pickLabel(rows, all));
  const { attempts } = await services.store();
  await services.withProgress('Labelling', async ({ signal }) => {
    for (const { id } of rows) {
      signal.throwIfAborted();
      await setLabel(await attempts.open(id), name, !remove);
    }
  });
}

/** A person's fork of an attempt whose failing test they have seen is marked. */
export async function rememberFailures(services: Services, rows: AttemptRow[]): Promise<void> {
  const { attempts } = await services.store();
  for (const { id } of rows.filter(shownFailure))
    if (attempts.has(id)) await rememberLook(await attempts.open(id), 'its failing test');
}

export async function exportRows(services: Services, rows: AttemptRow[]): Promise<void> {
  const choices = [false, true].flatMap((withGrader) =>
    (['csv', 'json'] as const).map((format) => ({
      label: format.toUpperCase() + (withGrader ? ' with the failing tests' : ''),
      description: withGrader ? "gives the grader's titles and messages away" : undefined,
      format,
      withGrader,
    })),
  );
  const placeHolder = `Export ${plural(rows.length, 'attempt')} as`;
  const { format, withGrader } = picked(await vscode.window.showQuickPick(choices, { placeHolder }));
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri ?? vscode.Uri.file(homedir());
  const defaultUri = vscode.Uri.joinPath(folder, `attempts.${format}`);
  const { fsPath } = picked(await vscode.window.showSaveDialog({ defaultUri }));
  await services.withProgress('Exporting', async ({ signal }) => {
    if (withGrader) await rememberFailures(services, rows);
    const text = await tableFile(rows, format, withGrader);
    signal.throwIfAborted();
    await writeFileAtomically(fsPath, text);
  });
  void vscode.window.showInformationMessage(plainText(`Wrote ${plural(rows.length, 'attempt')} to ${fsPath}.`));
}
