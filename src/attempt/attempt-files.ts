import { Serial } from '../host/serial.ts';
import type { IndexedStep, Step } from '../model/step.ts';
import type { Checkpoint } from '../model/text.ts';
import type { TreeChanges } from '../store/object-store.ts';
import type { Store } from '../store/store.ts';
import type { AttemptContainer } from './attempt-container.ts';
import { COMMAND_CHANGES_LIMIT } from './mirror.ts';
import { UnrecordedChange } from './unrecorded-change.ts';
import type { WorkingCopy } from './working-copy.ts';

interface Parts {
  store: Store;
  copy: WorkingCopy;
  startContainer(files: Checkpoint): Promise<AttemptContainer>;
  append: (step: Step) => Promise<IndexedStep>;
}

const pathsOf = ({ remove, write }: TreeChanges): string[] => [...remove, ...write.map(({ path }) => path)];
const NOTHING: TreeChanges = { remove: [], write: [] };

/** Keeps the working copy, the container and the journal in step, with one writer at a time. */
export class AttemptFiles {
  private readonly serial = new Serial();
  private readonly unrecorded: UnrecordedChange;
  private box?: AttemptContainer;
  /** For each running command, the paths saved since it began. */
  private readonly running = new Set<Set<string>>();
  /** What the container changed, that a save made us fetch early and no step has yet claimed. */
  private unclaimed = new Map<string, TreeChanges['write'][number] | undefined>();

  constructor(
    private readonly parts: Parts,
    /** The files after the last step. */
    public checkpoint: Checkpoint,
  ) {
    this.unrecorded = new UnrecordedChange(parts.copy, parts.store.checkpoints.objects);
  }

  get container(): AttemptContainer | undefined {
    return this.box;
  }

  /** Makes a step of whatever changed on the host, and sends it to the container if there is one. */
  recordEdits(step: Partial<Step> = {}): Promise<IndexedStep | undefined> {
    return this.serial.run(() => this.record(step));
  }

  /** Records edits, and gives a container that holds them. */
  ready(): Promise<AttemptContainer> {
    return this.serial.run(async () => {
      await this.record({});
      return (this.box ??= await this.parts.startContainer(this.checkpoint));
    });
  }

  /** Marks the start of a command. The returned function brings its changes back and appends its step. */
  async begin(): Promise<{ box: AttemptContainer; end: (step: Step) => Promise<IndexedStep> }> {
    const box = await this.ready();
    const saved = new Set<string>();
    this.running.add(saved);
    const end = (step: Step): Promise<IndexedStep> =>
      this.serial.run(() => this.bringBack(step, saved)).finally(() => this.running.delete(saved));
    return { box, end };
  }

  /** Brings back what a program that is still running has changed. With no change there is no step. */
  recordContainerChanges(step: Step): Promise<IndexedStep | undefined> {
    return this.serial.run(async () => {
      await this.record({});
      await this.collect();
      return this.unclaimed.size > 0 ? this.bringBack(step, new Set()) : undefined;
    });
  }

  /** Forgets the container. The next command gets a fresh one. */
  async dropContainer(): Promise<void> {
    const box = this.box;
    this.box = undefined;
    this.unclaimed.clear();
    await box?.mirror.container.remove();
  }

  private async record(fields: Partial<Step>): Promise<IndexedStep | undefined> {
    const { copy, store } = this.parts;
    await this.unrecorded.undo(this.checkpoint);
    const checkpoint = await copy.checkpoint();
    if (checkpoint === this.checkpoint) return undefined;
    const [changes, files] = await Promise.all([
      store.checkpoints.objects.diff(this.checkpoint, checkpoint),
      store.checkpoints.changedFiles(this.checkpoint, checkpoint),
    ]);
    const paths = pathsOf(changes);
    for (const saved of this.running) paths.forEach((path) => saved.add(path));
    // A dead container must not cost a save its step.
    await this.collect().catch(() => this.dropContainer().catch(() => {}));
    const overwritten = await this.overwrite(paths, checkpoint);
    const step = await this.appendWithFiles(
      { kind: 'edit', actor: 'person', ...fields, overwritten },
      checkpoint,
      files,
    );
    await this.box?.mirror.send(changes).catch(() => this.dropContainer().catch(() => {}));
    return step;
  }

