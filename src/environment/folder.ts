import { createHash } from 'node:crypto';
import { createReadStream, lstatSync, readFileSync } from 'node:fs';
import { mkdir, readdir, readFile, readlink, symlink, writeFile } from 'node:fs/promises';
import { dirname, join, sep } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { diskOf, FolderNames } from '../host/disk.ts';
import { decodeNames, pathOnDisk } from '../host/file-names.ts';
import { sha256 } from '../host/hash.ts';
import { unreadable } from '../host/text-file.ts';
import { badInput } from '../model/errors.ts';
import type { FileEntry, FileMode } from '../model/files.ts';
import { foldersAbove, staysInside } from '../sandbox/paths.ts';
import { NOTES_FOLDER, readNotes, storedPath, writeNotes, type FileNote } from './folder-notes.ts';

export const FOLDER_FILE_LIMIT = 300_000;
const [AT_ONCE, STAMPS_AT_ONCE] = [32, 1000];
const SMALL_BYTES = 2 ** 18;
const WINDOWS = process.platform === 'win32';

export type Files = Iterable<FileEntry> | AsyncIterable<FileEntry>;

/** Says whether to leave out a file or a whole folder, by its relative path. */
export type LeaveOut = (path: string, isFolder: boolean) => boolean;

/** The files and symlinks below a folder, sorted, with forward slashes. It follows no symlink and enters no `.git`. */
export async function listFolder(folder: string, leaveOut?: LeaveOut): Promise<string[]> {
  const paths: string[] = [];
  const visit = async (prefix: string): Promise<void> => {
    const options = { withFileTypes: true, encoding: 'buffer' } as const;
    const entries = await readdir(pathOnDisk(folder, prefix), options).catch((error: unknown) => {
      throw unreadable(join(folder, prefix), error);
    });
    for (const entry of entries) {
      const name = decodeNames(entry.name);
      const path = prefix + name;
      if (name.toLowerCase() === '.git' || path === NOTES_FOLDER || leaveOut?.(path, entry.isDirectory())) continue;
      if (entry.isDirectory()) await visit(`${path}/`);
      else if (entry.isFile() || entry.isSymbolicLink()) paths.push(path);
      if (paths.length > FOLDER_FILE_LIMIT)
        throw badInput('too-many-files', `${folder} has over ${FOLDER_FILE_LIMIT} files. Name a smaller folder.`);
    }
  };
  await visit('');
  for (const { path, storedAs } of readNotes(folder).values()) {
    if (storedAs === undefined || leaveOut?.(path, false)) continue;
    if (!foldersAbove(path).some((above) => leaveOut?.(above, true))) paths.push(path);
  }
  return paths.sort();
}

type Notes = ReturnType<typeof readNotes>;

function locate(folder: string, path: string, notes: Notes): { file: string | Buffer; notedMode?: FileMode } {
  const note = notes.get(path);
  return { file: pathOnDisk(folder, note ? storedPath(note) : path), notedMode: note?.mode };
}

export async function readEntry(folder: string, path: string, notes = readNotes(folder)): Promise<FileEntry> {
  const { file, notedMode } = locate(folder, path, notes);
  const stats = lstatSync(file);
  if (stats.isSymbolicLink())
    return { path, mode: 'symlink', content: Buffer.from((await readlink(file)).replaceAll(sep, '/')) };
  const content = stats.size < SMALL_BYTES ? readFileSync(file) : await readFile(file);
  // Windows has no executable bit, and a script would not run in a container without it.
  const executable = WINDOWS ? content.toString('latin1', 0, 2) === '#!' : (stats.mode & 0o100) !== 0;
  return { path, mode: notedMode ?? (executable ? 'executable' : 'file'), content };
}

/** Small files are read several times faster by blocking calls, so other work gets its turn between batches. */
async function* inBatches<T>(paths: string[], read: (path: string) => T | Promise<T>): AsyncIterable<T[]> {
  for (let at = 0; at < paths.length; at += AT_ONCE) {
    await setImmediate();
    yield await Promise.all(paths.slice(at, at + AT_ONCE).map(async (path) => read(path)));
  }
}

