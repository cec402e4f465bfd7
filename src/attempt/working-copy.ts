import { existsSync } from 'node:fs';
import { mkdir, rm, rmdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { diskOf } from '../host/disk.ts';
import { renameWithRetry } from '../host/durable-file.ts';
import { pathOnDisk } from '../host/file-names.ts';
import { git, gitText } from '../host/git.ts';
import type { Checkpoint } from '../model/text.ts';
import { NO_FILES } from '../store/checkpoints.ts';
import { ALWAYS_IGNORED, ANY_NAME, PLAIN_ATTRIBUTES, type TreeChanges, type TreeEntry } from '../store/object-store.ts';
import type { Store } from '../store/store.ts';
import { FolderIndex, nulJoined } from './folder-index.ts';
import { isHeldBack } from './host-safety.ts';

const indexPath = (folder: string): string => join(dirname(folder), 'index');

/** Named after the task, since the editor shows the folder's name. */
export function workingCopyPath(store: Store, attempt: string, taskId = 'files'): string {
  return join(store.workPath(attempt), `${taskId.replace(/[^\w-]+/g, '-').slice(0, 60)}-attempt`);
}

/** An attempt's files on the host. Checkpoints go through an index of our own, so the folder's own git is the person's to use. */
export class WorkingCopy {
  private constructor(
    private readonly store: Store,
    readonly folder: string,
    private readonly index: FolderIndex,
  ) {}

  /** Takes the folder as it is where it exists, and otherwise makes it from the checkpoint. The caller holds the attempt's lease. */
  static async open(store: Store, folder: string, snapshot: Checkpoint, checkpoint: Checkpoint): Promise<WorkingCopy> {
    await rm(`${indexPath(folder)}.lock`, { force: true });
    const existing = await WorkingCopy.find(store, folder);
    if (existing) return existing;
    await WorkingCopy.remove(folder);
    await mkdir(folder, { recursive: true });
    // The index gets its name last, so a folder that a kill left half made is made again.
    const copy = await WorkingCopy.at(store, folder, `${indexPath(folder)}.partial`);
    await copy.make(snapshot, checkpoint);
    return copy;
  }

  static isMade(folder: string): boolean {
    return existsSync(indexPath(folder)) && existsSync(folder);
  }

  static async find(store: Store, folder: string): Promise<WorkingCopy | undefined> {
    if (!WorkingCopy.isMade(folder)) return undefined;
    const copy = await WorkingCopy.at(store, folder, indexPath(folder));
    await copy.index.load();
    return copy;
  }

  /** The index goes first, so that a folder half removed is never taken for a person's deletions. */
  static async remove(folder: string): Promise<void> {
    await rm(indexPath(folder), { force: true });
    await rm(dirname(folder), { recursive: true, force: true, maxRetries: 3 });
  }

  private static async at(store: Store, folder: string, index: string): Promise<WorkingCopy> {
    const disk = await diskOf(dirname(folder));
    return new WorkingCopy(store, folder, new FolderIndex(store.checkpoints.objects, folder, disk, index));
  }

  async checkpoint(): Promise<Checkpoint> {
    await this.index.addEdits();
    return this.tree();
  }

  /** The files as of the last checkpoint or change, without a look at the folder. */
  tree(): Promise<Checkpoint> {
    return this.index.tree();
  }

  /** Right after a checkpoint, the files that it left out. A folder's name ends in a slash. */
  ignoredFiles(): Promise<string[]> {
    return this.index.untrackedWork();
  }

  /** What removing the folder would lose, if the store has this checkpoint: edits, ignored files and git history. */
  async unrecordedWork(checkpoint: Checkpoint): Promise<string[]> {
    const [changed, untracked, hasCommits] = await Promise.all([
      this.index.changedSince(checkpoint),
      this.index.untrackedWork(),
      this.hasOwnCommits(),
    ]);
    return [...new Set([...changed, ...untracked, ...(hasCommits ? ['.git/'] : [])])].sort();
  }

  /** Puts stored files in place, and gives the paths that were held back from the host. */
  async change({ remove, write }: TreeChanges): Promise<string[]> {
    if (remove.length + write.length === 0) return [];
    const { index } = this;
    const unsafe = await this.unsafeAmong(write);
    // The name of a file that is not shown may lead to another file, on a disk that folds case.
    const leaving = [...remove, ...unsafe].filter((path) => index.shown.has(path));
    await index.update({ remove, write });
    for (const path of leaving) await this.removeFile(path);
    const [names, shown, held] = [index.freeNames(), [] as string[], [] as string[]];
    for (const { path } of write) (!unsafe.has(path) && names.claim(path) ? shown : held).push(path);
    await index.hold(held);
    await index.show(shown);
    return held;
  }

  /** Fills the empty folder. */
  async make(snapshot: Checkpoint, checkpoint: Checkpoint): Promise<void> {
    const { objects } = this.store.checkpoints;
    await objects.git(['read-tree', '--empty'], { env: { GIT_INDEX_FILE: this.index.file } });
    const held = await this.change(await objects.diff(NO_FILES, snapshot));
    await this.makeRepository(snapshot, held);
    await this.change(await objects.diff(snapshot, checkpoint));
    await renameWithRetry(this.index.file, indexPath(this.folder));
    this.index.file = indexPath(this.folder);
  }

  /** One commit, from objects of its own: the store's include solutions. */
  private async makeRepository(snapshot: Checkpoint, held: string[]): Promise<void> {
    const [options, repository] = [{ cwd: this.folder }, join(this.folder, '.git')];
    await git(['init', '--quiet', '--template=', '--initial-branch=main'], options);
    await mkdir(join(repository, 'info'), { recursive: true });
    await writeFile(join(repository, 'info', 'attributes'), PLAIN_ATTRIBUTES);
    await writeFile(join(repository, 'info', 'exclude'), ALWAYS_IGNORED.join('\n'));
    const pack = ['pack-objects', '--quiet', '--revs', '--window=0', '--stdout'];
    const input = await this.store.checkpoints.objects.git(pack, { input: `${snapshot}\n` });
    await git(['index-pack', '--stdin'], { ...options, input });
    const author = ['-c', 'user.name=Task Replay', '-c', 'user.email='];
    const commit = await gitText([...author, 'commit-tree', '-m', 'Snapshot', snapshot], options);
    await git(['update-ref', 'HEAD', commit], options);
    await git([...ANY_NAME, 'read-tree', snapshot], options);
    const hold = [...ANY_NAME, 'update-index', '--skip-worktree', '-z', '--stdin'];
    if (held.length) await git(hold, { ...options, input: nulJoined(held) });
  }

  /** Commits and stashes beyond the snapshot's. A repository that git cannot read may have some. */
  private async hasOwnCommits(): Promise<boolean> {
    const repository = join(this.folder, '.git');
    if (!existsSync(repository)) return false;
    const options = { cwd: this.folder, env: { GIT_DIR: repository } };
    return (await gitText(['rev-list', '--all', '--reflog', '--count'], options).catch(() => '')) !== '1';
  }

  private async unsafeAmong(entries: TreeEntry[]): Promise<Set<string>> {
    const links = await this.store.checkpoints.objects.getFiles(entries.filter(({ mode }) => mode === 'symlink'));
    const targets = new Map(links.map(({ path, content }) => [path, Buffer.from(content).toString()]));
    return new Set(
      entries.filter(({ path, mode }) => isHeldBack(path, mode, targets.get(path))).map(({ path }) => path),
    );
  }

  private async removeFile(path: string): Promise<void> {
    await rm(pathOnDisk(this.folder, path), { force: true }).catch(() => {});
    for (let parent = dirname(path); parent !== '.'; parent = dirname(parent)) {
      const emptied = await rmdir(pathOnDisk(this.folder, parent)).then(
        () => true,
        () => false,
      );
      if (!emptied) return;
    }
  }
}
