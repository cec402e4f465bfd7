import type { FileEntry } from '../model/files.ts';
import type { Checkpoint } from '../model/text.ts';
import { NO_FILES, type Checkpoints } from '../store/checkpoints.ts';
import type { Journal } from '../store/journal.ts';
import { ALWAYS_IGNORED } from '../store/object-store.ts';
import { isSafePath } from './host-safety.ts';
import type { Mirror } from './mirror.ts';

/** More than this in one ignored file or folder is taken for a build's output, which can be made again. */
export const IGNORED_LIMIT = { files: 500, bytes: 20 * 2 ** 20 };
export const IGNORED_TOPIC = 'ignored-files';

type Listing = ReadonlyMap<string, string>;

/**
 * Keeps the ignored files that a person makes in a container, such as `.env`, and puts them into the attempt's next one.
 * They are a tree of their own in the store, and in no checkpoint or patch.
 */
export class IgnoredFiles {
  /** The stamp of each file when it was last saved, or when the container started. */
  private readonly saved: Map<string, string>;
  private previous: Listing = new Map();
  private readonly tooLarge = new Set<string>();
  private readonly kept = new Set<string>();

  constructor(
    private readonly mirror: Mirror,
    private readonly checkpoints: Checkpoints,
    private readonly journal: Journal,
  ) {
    this.saved = new Map(mirror.firstListing);
  }

  /** With `isThere`, the container is the one that they were saved from. */
  async restore({ isThere = false } = {}): Promise<void> {
    const entries = (await this.checkpoints.list(this.tree)).filter(({ path }) => !this.mirror.records(path));
    if (entries.length === 0) return;
    const { container, workdir } = this.mirror;
    if (!isThere) await container.changeFiles(workdir, { write: await this.checkpoints.objects.getFiles(entries) });
    for (const { path } of entries) this.kept.add(path);
  }

  /**
   * Gives the ignored files and folders that have changed, and those among them that are too large to keep.
   * With `settledOnly`, a file that is still being written, as a log is, waits for a later call.
   */
  async save({ settledOnly = false } = {}): Promise<{ changed: string[]; tooLarge: string[] }> {
    const listing = await this.mirror.listAll([...this.tooLarge]);
    const groups = this.changedGroups(listing, settledOnly ? this.previous : listing);
    this.previous = listing;
    const remove = [...this.kept].filter((path) => !listing.has(path) && !this.tooLarge.has(this.groupOf(path) ?? ''));
    const write = await this.readWithinLimit(groups);
    if (remove.length + write.length > 0) {
      const tree = await this.checkpoints.withChanges(this.tree, { remove, write });
      if (tree !== this.tree) await this.journal.annotate(IGNORED_TOPIC, 'tree', tree);
    }
    for (const path of remove) this.kept.delete(path);
    for (const { path } of write) this.kept.add(path);
    for (const path of [...groups.values()].flat()) this.saved.set(path, listing.get(path) ?? '');
    const changed = [...groups.keys()];
    return { changed, tooLarge: changed.filter((group) => this.tooLarge.has(group)) };
  }

  private get tree(): Checkpoint {
    const tree = this.journal.annotations(IGNORED_TOPIC).get('tree');
    return typeof tree === 'string' ? tree : NO_FILES;
  }

  /** The outermost ignored folder that holds the file, or else the file, if it is one to keep. */
  private groupOf(path: string): string | undefined {
    const isDependency = path.split('/').some((name) => ALWAYS_IGNORED.includes(name));
    return isDependency || !isSafePath(path) ? undefined : this.mirror.ignoredRoot(path);
  }

  private changedGroups(listing: Listing, settled: Listing): Map<string, string[]> {
    const groups = new Map<string, string[]>();
    for (const [path, stamp] of listing) {
      if (stamp === this.saved.get(path) || stamp !== settled.get(path) || this.mirror.records(path)) continue;
      const group = this.groupOf(path);
      if (group === undefined || this.tooLarge.has(group)) continue;
      if (!groups.has(group)) groups.set(group, []);
      groups.get(group)?.push(path);
    }
    return groups;
  }

  private async readWithinLimit(groups: Map<string, string[]>): Promise<FileEntry[]> {
    for (const [group, paths] of groups) if (paths.length > IGNORED_LIMIT.files) this.tooLarge.add(group);
    const fits = (path: string): boolean => !this.tooLarge.has(this.groupOf(path) ?? '');
    const [files, bytes] = [[] as FileEntry[], new Map<string, number>()];
    const leaveOut = (path: string): void => void this.tooLarge.add(this.groupOf(path) ?? path);
    for await (const file of this.mirror.read([...groups.values()].flat().filter(fits), leaveOut)) {
      const group = this.groupOf(file.path) ?? file.path;
      const total = (bytes.get(group) ?? 0) + file.content.length;
      bytes.set(group, total);
      if (total > IGNORED_LIMIT.bytes) leaveOut(file.path);
      else files.push(file);
    }
    return files.filter(({ path }) => fits(path));
  }
}
