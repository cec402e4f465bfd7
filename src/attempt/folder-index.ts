import { existsSync } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { foldCase, FolderNames, type Disk } from '../host/disk.ts';
import { pathOnDisk } from '../host/file-names.ts';
import { nulSeparated, type GitOptions } from '../host/git.ts';
import type { Checkpoint } from '../model/text.ts';
import { foldersAbove } from '../sandbox/paths.ts';
import { ALWAYS_IGNORED, objectIdOf, type ObjectStore, type TreeChanges } from '../store/object-store.ts';
import { isSafePath } from './host-safety.ts';
import { Spellings } from './spellings.ts';

export const nulJoined = (paths: string[]): string => paths.map((path) => `${path}\0`).join('');

const NESTED_REPOSITORY = '160000';
const DELETED = '000000';
const MANY_FILES = 1000;

/**
 * A git index over a host folder. The index is the truth for modes, links and names, and the folder only for content,
 * since its disk may lack any of the three. Files that the folder does not show are marked skip-worktree.
 */
export class FolderIndex {
  /** The paths that are in the folder, and those that are in the index alone. */
  readonly shown = new Set<string>();
  private readonly held = new Set<string>();
  /** Version 0.1.0 recorded a nested repository as one entry, without its files. */
  private readonly oldRepositories: string[] = [];
  private mayHaveManyFresh = false;
  private last?: { checksum: string; checkpoint: Checkpoint };

  constructor(
    private readonly objects: ObjectStore,
    private readonly folder: string,
    private readonly disk: Disk,
    public file: string,
  ) {}

  async load(): Promise<void> {
    for (const line of await this.list(['ls-files', '-t', '--stage'])) {
      const path = line.slice(line.indexOf('\t') + 1);
      if (line.startsWith(NESTED_REPOSITORY, 2)) this.oldRepositories.push(path);
      else (line.startsWith('S') ? this.held : this.shown).add(path);
    }
    this.mayHaveManyFresh = this.shown.size > MANY_FILES;
  }

