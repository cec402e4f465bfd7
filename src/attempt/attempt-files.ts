import pLimit from 'p-limit';
import { changedPaths } from '../model/files.ts';
import type { IndexedStep, Step } from '../model/step.ts';
import type { Checkpoint } from '../model/text.ts';
import type { Journal } from '../store/journal.ts';
import type { TreeChanges } from '../store/object-store.ts';
import type { Store } from '../store/store.ts';
import { saveAttemptContainer, type AttemptContainer } from './attempt-container.ts';
import { containerLostNotice, heldBackNotice, ignoredNotice, notKeptNotice, tooManyNotice } from './file-notices.ts';
import { IgnoredFiles } from './ignored-files.ts';
import { OutsideFiles } from './outside-files.ts';
import { UnrecordedChange } from './unrecorded-change.ts';
import type { WorkingCopy } from './working-copy.ts';

interface Parts {
  store: Store;
  journal: Journal;
  copy: WorkingCopy;
  startContainer(files: Checkpoint): Promise<AttemptContainer>;
  append: (step: Step) => Promise<IndexedStep>;
}

const NOTHING: TreeChanges = { remove: [], write: [] };
/** A command that ends sooner than this has all its changes in its own step. */
const SHORT_COMMAND_MS = 3000;
/** Annotates the ignored files and folders that a step has named. */
const NAMED_TOPIC = 'ignored-files-named';

