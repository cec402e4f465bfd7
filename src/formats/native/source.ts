import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { type Snapshot, type TaskContext, readOnce } from '../../environment/environment.ts';
import { isAtOrBelow, listFolder, readFolder, writeFolder } from '../../environment/folder.ts';
import { pathWithin } from '../../host/path-within.ts';
import { gitSnapshot } from '../../environment/git-snapshot.ts';
import { gitignoreMatcher, matcherOf } from '../../environment/gitignore.ts';
import { imageSnapshot, namedImage } from '../../environment/image-snapshot.ts';
import { npmSnapshot } from '../../environment/npm-snapshot.ts';
import { cachedSnapshot, folderSnapshot, isDependency, patchedSnapshot } from '../../environment/snapshot.ts';
import { readUserFile } from '../../host/text-file.ts';
import { TASK_FILE_NAME } from '../../model/task-file.ts';
import type { FileEntry } from '../../model/files.ts';
import { hiddenPaths, type TaskLayout } from './layout.ts';

export interface Source {
  /** As it was fetched. With a `bug`, this is the fixed code, and so it is hidden. */
  fetched: Snapshot;
  /** What goes into the environment, before any set-up. */
  planted: Snapshot;
}

export function sourceOf(context: TaskContext, layout: TaskLayout): Promise<Source> {
  return readOnce(context, layout, 'source', () => readSource(context, layout));
}

async function readSource(context: TaskContext, layout: TaskLayout): Promise<Source> {
  const fetched = await fetchSource(context, layout);
  const shown = layout.snapshot ? fetched : await withoutHidden(context, layout, fetched);
  const { bug } = layout;
  return { fetched, planted: bug ? await patchedSnapshot(context, shown, await readUserFile(bug), bug) : shown };
}

async function fetchSource(context: TaskContext, layout: TaskLayout): Promise<Snapshot> {
  const { image, npm, commit = 'HEAD', path, exclude } = layout.file.snapshot ?? {};
  if (layout.repository) return gitSnapshot(context, { repository: layout.repository, commit, path });
  if (image) return imageSnapshot(context, await namedImage(context, image), path ?? '/');
  if (npm) return npmSnapshot(context, npm, exclude);
  return folderSnapshot(context, layout.snapshot ?? layout.folder, await snapshotPaths(layout));
}

/** The files of a folder snapshot. A choice task may have no folder. */
export async function snapshotPaths(layout: TaskLayout): Promise<string[]> {
  const folder = layout.snapshot;
  if (!folder || !existsSync(folder)) return [];
  const excluded = matcherOf(layout.file.snapshot?.exclude ?? []);
  const paths = await shownPaths(layout, folder, (path) => isDependency(path) || excluded(path));
  if (!layout.bug) return paths;
  // What was built from the fixed code would give the fix away.
  const ignored = await gitignoreMatcher(paths, (names) => readFolder(folder, names));
  return paths.filter((path) => !ignored(path));
}

/** None where the snapshot must be fetched, or has a bug still to be planted. */
export async function* filesAtHand(layout: TaskLayout): AsyncIterable<FileEntry> {
  if (layout.snapshot && !layout.bug) yield* readFolder(layout.snapshot, await snapshotPaths(layout));
}

/** The files below a folder, less this task's hidden ones and every task folder inside it. */
export async function shownPaths(
  layout: TaskLayout,
  folder: string,
  leaveOut: (path: string) => boolean,
): Promise<string[]> {
  const hidden = new Set(hiddenPaths(layout).map((path) => pathWithin(folder, path)));
  const paths = await listFolder(
    folder,
    (path) => hidden.has(path) || posix.basename(path) === '.reviews' || leaveOut(path),
  );
  const tasks: string[] = [];
  for (const path of paths.filter((name) => name.endsWith(`/${TASK_FILE_NAME}`))) {
    const text = await readFile(join(folder, path), 'latin1').catch(() => '');
    if (text.replaceAll('\0', '').includes('"formatVersion"')) tasks.push(posix.dirname(path));
  }
  const own = pathWithin(folder, layout.folder);
  if (own) tasks.push(own);
  return paths.filter((path) => !tasks.some((task) => isAtOrBelow(path, task)));
}

/** A commit may hold the task itself, or others. */
async function withoutHidden(context: TaskContext, layout: TaskLayout, fetched: Snapshot): Promise<Snapshot> {
  const { exclude = [], path = '', npm } = layout.file.snapshot ?? {};
  if (npm) return fetched;
  const root = layout.repository && existsSync(layout.repository) ? join(layout.repository, path) : undefined;
  const hidden = root ? hiddenPaths(layout).flatMap((file) => pathWithin(root, file) || []) : [];
  return cachedSnapshot(context, ['shown', fetched.key, exclude, hidden], async (target) => {
    const excluded = matcherOf(exclude);
    const paths = await shownPaths(layout, fetched.folder, (name) => excluded(name) || hidden.includes(name));
    await writeFolder(target, readFolder(fetched.folder, paths));
  });
}
