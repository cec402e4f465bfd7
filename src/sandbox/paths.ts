import type { FileChanges, FileEntry } from '../model/files.ts';
import { badInput, machineFault, type TaskReplayError } from '../model/errors.ts';

export const LISTING_LIMIT_FILES = 1_000_000;
export const FILE_LIMIT_BYTES = 512 * 2 ** 20;

/** One that is empty, `.` or `..`. */
const BAD_SEGMENT = process.platform === 'win32' ? /(^|[/\\])\.{0,2}([/\\]|$)/ : /(^|\/)\.{0,2}(\/|$)/;

/** Whether a path stays below the folder that it is relative to. */
export function staysInside(path: string): boolean {
  return !path.includes('\0') && !BAD_SEGMENT.test(path);
}

export function checkInside(path: string): string {
  if (staysInside(path)) return path;
  throw badInput('unsafe-path', `${JSON.stringify(path)} is not a path below its folder. Use a plain relative path.`);
}

/** `a/b/c` gives `a` and `a/b`. */
export function foldersAbove(path: string): string[] {
  const folders: string[] = [];
  for (let end = path.indexOf('/'); end >= 0; end = path.indexOf('/', end + 1)) folders.push(path.slice(0, end));
  return folders;
}

export function splitChanges(changes: Partial<FileChanges> | AsyncIterable<FileEntry>): {
  remove: string[];
  write: Iterable<FileEntry> | AsyncIterable<FileEntry>;
} {
  if (Symbol.asyncIterator in changes) return { remove: [], write: changes };
  return { remove: (changes.remove ?? []).map(checkInside), write: changes.write ?? [] };
}

export function tooManyFiles(folder: string): TaskReplayError {
  const message = `${folder} holds more than ${LISTING_LIMIT_FILES} files. Delete some, or name their folder in .gitignore.`;
  return machineFault('too-many-files', message);
}

export function fileTooLarge(path: string): TaskReplayError {
  const message = `${path} is larger than ${FILE_LIMIT_BYTES / 2 ** 20} MB, so it cannot leave the sandbox. Delete it, or name it in .gitignore.`;
  return machineFault('file-too-large', message);
}