  private async bringBack(step: Step, saved: Set<string>): Promise<IndexedStep> {
    const { store, append } = this.parts;
    await this.record({});
    let tooMany: boolean;
    try {
      tooMany = await this.collect();
    } catch (error) {
      await append(step);
      await this.dropContainer().catch(() => {});
      throw error;
    }
    const contested = [...saved].filter((path) => this.unclaimed.has(path));
    const overwritten = await this.overwrite(contested, this.checkpoint);
    if (contested.length) {
      const write = await store.checkpoints.objects.entries(this.checkpoint, contested);
      await this.box?.mirror.send({ write, remove: contested.filter((path) => !write.some((e) => e.path === path)) });
    }
    const { appended, held } = await this.land({ ...step, overwritten }, this.claim());
    for (const [event, text] of notices(held, tooMany)) await append({ kind: 'event', actor: 'system', event, text });
    return appended;
  }

  /** The files and their step, both or neither. */
  private async land(step: Step, changes: TreeChanges): Promise<{ appended: IndexedStep; held: string[] }> {
    if (changes === NOTHING) return { appended: await this.appendWithFiles(step, this.checkpoint), held: [] };
    try {
      await this.unrecorded.note(this.checkpoint, changes);
      const held = await this.parts.copy.change(changes);
      const appended = await this.appendWithFiles(step, await this.parts.copy.tree());
      await this.unrecorded.forget();
      return { appended, held };
    } catch (error) {
      // It holds files that the journal does not.
      await this.dropContainer().catch(() => {});
      throw error;
    }
  }

  private async collect(): Promise<boolean> {
    if (!this.box) return false;
    const { remove, write, tooMany } = await this.box.mirror.receive();
    for (const path of remove) this.unclaimed.set(path, undefined);
    for (const entry of write) this.unclaimed.set(entry.path, entry);
    return tooMany;
  }

  private claim(): TreeChanges {
    if (this.unclaimed.size === 0) return NOTHING;
    const changes: TreeChanges = { remove: [], write: [] };
    for (const [path, entry] of this.unclaimed) {
      if (entry) changes.write.push(entry);
      else changes.remove.push(path);
    }
    this.unclaimed = new Map();
    return changes;
  }

  /** The save wins. The container's version of each of these paths, where it differs, is kept as a blob. */
  private async overwrite(paths: string[], winner: Checkpoint): Promise<Step['overwritten']> {
    const { checkpoints, blobs } = this.parts.store;
    const overwritten: Step['overwritten'] = [];
    for (const path of paths.filter((saved) => this.unclaimed.has(saved))) {
      const [lost, [won]] = [this.unclaimed.get(path), await checkpoints.objects.entries(winner, [path])];
      this.unclaimed.delete(path);
      if (lost?.object === won?.object) continue;
      const [file] = await checkpoints.objects.getFiles(lost ? [lost] : []);
      overwritten.push({ path, blob: file && (await blobs.put(file.content)) });
    }
    return overwritten.length ? overwritten : undefined;
  }

  private async appendWithFiles(step: Step, checkpoint: Checkpoint, known?: Step['files']): Promise<IndexedStep> {
    const files = known ?? (await this.parts.store.checkpoints.changedFiles(this.checkpoint, checkpoint));
    const appended = await this.parts.append({ ...step, checkpoint, files: files.length ? files : undefined });
    this.checkpoint = checkpoint;
    return appended;
  }
}

function* notices(held: string[], tooMany: boolean): Generator<[event: string, text: string]> {
  if (held.length) {
    const why = 'In the patch, but kept out of the working copy, where they could reach or run things on this machine';
    yield ['held-back', `${why}: ${held.slice(0, 20).join(', ')}`];
  }
  if (tooMany) {
    const limit = `${COMMAND_CHANGES_LIMIT.files} files or ${COMMAND_CHANGES_LIMIT.bytes / 2 ** 30} GB`;
    yield [
      'too-many-files',
      `The command changed more than ${limit}. The rest stay in the container, out of the patch.`,
    ];
  }
}