  /** Takes in what has changed in the folder. Ignored files are left out, and a nested repository's files are not. */
  async addEdits(): Promise<void> {
    await this.outlastFreshFiles();
    const [fields, untracked] = await Promise.all([this.list(['diff-files', '--raw']), this.listUntracked()]);
    const [edited, gone]: [string[], string[]] = [[], this.oldRepositories.splice(0)];
    for (let i = 0; i < fields.length; i += 2) {
      const mode = fields[i]?.split(' ')[1];
      (mode === DELETED || mode === NESTED_REPOSITORY ? gone : edited).push(fields[i + 1] ?? '');
    }
    const spellings = new Spellings(this.folder);
    // A person may write a file that we hold back.
    const written = [...this.held].filter((path) => spellings.hasFile(path));
    const found = [...untracked.filter((path) => !path.endsWith('/') && isSafePath(path)), ...written];
    const { added, renamed } = this.disk.foldsCase ? this.sortOutCase(found, spellings) : { added: found, renamed: [] };
    await this.update({ remove: [...gone, ...renamed, ...added.filter((path) => this.held.has(path))], write: [] });

    const paths = [...edited.filter((path) => this.shown.has(path)), ...added];
    if (paths.length)
      await this.git(['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], nulJoined(paths));
    for (const path of paths) this.mark(path, this.shown);
    // A file that has become a repository hides the files in it.
    const repositories = [...untracked.filter((path) => path.endsWith('/')), ...gone.map((path) => `${path}/`)];
    await this.enter(repositories.filter((path) => existsSync(pathOnDisk(this.folder, path, '.git'))));
  }

  /** Changes the index alone. */
  async update(changes: TreeChanges): Promise<void> {
    if (changes.remove.length + changes.write.length === 0) return;
    await this.objects.updateIndex(changes, this.gitOptions);
    for (const path of changes.remove) this.mark(path, undefined);
  }

  /** Writes these entries into the folder. */
  async show(paths: string[]): Promise<void> {
    if (paths.length === 0) return;
    await this.git(['checkout-index', '--force', '--index', '-z', '--stdin'], nulJoined(paths));
    this.mayHaveManyFresh ||= paths.length > MANY_FILES;
    if (this.disk.foldsCase) new Spellings(this.folder).respellFoldersOf(paths);
    for (const path of paths) this.mark(path, this.shown);
  }

  async hold(paths: string[]): Promise<void> {
    if (paths.length) await this.git(['update-index', '--skip-worktree', '-z', '--stdin'], nulJoined(paths));
    for (const path of paths) this.mark(path, this.held);
  }

  /** Tells which further paths the folder has room for. */
  freeNames(): FolderNames {
    return new FolderNames(this.disk, this.shown);
  }

  async tree(): Promise<Checkpoint> {
    if (this.last?.checksum === (await this.checksum())) return this.last.checkpoint;
    const checkpoint = (await this.git(['write-tree'])).toString().trim();
    this.last = { checksum: await this.checksum(), checkpoint };
    return checkpoint;
  }

  /** The files and folders that are not in the index, ignored or not, but for dependencies and caches. */
  async untrackedWork(): Promise<string[]> {
    const excludes = ALWAYS_IGNORED.map((name) => `--exclude=${name}`);
    const paths = await this.list(['ls-files', '--others', '--directory', '--no-empty-directory', ...excludes]);
    return paths.filter((path) => !this.shown.has(path));
  }

  /** Where the folder or the index differs from a checkpoint, and the history of nested repositories. It changes nothing. */
  async changedSince(checkpoint: Checkpoint): Promise<string[]> {
    const folders = new Set([...this.shown].flatMap(foldersAbove));
    const histories = [...folders].map((folder) => `${folder}/.git/`);
    return [
      ...(await this.list(['ls-files', '--modified'])),
      ...(await this.list(['diff-index', '--cached', '--name-only', checkpoint])),
      ...histories.filter((path) => existsSync(pathOnDisk(this.folder, path))),
    ];
  }

  /** Git reads a file at every look if it was written in the same second as the index, until that is written again. */
  private async outlastFreshFiles(): Promise<void> {
    if (!this.mayHaveManyFresh || Date.now() - (await stat(this.file)).mtimeMs < 1000) return;
    this.mayHaveManyFresh = false;
    await this.git(['update-index', '-q', '--ignore-missing', '--refresh']);
  }

  private listUntracked(): Promise<string[]> {
    return this.list(['ls-files', '--others', '--exclude-standard']);
  }

  /** Git lists a nested repository as `lib/`, and looks inside it only once the index has an entry there. */
  private async enter(repositories: string[]): Promise<void> {
    const object = objectIdOf(Buffer.alloc(0));
    const write = repositories.map((path) => ({ path: `${path}.task-replay`, mode: 'file' as const, object }));
    if (write.length === 0) return;
    await this.update({ remove: [], write });
    const inside = (await this.listUntracked()).filter((path) => repositories.some((root) => path.startsWith(root)));
    const files = inside.filter((path) => !path.endsWith('/') && isSafePath(path));
    await this.git(['update-index', '--add', '--remove', '-z', '--stdin'], nulJoined(files));
    for (const path of files) this.mark(path, this.shown);
    await this.enter(inside.filter((path) => path.endsWith('/')));
    await this.update({ remove: write.map(({ path }) => path), write: [] });
  }

  /** After a rename from `button.ts` to `Button.ts`, such a disk still finds the old name. */
  private sortOutCase(found: string[], spellings: Spellings): { added: string[]; renamed: string[] } {
    const folded = new Set(found.map(foldCase));
    const twins = folded.size > 0 ? [...this.shown].filter((path) => folded.has(foldCase(path))) : [];
    const unmoved = new Set(twins.filter((path) => spellings.hasFile(path)).map(foldCase));
    return {
      added: found.filter((path) => !unmoved.has(foldCase(path))),
      renamed: twins.filter((path) => !unmoved.has(foldCase(path))),
    };
  }

  private mark(path: string, set: Set<string> | undefined): void {
    this.shown.delete(path);
    this.held.delete(path);
    set?.add(path);
  }

  private async checksum(): Promise<string> {
    return (await readFile(this.file)).subarray(-20).toString('hex');
  }

  private get gitOptions(): GitOptions {
    return { cwd: this.folder, env: { GIT_WORK_TREE: this.folder, GIT_INDEX_FILE: this.file } };
  }

  private async list([command = '', ...args]: string[]): Promise<string[]> {
    return nulSeparated(await this.git([command, '-z', ...args]));
  }

  private git(args: string[], input?: string): Promise<Buffer> {
    const { modes, links } = this.disk;
    const settings = [...(modes ? [] : ['-c', 'core.filemode=false']), ...(links ? [] : ['-c', 'core.symlinks=false'])];
    return this.objects.git([...settings, ...args], { ...this.gitOptions, input });
  }
}
