import type { TaskContext } from '../environment/environment.ts';
import { openApp, type ServedApp } from '../grading/open-app.ts';
import type { Task } from '../grading/task.ts';
import type { Ending } from '../model/attempt.ts';
import { badInput, messageOf } from '../model/errors.ts';
import type { ChangedFile } from '../model/files.ts';
import type { Grading } from '../model/grading.ts';
import type { IndexedStep, Step } from '../model/step.ts';
import type { Checkpoint } from '../model/text.ts';
import { anySignal, type Work } from '../model/work.ts';
import { exec, type ExecOptions } from '../sandbox/exec.ts';
import type { Container, Layer } from '../sandbox/sandbox.ts';
import type { NewAttempt } from '../store/attempts.ts';
import { NO_FILES } from '../store/checkpoints.ts';
import type { Journal } from '../store/journal.ts';
import type { Lease } from '../store/lease.ts';
import { startAttemptContainer } from './attempt-container.ts';
import { AttemptBrowser } from './attempt-browser.ts';
import { AttemptFiles } from './attempt-files.ts';
import { commandStep } from './command-step.ts';
import { createAttempt, forkAttempt, markEarlierLook } from './create.ts';
import { workingCopyKeptNotice } from './file-notices.ts';
import type { GradingRules } from '../grading/grade.ts';
import { gradeAttempt } from './grade-attempt.ts';
import { adoptAttemptContainer, isStillReady, markTakenOver, noteContainer } from './left-container.ts';
import { knownProposal } from './grade-patch.ts';
import { headerFor, noteGaps, taskOf } from './header.ts';
import { submissionOf } from '../grading/user-tool.ts';
import { assertMayChoose } from './one-pick.ts';
import { pollFiles } from './poll-files.ts';
import { UserToolCalls, type CallOptions } from './user-tool-calls.ts';
import { WorkingCopy, workingCopyPath } from './working-copy.ts';

/** Who takes a step, and the tool call behind it. A person's, unless it says otherwise. */
export type StepOrigin = Partial<Step>;

export interface Shell {
  container: Container;
  workdir: string;
}

/**
 * An attempt that this process is driving. Its container starts on first use and ends with `close`; all else is in the
 * store, so any process can resume it. Each long operation takes its own Work.
 */
export class LiveAttempt {
  readonly browser: AttemptBrowser;
  readonly calls: UserToolCalls;
  private readonly files: AttemptFiles;
  private readonly listeners = new Set<(step: IndexedStep) => void>();
  private readonly closing = new AbortController();
  private starting: Work = {};
  private layer?: Layer;
  private lasting = false;
  private polling = false;
  private paused = false;
  private takingOver?: Promise<void>;

  private constructor(
    private readonly base: TaskContext,
    readonly task: Task,
    readonly journal: Journal,
    private readonly copy: WorkingCopy,
    private readonly lease: Lease,
  ) {
    const startContainer = async (files: Checkpoint): ReturnType<typeof startAttemptContainer> =>
      startAttemptContainer(this.context(this.starting), task, journal, files, {
        layer: this.layer,
        lasting: this.lasting,
      });
    const parts = { store: base.store, journal, copy, startContainer, append: (step: Step) => this.append(step) };
    this.files = new AttemptFiles(parts, journal.summary.checkpoint ?? NO_FILES);
    this.browser = new AttemptBrowser({ ...this.context(), readings: undefined }, task, this.snapshot);
    this.calls = new UserToolCalls(() => this.context(), task, journal, this.snapshot);
  }

  static async start(context: TaskContext, task: Task, header: Partial<NewAttempt> = {}): Promise<LiveAttempt> {
    return LiveAttempt.resume(context, await createAttempt(context, task, header), task);
  }

  /** A new attempt with the files and the history that another had after a step. Step -1 is its start. */
  static async fork(
    context: TaskContext,
    parent: string,
    step: number,
    header: Partial<NewAttempt> = {},
  ): Promise<LiveAttempt> {
    return LiveAttempt.resume(context, await forkAttempt(context.store, parent, step, header));
  }