export async function* readFolder(folder: string, paths?: string[]): AsyncIterable<FileEntry> {
  const notes = readNotes(folder);
  for await (const batch of inBatches(paths ?? (await listFolder(folder)), (path) => readEntry(folder, path, notes)))
    yield* batch;
}

/** Changes when a name, a mode or any content does. */
export async function hashFolder(folder: string, paths?: string[]): Promise<string> {
  const notes = readNotes(folder);
  const hashFile = async (path: string): Promise<unknown> => {
    const { file, notedMode } = locate(folder, path, notes);
    const stats = lstatSync(file);
    if (stats.size < 2 ** 22)
      return readEntry(folder, path, notes).then(({ mode, content }) => [path, mode, sha256(content)]);
    const hash = createHash('sha256');
    for await (const chunk of createReadStream(file)) hash.update(chunk as Buffer);
    return [path, notedMode ?? (stats.mode & 0o100 ? 'executable' : 'file'), hash.digest('hex')];
  };
  const all = createHash('sha256');
  for await (const lines of inBatches(paths ?? (await listFolder(folder)), hashFile))
    for (const line of lines) all.update(JSON.stringify(line));
  return all.digest('hex');
}

/** Changes whenever one of these files is written or touched. It reads none of them. */
export async function stampFolder(folder: string, paths: string[]): Promise<string> {
  const [all, notes] = [createHash('sha256').update(folder), readNotes(folder)];
  for (let at = 0; at < paths.length; at += STAMPS_AT_ONCE) {
    await setImmediate();
    const [names, numbers] = [paths.slice(at, at + STAMPS_AT_ONCE), [] as number[]];
    all.update(names.join('\0'));
    for (const path of names) {
      const { file, notedMode } = locate(folder, path, notes);
      const { size, mode, ino, mtimeMs, ctimeMs } = lstatSync(file);
      numbers.push(size, mode, ino, mtimeMs, ctimeMs);
      if (notedMode) all.update(`\0${path}\0${notedMode}`);
    }
    all.update(Float64Array.from(numbers));
  }
  return all.digest('hex');
}

/**
 * Fills an empty folder, which `readFolder` then reads as it was given. Names come from archives and containers, so none
 * may lead out of it or into a `.git`. `forOtherTools` refuses a name that only our notes could keep.
 */
export async function writeFolder(folder: string, files: Files, { forOtherTools = false } = {}): Promise<void> {
  await mkdir(folder, { recursive: true });
  const disk = await diskOf(folder);
  const names = new FolderNames(disk);
  const [links, notes]: [FileEntry[], FileNote[]] = [[], []];
  const made = new Set<string>();
  for await (const file of files) {
    const { path, mode, content } = file;
    if (path.split('/').some((name) => name.toLowerCase() === '.git')) continue;
    if (!staysInside(path.replace(/^(\.\/)+/, '')))
      throw badInput('unsafe-path', `"${path}" cannot be a file of a snapshot. Rename it or leave it out.`);
    const note = { path, mode, storedAs: names.claim(path) ? undefined : notes.length };
    const stored = storedPath(note);
    if (stored !== path && forOtherTools)
      throw badInput('unwritable-name', `The disk of ${folder} cannot hold "${path}". Use a disk of Linux's.`);
    if (!made.has(dirname(stored))) await mkdir(pathOnDisk(folder, dirname(stored)), { recursive: true });
    made.add(dirname(stored));
    if (mode === 'symlink' && disk.links && stored === path) {
      links.push(file);
      continue;
    }
    await writeFile(pathOnDisk(folder, stored), content, { mode: mode === 'executable' ? 0o755 : 0o644 });
    const modeIsLost = !disk.modes && (mode !== 'file' || (await readEntry(folder, stored)).mode !== 'file');
    if (stored !== path || mode === 'symlink' || modeIsLost) notes.push(note);
  }
  if (!forOtherTools) await writeNotes(folder, notes);
  // Last, so that nothing is written through one.
  for (const { path, content } of links) await symlink(Buffer.from(content), pathOnDisk(folder, path));
}

export function isAtOrBelow(path: string, folder: string): boolean {
  return path === folder || path.startsWith(`${folder}/`);
}