/** Keeps the working copy, the container and the journal in step, with one writer at a time. */
export class AttemptFiles {
  private readonly serial = pLimit(1);
  private readonly unrecorded: UnrecordedChange;
  private box?: AttemptContainer;
  private ignored?: IgnoredFiles;
  private outside?: OutsideFiles;
  /** Whose command ran last. What changes in the container afterwards is theirs. */
  private worker?: Step['actor'];
  private personWorked = false;
  /** For each running command, when it should have its changes recorded, if it has not ended by then. */
  private readonly deadlines = new Set<{ time: number }>();
  private tooMany = false;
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
    return this.serial(() => this.record(step));
  }

  /** Records edits, and gives a container that holds them. */
  ready(): Promise<AttemptContainer> {
    return this.serial(async () => {
      await this.record({});
      return this.box ?? this.use(await this.parts.startContainer(this.checkpoint));
    });
  }

  /** Takes up a container that holds the files after the last step. */
  async use(box: AttemptContainer): Promise<AttemptContainer> {
    this.box = box;
    this.ignored = new IgnoredFiles(box.mirror, this.parts.store.checkpoints, this.parts.journal);
    // Only a person's command leaves a container running, so what it has written since is theirs.
    if (box.adopted) this.worksNow('person');
    if (box.saved) return box;
    this.outside = new OutsideFiles(box.mirror, this.parts.store.checkpoints, this.parts.journal);
    await this.ignored.restore({ isThere: box.adopted });
    if (!box.adopted) await this.outside.restore();
    return box;
  }

  /** Keeps what is outside the working folder: a person's files, or in a step the whole container, if the task needs that. */
  saveContainer(): Promise<void> {
    return this.serial(async () => {
      const { store, journal, append } = this.parts;
      if (this.personWorked) await this.unlessLost(() => this.keepOutside());
      const container = await saveAttemptContainer(store.blobs, this.box);
      const last = journal.outlines.at(-1)?.saved;
      const ranSince = journal.outlines.slice((last?.step ?? -1) + 1).some(({ kind }) => kind === 'command');
      if (!container || (container === last?.container && !ranSince)) return;
      await append({
        kind: 'event',
        actor: 'system',
        event: 'container-saved',
        text: 'The container was saved.',
        container,
      });
    });
  }

  /**
   * Marks the start of a command. The returned function brings its changes back and appends its step.
   * A command that is `typed` at a terminal may run for hours, so its changes do not wait for its end.
   */
  async begin({ typed = false } = {}): Promise<{ box: AttemptContainer; end: (step: Step) => Promise<IndexedStep> }> {
    const deadline = { time: typed ? performance.now() + SHORT_COMMAND_MS : Infinity };
    this.deadlines.add(deadline);
    this.worksNow(typed ? 'person' : undefined);
    const box = await this.ready().catch((error: unknown) => {
      this.deadlines.delete(deadline);
      throw error;
    });
    const saved = new Set<string>();
    this.running.add(saved);
    const end = (step: Step): Promise<IndexedStep> => {
      if (step.kind !== 'event') this.worksNow(step.actor);
      return this.serial(() => this.bringBack(step, saved)).finally(
        () => this.running.delete(saved) && this.deadlines.delete(deadline),
      );
    };
    return { box, end };
  }

  /** The files as the container now has them. Its changes still wait for the step that made them. */
  soFar(): Promise<Checkpoint> {
    return this.serial(async () => {
      await this.record({});
      await this.collect();
      const [changes, { objects }] = [this.unclaimedChanges(), this.parts.store.checkpoints];
      return changes === NOTHING
        ? this.checkpoint
        : objects.editTree(this.checkpoint, (env) => objects.updateIndex(changes, { env }));
    });
  }

  /** Appends a step that a program has already taken in the container, with the changed files that are its own. */
  appendWithChanges(step: Step, owns?: (path: string) => boolean): Promise<IndexedStep> {
    this.worksNow(step.actor);
    return this.serial(() => this.bringBack(step, new Set(), owns));
  }

  /** Says whose the container's changes are from now on. Left out, they are the attempter's. */
  worksNow(actor: Step['actor'] | undefined): void {
    this.worker = actor;
    this.personWorked ||= actor === 'person';
  }

  /** Makes steps of all that has changed, on the host and in the container. It gives the cause if the container has gone. */
  recordAll(origin: Partial<Step> = {}): Promise<{ lost?: unknown }> {
    return this.serial(async () => {
      await this.record({});
      if (this.personWorked || this.parts.journal.header.attempter.type === 'person')
        await this.nameIgnored(await this.parts.copy.ignoredFiles());
      return this.unlessLost(async () => {
        await this.collect();
        await this.landUnclaimed(origin);
        await this.keepIgnored({ settledOnly: false });
      });
    });
  }

  /** Right after a person's command, it keeps what that command's step does not hold: ignored files, and those outside. */
  keepAfterCommand(): Promise<unknown> {
    return this.serial(async () => {
      await this.nameIgnored(await this.parts.copy.ignoredFiles());
      return this.unlessLost(async () => {
        await this.keepIgnored({ settledOnly: false });
        await this.keepOutside();
      });
    });
  }

  /** As `recordAll`, for a timer: it leaves a short command its changes, and looks at the host only if there are any. */
  poll(): Promise<unknown> {
    const mustWait = (): boolean => [...this.deadlines].some(({ time }) => time > performance.now());
    return this.serial(() =>
      this.unlessLost(async () => {
        if (!mustWait()) await this.collect();
        if (mustWait()) return;
        await this.landUnclaimed({});
        await this.keepIgnored({ settledOnly: true });
      }),
    );
  }

  /** Forgets the container. The next command gets a fresh one. */
  async dropContainer(): Promise<void> {
    await this.release()?.mirror.container.remove();
  }

  /** Forgets the container, and leaves it to the caller. */
  release(): AttemptContainer | undefined {
    const box = this.box;
    this.box = this.ignored = this.outside = undefined;
    this.unclaimed.clear();
    return box;
  }

  /** A container that has died is forgotten, and a step says so. Any other fault leaves it, and the work in it, alone. */
  private async unlessLost(use: () => Promise<unknown>): Promise<{ lost?: unknown }> {
    try {
      await use();
      return {};
    } catch (error) {
      const lost = await this.box?.mirror.causeOfLoss();
      if (!lost) throw error;
      await this.dropContainer().catch(() => {});
      await this.parts.append(containerLostNotice(lost));
      return { lost };
    }
  }

  private async landUnclaimed(origin: Partial<Step>): Promise<void> {
    // A save that is not yet a step must not be written over.
    if (this.unclaimed.size > 0) await this.record({});
    if (this.unclaimed.size === 0) return this.noteTooMany();
    const actor = this.worker ?? (this.parts.journal.header.attempter.type === 'agent' ? 'agent' : 'person');
    await this.landWithNotices({ kind: 'edit', actor, time: new Date().toISOString(), ...origin });
  }

  private async landWithNotices(step: Step, owns?: (path: string) => boolean): Promise<IndexedStep> {
    const { appended, held } = await this.land(step, this.claim(owns));
    if (held.length) await this.parts.append(heldBackNotice(held));
    await this.noteTooMany();
    return appended;
  }

  private async noteTooMany(): Promise<void> {
    if (this.tooMany) await this.parts.append(tooManyNotice());
    this.tooMany = false;
  }

  private async keepIgnored(options: { settledOnly: boolean }): Promise<void> {
    if (!this.personWorked || !this.ignored) return;
    const { changed, tooLarge } = await this.ignored.save(options);
    await this.nameIgnored(changed.filter((path) => !tooLarge.includes(path)));
    await this.nameIgnored(tooLarge, notKeptNotice);
  }

  private async keepOutside(): Promise<void> {
    await this.nameIgnored((await this.outside?.save()) ?? [], notKeptNotice);
  }

  /** Each is named once in an attempt. */
  private async nameIgnored(paths: string[], notice = ignoredNotice): Promise<void> {
    const { journal, append } = this.parts;
    const key = notice === ignoredNotice ? 'ignored' : 'not-kept';
    const named = new Set([journal.annotations(NAMED_TOPIC).get(key) ?? []].flat());
    const fresh = paths.filter((path) => !named.has(path));
    if (fresh.length === 0) return;
    await append(notice(fresh));
    await journal.annotate(NAMED_TOPIC, key, [...named, ...fresh]);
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
    const paths = changedPaths(changes);
    for (const saved of this.running) paths.forEach((path) => saved.add(path));
    // A dead container must not cost a save its step.
    await this.unlessLost(() => this.collect()).catch(() => {});
    const overwritten = await this.overwrite(paths, checkpoint);
    const step = await this.appendWithFiles(
      { kind: 'edit', actor: 'person', ...fields, overwritten },
      checkpoint,
      files,
    );
    await this.box?.mirror.send(changes).catch(() => this.dropContainer().catch(() => {}));
    return step;
  }

  private async bringBack(step: Step, saved: Set<string>, owns?: (path: string) => boolean): Promise<IndexedStep> {
    const { store, append } = this.parts;
    await this.record({});
    try {
      await this.collect();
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
    const container = await saveAttemptContainer(store.blobs, this.box);
    return this.landWithNotices({ ...step, overwritten, container }, owns);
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

  private async collect(): Promise<void> {
    if (!this.box) return;
    const { remove, write, tooMany } = await this.box.mirror.receive();
    for (const path of remove) this.unclaimed.set(path, undefined);
    for (const entry of write) this.unclaimed.set(entry.path, entry);
    this.tooMany ||= tooMany;
  }

  private claim(owns?: (path: string) => boolean): TreeChanges {
    const changes = this.unclaimedChanges(owns);
    for (const path of changedPaths(changes)) this.unclaimed.delete(path);
    return changes;
  }

  private unclaimedChanges(owns = (_path: string): boolean => true): TreeChanges {
    const changes: TreeChanges = { remove: [], write: [] };
    for (const [path, entry] of [...this.unclaimed].filter(([changed]) => owns(changed))) {
      if (entry) changes.write.push(entry);
      else changes.remove.push(path);
    }
    return changes.write.length + changes.remove.length > 0 ? changes : NOTHING;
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
