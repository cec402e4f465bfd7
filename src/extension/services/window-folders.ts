import { readFile, realpath } from 'node:fs/promises';
import { join, relative, sep } from 'node:path';
import * as vscode from 'vscode';
import { writeFileAtomically } from '../../host/durable-file.ts';
import { isInside } from '../../host/path-within.ts';
import type { Store } from '../../store/store.ts';

/** What the window that starts an attempt leaves for the one that opens its working copy, since that is a new process. */
export interface Handover {
  /** The folders that were open. Their tasks stay listed. */
  folders: string[];
  /** The URI of the folder or workspace to go back to. */
  back?: string;
  /** The questions of consent that the person said yes to. */
  agreed: string[];
}

export function openFolders(): string[] {
  return (vscode.workspace.workspaceFolders ?? []).map(({ uri }) => uri.fsPath);
}

/** The attempt whose working copy this window has open. */
export async function attemptHere(store: Store): Promise<string | undefined> {
  const [folder] = openFolders();
  const path = folder && (await realpath(folder).catch(() => folder));
  const id = path && isInside(store.workPath(''), path) ? relative(store.workPath(''), path).split(sep)[0] : undefined;
  return id && store.attempts.has(id) ? id : undefined;
}

/** The person's own folders. A working copy is an attempter's to change, so the folders that it replaced stand for it. */
export async function foldersBehind(store: Store): Promise<string[]> {
  const here = await attemptHere(store);
  return here ? [...(await readHandover(store, here)).folders, ...openFolders().slice(1)] : openFolders();
}

const handoverPath = (store: Store, attempt: string): string => join(store.workPath(attempt), 'window.json');

export async function readHandover(store: Store, attempt: string): Promise<Handover> {
  const strings = (list: unknown): string[] => (Array.isArray(list) ? list.map(String) : []);
  try {
    const { folders, back, agreed } = JSON.parse(await readFile(handoverPath(store, attempt), 'utf8')) as Handover;
    return { folders: strings(folders), back: back && String(back), agreed: strings(agreed) };
  } catch {
    return { folders: [], agreed: [] };
  }
}

export async function writeHandover(store: Store, attempt: string, handover: Handover): Promise<void> {
  await writeFileAtomically(handoverPath(store, attempt), JSON.stringify(handover));
}