  /** Opens an attempt again, an ended one too. Edits made meanwhile become a step. */
  static async resume(context: TaskContext, id: string, loaded?: Task): Promise<LiveAttempt> {
    const { store } = context;
    const journal = await store.attempts.open(id);
    const lease = await store.leases.take(journal.id, `Attempt ${journal.id}`);
    try {
      await journal.refresh();
      const { header, checkpoint } = journal.summary;
      if (header.ending && header.ending.reason !== 'error') assertMayChoose(journal);
      const task = loaded ?? (await taskOf(header));
      if (!header.snapshot || !checkpoint) {
        throw badInput('no-files', `Attempt ${header.id} has no files. Re-run it first, which gives it checkpoints.`);
      }
      context.progress?.('Preparing the working copy');
      const folder = workingCopyPath(store, header.id, header.taskId);
      const copy = await WorkingCopy.open(store, folder, header.snapshot, checkpoint);
      if (header.ending || header.sandbox !== context.sandbox.kind) {
        const { sandbox, isolationGaps = [] } = await headerFor(context, task);
        const gaps = new Set([...(header.isolationGaps ?? []), ...isolationGaps]);
        await journal.update({ ending: null, sandbox, isolationGaps: [...gaps] });
      }
      const attempt = new LiveAttempt(context, task, journal, copy, lease);
      const left = await adoptAttemptContainer(context, task, journal, checkpoint);
      if (left) await attempt.files.use(left);
      await (left?.hasIdled ? attempt.replaceContainer() : attempt.recordEdits());
      return attempt;
    } catch (error) {
      await lease.release();
      throw error;
    }
  }

  get id(): string {
    return this.journal.id;
  }

  get workingCopy(): string {
    return this.copy.folder;
  }

  get snapshot(): Checkpoint {
    return this.journal.header.snapshot ?? NO_FILES;
  }

  /** The files after the last step. */
  get checkpoint(): Checkpoint {
    return this.files.checkpoint;
  }

  get container(): Container | undefined {
    return this.files.container?.mirror.container;
  }

  /** What the environment could not honour. Known once the container has started. */
  get warnings(): string[] {
    return this.files.container?.warnings ?? [];
  }

  /** Its store, sandbox and consent, with one operation's progress and cancelling. Closing cancels too. */
  context({ signal, progress }: Work = {}): TaskContext {
    return { ...this.base, progress, signal: anySignal(this.closing.signal, signal), readings: new WeakMap() };
  }

  /** Hears of each step that this object appends, once it is on disk. */
  onStep(listener: (step: IndexedStep) => void): { dispose(): void } {
    this.listeners.add(listener);
    return { dispose: () => this.listeners.delete(listener) };
  }

  async append(step: Step): Promise<IndexedStep> {
    await noteGaps(this.base, this.journal);
    if (step.actor === 'person') await markEarlierLook(this.journal);
    const appended = await this.journal.append(step);
    for (const listener of this.listeners) listener(appended);
    return appended;
  }

  /** Makes a step of whatever changed in the working copy, and sends it to the container, even while a command runs. */
  async recordEdits(origin: StepOrigin = {}): Promise<IndexedStep | undefined> {
    const step = await this.files.recordEdits(origin);
    if (step) this.calls.afterEdit(this.checkpoint);
    return step;
  }

  /** Makes steps of whatever has changed, in the working copy and in the container, where a program may still be running. */
  async recordAll(origin: StepOrigin = {}): Promise<void> {
    await this.files.recordAll(origin);
  }

  /** The files as a running program has left them so far. It makes no step of its changes. */
  filesSoFar(): Promise<Checkpoint> {
    return this.files.soFar();
  }

  /** Appends a step that a running program has taken, with the changed files that it `owns`: by default, all. */
  async appendWithChanges(step: Step, owns?: (path: string) => boolean): Promise<void> {
    if ((await this.files.appendWithChanges(step, owns)).files) this.calls.afterEdit(this.checkpoint);
  }

