import { hashOf, sha256 } from '../host/hash.ts';
import type { FileChanges } from '../model/files.ts';
import type { Container } from '../sandbox/sandbox.ts';
import type { SavedContainer } from './saved-container.ts';

/** What is graded. The solution, a ready patch and a live attempt all come to this. */
export interface Submission {
  /** Against the snapshot. The patch has already been applied on the host, so no container needs git. */
  changes: FileChanges;
  /** Where a verdict depends on the whole container: the attempt's own, in which the grader may run. */
  live?: LiveContainer;
  /** The same, as it was saved. `changes` bring its working copy up to date, and `leaveOut` names files not to restore. */
  saved?: { state: SavedContainer; changes: FileChanges; leaveOut?: string[] };
}

export interface LiveContainer {
  container: Container;
  network: boolean;
}

export const NO_CHANGES: FileChanges = { remove: [], write: [] };
export const UNTOUCHED: Submission = { changes: NO_CHANGES };

export function isUntouched({ changes, live, saved }: Submission): boolean {
  return !live && !saved && changes.remove.length + changes.write.length === 0;
}

export function hashOfChanges({ remove, write }: FileChanges): string {
  return hashOf([remove, write.map(({ path, mode, content }) => [path, mode, sha256(content)])]);
}
