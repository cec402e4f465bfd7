import { IgnoreRules, isIgnoreFile } from '../environment/gitignore.ts';
import { foldCase } from '../host/disk.ts';
import { codeOf } from '../model/errors.ts';
import type { FileEntry, FileMode } from '../model/files.ts';
import type { Checkpoint } from '../model/text.ts';
import type { Container } from '../sandbox/sandbox.ts';
import { ALWAYS_IGNORED, type ObjectStore, type TreeChanges, type TreeEntry } from '../store/object-store.ts';
import { isSafePath } from './host-safety.ts';

export const COMMAND_CHANGES_LIMIT = { files: 50_000, bytes: 2 ** 30 };
const SKIPPED_FOLDERS_LIMIT = 200;
const NEVER_RECORDED = [...ALWAYS_IGNORED, '.git'];
/** No listing gives this stamp, so the next one makes us look at the file's content. */
const JUST_SENT = '';

const isDependency = (folder: string): boolean => folder.split('/').some((name) => NEVER_RECORDED.includes(name));

/** Which of a container's files stay there, by the .gitignore files among some stored ones. */
async function rulesAmong(objects: ObjectStore, entries: Iterable<TreeEntry>): Promise<IgnoreRules> {
  const files = [...entries].filter(({ path, mode }) => mode !== 'symlink' && isIgnoreFile(path));
  return IgnoreRules.of(await objects.getFiles(files), NEVER_RECORDED);
}

interface MirrorNotes {
  first: [string, string][];
  last: [string, string][];
  skip: string[];
}

/** Knows which files a container holds, so that only changes cross, either way. */
export class Mirror {
  /** What the container held when it started. */
  firstListing: ReadonlyMap<string, string> = new Map();
  private stamps = new Map<string, string>();
  private skip: string[] = [];
  /** Set where the last look passed over nothing but dependencies. */
  private wholeListing?: Map<string, string>;
  /** New .gitignore files that ignore themselves, as a virtualenv's does: their rules hold, and they stay in the container. */
  private readonly selfIgnored = new Set<string>();

  private constructor(
    readonly container: Container,
    readonly workdir: string,
    private readonly objects: ObjectStore,
    /** The stored files as the container last had them. */
    private readonly known: Map<string, TreeEntry>,
    private rules: IgnoreRules,
  ) {}

  /** For a container that holds these files. With an earlier mirror's notes, it finds what has changed since those. */
  static async of(
    container: Container,
    workdir: string,
    objects: ObjectStore,
    held: Checkpoint,
    notes?: MirrorNotes,
  ): Promise<Mirror> {
    const entries = await objects.entries(held);
    const known = new Map(entries.map((entry) => [entry.path, entry]));
    const mirror = new Mirror(container, workdir, objects, known, await rulesAmong(objects, entries));
    if (notes)
      return Object.assign(mirror, {
        skip: notes.skip,
        stamps: new Map(notes.last),
        firstListing: new Map(notes.first),
      });
    mirror.skip = mirror.rules.foldersToSkip(['.git/-', 'node_modules/-'], known.keys());
    mirror.stamps = await container.listFiles(workdir, mirror.skip);
    mirror.firstListing = new Map(mirror.stamps);
    mirror.widenSkip();
    return mirror;
  }

  notes(): MirrorNotes {
    return { first: [...this.firstListing], last: [...this.stamps], skip: this.skip };
  }

  async send(changes: TreeChanges): Promise<void> {
    const { remove, write } = changes;
    if (remove.length + write.length === 0) return;
    await this.container.changeFiles(this.workdir, { remove, write: await this.objects.getFiles(write) });
    for (const path of remove) this.stamps.delete(path);
    for (const { path } of write) this.stamps.set(path, JUST_SENT);
    this.skip = this.skip.filter((folder) => !write.some(({ path }) => path.startsWith(`${folder}/`)));
    await this.remember(changes);
  }

  /** Stores and gives what has changed in the container since the last look. Ignored files stay where they are. */
  async receive(): Promise<TreeChanges & { tooMany: boolean }> {
    const listing = await this.container.listFiles(this.workdir, this.skip);
    this.wholeListing = this.skip.every(isDependency) ? listing : undefined;
    const remove = [...this.stamps.keys()].filter((path) => !listing.has(path) && this.isRemovable(path));
    const touched = [...listing.keys()].filter(
      (path) => listing.get(path) !== this.stamps.get(path) && isSafePath(path),
    );
    const wanted = (path: string): boolean => this.known.has(path) || !this.rules.ignores(path);
    const budget = { ...COMMAND_CHANGES_LIMIT, leftOut: false };

    // The command's own .gitignore files decide about its other files.
    const ignoreFiles = await this.fetch(touched.filter(isIgnoreFile).filter(wanted), budget);
    const untracked = ignoreFiles.filter(({ path }) => !this.known.has(path) || this.selfIgnored.delete(path));
    await this.remember({ remove, write: ignoreFiles });
    for (const { path } of untracked) if (this.rules.ignores(path)) this.selfIgnored.add(path);
    const paths = touched.filter((path) => !isIgnoreFile(path) && wanted(path));
    // Files that were already there come first, should the limit cut the list.
    paths.sort((a, b) => Number(this.known.has(b)) - Number(this.known.has(a)));
    const others = await this.fetch(paths, budget);
    await this.remember({ remove: [], write: others });

    const grew = listing.size > this.stamps.size;
    this.stamps = listing;
    if (grew) this.widenSkip();
    return {
      remove,
      write: [...ignoreFiles.filter(({ path }) => !this.selfIgnored.has(path)), ...others],
      tooMany: budget.files < 0 || budget.bytes < 0 || budget.leftOut,
    };
  }

