import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { lstat, mkdir, readdir, readFile, readlink, symlink, writeFile } from 'node:fs/promises';
import { dirname, join, sep } from 'node:path';
import { hashOf, sha256 } from '../host/hash.ts';
import { unreadable } from '../host/text-file.ts';
import { badInput } from '../model/errors.ts';
import type { FileEntry } from '../model/files.ts';

export const FOLDER_FILE_LIMIT = 300_000;
const AT_ONCE = 32;
const WINDOWS = process.platform === 'win32';

export type Files = Iterable<FileEntry> | AsyncIterable<FileEntry>;

/** Says whether to leave out a file or a whole folder, by its relative path. */
export type LeaveOut = (path: string, isFolder: boolean) => boolean;

/** The files and symlinks below a folder, sorted, with forward slashes. It follows no symlink and enters no `.git`. */
export async function listFolder(folder: string, leaveOut?: LeaveOut): Promise<string[]> {
  const paths: string[] = [];
  const visit = async (prefix: string): Promise<void> => {
    const entries = await readdir(join(folder, prefix), { withFileTypes: true }).catch((error: unknown) => {
      throw unreadable(join(folder, prefix), error);
    });
    for (const entry of entries) {
      const path = prefix + entry.name;
      if (entry.name.toLowerCase() === '.git' || leaveOut?.(path, entry.isDirectory())) continue;
      if (entry.isDirectory()) await visit(`${path}/`);
      else if (entry.isFile() || entry.isSymbolicLink()) paths.push(path);
      if (paths.length > FOLDER_FILE_LIMIT)
        throw badInput('too-many-files', `${folder} has over ${FOLDER_FILE_LIMIT} files. Name a smaller folder.`);
    }
  };
  await visit('');
  return paths.sort();
}

export async function readEntry(folder: string, path: string): Promise<FileEntry> {
  const file = join(folder, path);
  const stats = await lstat(file);
  if (stats.isSymbolicLink())
    return { path, mode: 'symlink', content: Buffer.from((await readlink(file)).replaceAll(sep, '/')) };
  const content = await readFile(file);
  // Windows has no executable bit, and a script would not run in a container without it.
  const executable = WINDOWS ? content.toString('latin1', 0, 2) === '#!' : (stats.mode & 0o100) !== 0;
  return { path, mode: executable ? 'executable' : 'file', content };
}

async function* inBatches<T>(paths: string[], read: (path: string) => Promise<T>): AsyncIterable<T> {
  for (let at = 0; at < paths.length; at += AT_ONCE) yield* await Promise.all(paths.slice(at, at + AT_ONCE).map(read));
}

export async function* readFolder(folder: string, paths?: string[]): AsyncIterable<FileEntry> {
  yield* inBatches(paths ?? (await listFolder(folder)), (path) => readEntry(folder, path));
}

/** Changes when a name, a mode or any content does. */
export async function hashFolder(folder: string, paths?: string[]): Promise<string> {
  const hashFile = async (path: string): Promise<unknown> => {
    const stats = await lstat(join(folder, path));
    if (stats.size < 2 ** 22) return readEntry(folder, path).then(({ mode, content }) => [path, mode, sha256(content)]);
    const hash = createHash('sha256');
    for await (const chunk of createReadStream(join(folder, path))) hash.update(chunk as Buffer);
    return [path, stats.mode & 0o100 ? 'executable' : 'file', hash.digest('hex')];
  };
  const all = createHash('sha256');
  for await (const line of inBatches(paths ?? (await listFolder(folder)), hashFile)) all.update(JSON.stringify(line));
  return all.digest('hex');
}

/** Changes whenever one of these files is written or touched. It reads none of them. */
export async function stampFolder(folder: string, paths: string[]): Promise<string> {
  const stamps: unknown[] = [folder];
  const stampOf = async (path: string): Promise<unknown> => {
    const { size, mode, ino, mtimeMs, ctimeMs } = await lstat(join(folder, path));
    return [path, size, mode, ino, mtimeMs, ctimeMs];
  };
  for await (const stamp of inBatches(paths, stampOf)) stamps.push(stamp);
  return hashOf(stamps);
}

/** Fills an empty folder. Names come from archives and containers, so none may lead out of it or into a `.git`. */
export async function writeFolder(folder: string, files: Files): Promise<void> {
  const links: FileEntry[] = [];
  const made = new Set<string>();
  await mkdir(folder, { recursive: true });
  for await (const file of files) {
    const segments = file.path.split(WINDOWS ? /[\\/]/ : '/');
    if (segments.some((name) => name.toLowerCase() === '.git')) continue;
    if (segments.some((name) => name === '..' || name === '' || (WINDOWS && name.includes(':'))))
      throw badInput('unsafe-path', `"${file.path}" cannot be a file of a snapshot. Rename it or leave it out.`);
    const target = join(folder, file.path);
    if (!made.has(dirname(target))) await mkdir(dirname(target), { recursive: true });
    made.add(dirname(target));
    if (file.mode === 'symlink') links.push(file);
    else await writeFile(target, file.content, { mode: file.mode === 'executable' ? 0o755 : 0o644 });
  }
  // Last, so that nothing is written through one. Where none can be made, git too writes the target as text.
  for (const { path, content } of links)
    await symlink(Buffer.from(content), join(folder, path)).catch(() =>
      writeFile(join(folder, path), content, { flag: 'wx' }),
    );
}

export function isAtOrBelow(path: string, folder: string): boolean {
  return path === folder || path.startsWith(`${folder}/`);
}
