import { homedir } from 'node:os';
import { join } from 'node:path';
import * as vscode from 'vscode';
import { plural } from '../../model/wording.ts';
import { ARCHIVE_EXTENSION } from '../../replay/export/archive-format.ts';
import { plainText, picked } from '../services/dialogs.ts';
import type { Services } from '../services/services.ts';
import { isInside } from '../../host/path-within.ts';

const KINDS = {
  archive: {
    label: 'Attempt File',
    detail: 'With its files at every step, for a colleague to import.',
    extension: ARCHIVE_EXTENSION,
    writer: async () => (await import('../../replay/export/archive.ts')).exportArchive,
  },
  page: {
    label: 'HTML Page',
    detail: 'One page that opens in any browser.',
    extension: 'html',
    writer: async () => (await import('../../diagnose/page.ts')).exportPage,
  },
  atif: {
    label: 'ATIF',
    detail: 'The trajectory as JSON, for Harbor and other tools.',
    extension: 'atif.json',
    writer: async () => (await import('../../replay/export/atif.ts')).exportAtif,
  },
};
type Kind = keyof typeof KINDS;

export async function exportAttempt(services: Services, id: string): Promise<void> {
  const kinds = Object.keys(KINDS) as Kind[];
  const items = [false, true].flatMap((includeGrader) =>
    kinds.map((format) => ({
      format,
      includeGrader,
      label: KINDS[format].label + (includeGrader ? ', with the Grader' : ''),
      detail: includeGrader ? 'Also holds the tests, their failures and their log.' : KINDS[format].detail,
    })),
  );
  const { format, includeGrader } = picked(await vscode.window.showQuickPick(items, { placeHolder: 'Export as' }));
  await exportAs(services, id, format, includeGrader);
}

async function exportAs(services: Services, id: string, kind: Kind, includeGrader = false): Promise<void> {
  const [{ label, extension, writer }, store] = [KINDS[kind], await services.store()];
  // Never a working copy, where the file would become an edit.
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri.fsPath ?? homedir();
  const defaultUri = vscode.Uri.file(join(isInside(store.folder, folder) ? homedir() : folder, `${id}.${extension}`));
  const filters = { [label]: extension.split('.').slice(-1) };
  const { fsPath } = picked(await vscode.window.showSaveDialog({ title: `Export as ${label}`, defaultUri, filters }));
  const { masked } = await services.withProgress('Exporting', async (work) =>
    (await writer())(store, id, fsPath, { includeGrader, ...work }),
  );
  const holds = `${includeGrader ? 'with' : 'without'} the grader and with ${plural(masked, 'secret')} masked`;
  void vscode.window.showInformationMessage(plainText(`Exported to ${fsPath}, ${holds}. Pictures are not masked.`));
}