  /** Whether the container's file at this path is in the checkpoints. */
  records(path: string): boolean {
    return this.known.has(path) && !this.selfIgnored.has(path);
  }

  ignoredRoot(path: string): string | undefined {
    return this.rules.ignoredRoot(path);
  }

  /** Right after `receive`, a listing that has the ignored files too. It may lack dependencies and these folders. */
  async listAll(skip: string[]): Promise<ReadonlyMap<string, string>> {
    if (this.wholeListing) return this.wholeListing;
    const folders = [...this.skip.filter(isDependency), ...skip.map((folder) => folder.replace(/\/$/, ''))];
    return this.container.listFiles(this.workdir, folders.slice(0, 2 * SKIPPED_FOLDERS_LIMIT));
  }

  /** A file that is too large to leave the container costs none of the others. */
  async *read(paths: string[], onTooLarge: (path: string) => void): AsyncGenerator<FileEntry> {
    const unread = new Set(paths);
    while (unread.size > 0) {
      try {
        for await (const file of this.container.readFiles(this.workdir, [...unread])) {
          unread.delete(file.path);
          yield file;
        }
        return;
      } catch (error) {
        // Files come in the order asked.
        const [next] = unread;
        if (codeOf(error) !== 'file-too-large' || next === undefined) throw error;
        unread.delete(next);
        onTooLarge(next);
      }
    }
  }

  /** Why the container has gone, if it has. */
  causeOfLoss(): Promise<unknown> {
    return this.container.listFiles('/task-replay-no-such-folder').then(
      () => undefined,
      (error: unknown) => error,
    );
  }

  /** On a disk that folds case, `Makefile` and `makefile` push each other out, and neither has been deleted. */
  private isRemovable(path: string): boolean {
    if (!this.known.has(path)) return false;
    const folded = this.container.disk?.foldsCase && foldCase(path);
    return (
      !folded ||
      ![...this.known.keys()].some(
        (other) => other.length === path.length && other !== path && foldCase(other) === folded,
      )
    );
  }

  /** What the container's disk cannot hold, the checkpoint knows. */
  private trueMode({ path, mode }: TreeEntry): FileMode {
    const [disk, known] = [this.container.disk, this.known.get(path)?.mode ?? 'file'];
    if (!disk || mode === 'symlink') return mode;
    if (known === 'symlink') return disk.links ? mode : known;
    return disk.modes ? mode : known;
  }

  /** The container's version of each path, where that is not the one we know. */
  private async fetch(
    paths: string[],
    budget: { files: number; bytes: number; leftOut: boolean },
  ): Promise<TreeEntry[]> {
    const asked = new Set(paths.slice(0, Math.max(0, budget.files)));
    budget.files -= paths.length;
    if (asked.size === 0) return [];
    const files = this.read([...asked], () => (budget.leftOut = true));
    async function* withinBudget(): AsyncGenerator<FileEntry> {
      for await (const file of files) {
        if ((budget.bytes -= file.content.length) < 0) return;
        if (asked.has(file.path)) yield file;
      }
    }
    const entries = await this.objects.putFiles(withinBudget());
    return entries
      .map((entry) => ({ ...entry, mode: this.trueMode(entry) }))
      .filter(({ path, mode, object }) => {
        const known = this.known.get(path);
        return known?.object !== object || known.mode !== mode;
      });
  }

  private async remember({ remove, write }: TreeChanges): Promise<void> {
    for (const path of remove) this.known.delete(path);
    for (const entry of write) this.known.set(entry.path, entry);
    if (!remove.some(isIgnoreFile) && !write.some(({ path }) => isIgnoreFile(path))) return;
    this.rules = await rulesAmong(this.objects, this.known.values());
    this.skip = this.skip.filter((folder) => this.rules.ignores(`${folder}/-`));
  }

  private widenSkip(): void {
    const more = this.rules.foldersToSkip(this.stamps.keys(), this.known.keys());
    this.skip = [...new Set([...this.skip, ...more])].slice(0, SKIPPED_FOLDERS_LIMIT);
  }
}