  /** The container for a person to work in, which is a fresh one if the last has died. From now on its changes become steps within seconds. */
  async shellForPerson(onError: (error: unknown) => void, work: Work = {}): Promise<Shell> {
    await this.recordAll();
    const shell = await this.shell(work);
    this.files.worksNow('person');
    if (!this.polling)
      void pollFiles(this.files, {
        signal: this.closing.signal,
        onError,
        onChange: () => this.calls.afterEdit(this.checkpoint),
      });
    this.polling = true;
    return shell;
  }

  /** Has the next command run in a container with this layer added. The grader never gets it. */
  async addLayer(layer: Layer): Promise<void> {
    if (this.layer?.key === layer.key) return;
    this.layer = layer;
    await this.replaceContainer();
  }

  /** Has the container outlast this process, where the sandbox can, until the attempt stops or has long been idle. */
  async keepContainer(): Promise<void> {
    this.lasting = this.base.sandbox.capabilities.keepsContainers;
    const box = this.files.container;
    // The user may have allowed a network since it started.
    if (box?.saved && !box.network && (await this.task.environment(this.context())).container.network)
      await this.replaceContainer();
  }

  changedFiles(): Promise<ChangedFile[]> {
    return this.base.store.checkpoints.changedFiles(this.snapshot, this.checkpoint);
  }

  patch(): Promise<Buffer> {
    return this.base.store.checkpoints.patch(this.snapshot, this.checkpoint);
  }

  /** The attempt container, started if need be, with the working copy's files in it. */
  async shell(work: Work = {}): Promise<Shell> {
    this.starting = work;
    await this.takeOverContainer();
    const { mirror, workdir } = await this.files.ready();
    return { container: mirror.container, workdir };
  }

  /** For a command that the caller runs, as a terminal does. `end` brings its changes back and appends its step. */
  async beginCommand(
    work: Work & { typed?: boolean } = {},
  ): Promise<Shell & { end: (step: Step) => Promise<IndexedStep> }> {
    this.starting = work;
    await this.takeOverContainer();
    const { box, end } = await this.files.begin(work);
    return { container: box.mirror.container, workdir: box.workdir, end };
  }

  /** Does something in the container, and appends the step that it gives, with the files that it changed. */
  async inContainer(use: (shell: Shell) => Promise<Step>, work: Work = {}): Promise<IndexedStep> {
    const command = await this.beginCommand(work);
    const step = await use(command).catch(async (error: unknown) => {
      const text = `A step broke off: ${messageOf(error)}`;
      await command.end({ kind: 'event', actor: 'system', event: 'fault', text, failed: true }).catch(() => {});
      throw error;
    });
    const appended = await command.end(step);
    if (appended.files) this.calls.afterEdit(this.checkpoint);
    return appended;
  }

  run(command: string, options: ExecOptions & Work & { origin?: StepOrigin } = {}): Promise<IndexedStep> {
    const { origin, progress: _progress, ...how } = options;
    return this.inContainer(async ({ container, workdir }) => {
      const [time, start] = [new Date().toISOString(), performance.now()];
      const result = await exec(container, command, { cwd: workdir, ...how, signal: this.context(options).signal });
      const step = await commandStep(this.base.store, command, result);
      await container.markRecorded?.(workdir);
      return { ...step, time, durationMs: Math.round(performance.now() - start), ...origin };
    }, options);
  }

  async userTool(options: Work & CallOptions & { origin?: StepOrigin } = {}): Promise<IndexedStep> {
    return this.append({ ...(await this.userToolStep(options)), ...options.origin });
  }

  /** Tries `files`, or the latest. The step's `output` is just what an attempter gets, and the caller appends it. */
  async userToolStep(options: Work & CallOptions, files?: Checkpoint): Promise<Step> {
    await this.browser.freePort();
    return this.calls.make(this.context(options), files ? Promise.resolve(files) : this.latest(), options);
  }

  async serve(work: Work = {}): Promise<ServedApp> {
    const context = this.context(work);
    const files = this.latest().then((checkpoint) => ({ snapshot: this.snapshot, checkpoint }));
    const submission = await submissionOf(context, this.task, files);
    return this.calls.undisturbed(() => openApp(context, this.task, submission));
  }

  async choose(proposal: string, reason: string, origin: StepOrigin = {}): Promise<IndexedStep> {
    assertMayChoose(this.journal);
    const text = await this.base.store.blobs.putText(reason);
    return this.append({
      kind: 'choice',
      actor: 'person',
      proposal: knownProposal(this.task, proposal),
      text,
      ...origin,
    });
  }

  /** `final` says that nothing will be done in the attempt afterwards. */
  async grade(options: Work & GradingRules & { final?: boolean } = {}): Promise<IndexedStep & { grading: Grading }> {
    await this.files.recordAll();
    await this.files.saveContainer();
    await this.browser.freePort();
    return this.calls.undisturbed(() => gradeAttempt(this.context(options), this, this.files, options));
  }

  /** Ends the attempt, which can still be resumed. The working copy stays if it has anything that the store does not: `unrecorded`. */
  async finish(ending: Ending, { keepWorkingCopy = false } = {}): Promise<{ unrecorded: string[] }> {
    let unrecorded: string[] = [];
    await this.shutDown(async () => {
      if (!keepWorkingCopy) unrecorded = await this.copy.unrecordedWork(this.checkpoint);
      if (unrecorded.length > 0) await this.append(workingCopyKeptNotice(this.workingCopy, unrecorded));
      await this.journal.update({ ending: { time: new Date().toISOString(), ...ending } });
      if (!keepWorkingCopy && unrecorded.length === 0) await WorkingCopy.remove(this.workingCopy);
    });
    return { unrecorded };
  }

  /** Lets go of the attempt, which stays open. */
  async close(): Promise<void> {
    const box = this.files.container;
    if (this.paused) return this.files.release()?.mirror.container.leave?.();
    await box?.mirror.container.markRecorded?.(box.workdir);
    return this.shutDown(async () => {
      const left = this.container?.leave && this.files.release();
      if (left) await noteContainer(this.base.store, this.id, left, this.checkpoint);
      left?.mirror.container.leave?.();
    });
  }

  /**
   * Right after `run` in a lasting container, it stores all that `close` would, and lets others take the attempt. Only
   * `unpause` or `close` may follow. It gives the lease's pause file, or nothing where the attempt can only be closed.
   */
  async pause(): Promise<string | undefined> {
    const box = this.files.container;
    if (!box?.mirror.container.leave || box.saved) return undefined;
    await this.files.keepAfterCommand();
    if (!this.container) return undefined;
    await noteContainer(this.base.store, this.id, box, this.checkpoint);
    const pauseFile = await this.lease.pause();
    this.paused = true;
    return pauseFile;
  }

  /** Says whether the attempt and its container are as they were left. If not, it stays paused for good. */
  async unpause(): Promise<boolean> {
    const box = this.files.container;
    const isAsLeft = box && WorkingCopy.isMade(this.workingCopy) && (await isStillReady(this.base.store, this.id, box));
    this.paused = !(isAsLeft && (await this.lease.unpause()));
    await (this.paused ? this.lease.release() : this.journal.refresh());
    if (box && !this.paused) await this.files.use({ ...box, adopted: true });
    return !this.paused;
  }

  /** Otherwise what a killed command had changed would stay in the container, and pass for the work of whoever comes next. */
  private takeOverContainer(): Promise<void> | undefined {
    if (this.lasting || !this.files.container?.adopted) return undefined;
    return (this.takingOver ??= this.recordAll().then(() => markTakenOver(this.base.store, this.id)));
  }

  private async replaceContainer(): Promise<void> {
    await this.files.recordAll();
    await this.files.saveContainer();
    await this.files.dropContainer();
  }

  private async shutDown(last: () => Promise<void>): Promise<void> {
    if (this.closing.signal.aborted) return;
    this.closing.abort();
    try {
      await this.files.recordAll();
      await this.files.saveContainer();
      await last();
      if (this.journal.header.ending) await this.base.store.searchIndex.add(this.journal.summary);
    } finally {
      // What a dead engine keeps is cleared as an orphan later.
      await this.files.dropContainer().catch(() => {});
      await this.browser.stop();
      await this.lease.release();
    }
  }

  private latest(): Promise<Checkpoint> {
    return this.files.recordAll().then(() => this.checkpoint);
  }
}
