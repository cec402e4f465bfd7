import * as vscode from 'vscode';
import type { TaskContext } from '../../environment/environment.ts';
import type { TaskInfo } from '../../model/task.ts';
import type { Work } from '../../model/work.ts';
import type { Store } from '../../store/store.ts';
import { AgentControlsSlot } from './agent-controls.ts';
import { AttemptList } from './attempt-list.ts';
import type { Basics } from './basics.ts';
import { askConsent, showError, withProgress } from './dialogs.ts';
import { LiveAttempts } from './live-attempts.ts';
import { Sandboxes, type SandboxChoice } from './sandboxes.ts';
import { pathSetting } from './settings.ts';
import { TaskCatalogue } from './task-catalogue.ts';
import { Trust } from './trust.ts';

const showInStatusBar = (message: string): unknown =>
  vscode.window.setStatusBarMessage(`Task Replay: ${message}`, 2000);

/** What every feature shares. Making it reads no file and loads no library. */
export class Services implements Basics {
  readonly log = vscode.window.createOutputChannel('Task Replay', { log: true });
  readonly sandboxes: Sandboxes;
  readonly tasks: TaskCatalogue;
  readonly attempts: AttemptList;
  readonly live: LiveAttempts;
  readonly trust = new Trust(this);
  readonly agentControls = new AgentControlsSlot();
  private readonly jobs = new Map<string, Promise<unknown>>();
  private opened?: Promise<Store>;

  constructor(readonly extension: vscode.ExtensionContext) {
    this.sandboxes = new Sandboxes(this);
    this.tasks = new TaskCatalogue(this);
    this.attempts = new AttemptList(this);
    this.live = new LiveAttempts(this);
  }

  /** Disposes of these when the window closes. */
  own(...disposables: vscode.Disposable[]): void {
    this.extension.subscriptions.push(...disposables);
  }

  /** Registers `taskReplay.NAME`. An error that the handler throws is shown to the user. */
  command<Arguments extends unknown[]>(name: string, handler: (...args: Arguments) => unknown): void {
    this.own(
      vscode.commands.registerCommand(`taskReplay.${name}`, (...args: Arguments) => this.guard(() => handler(...args))),
    );
  }

  /** As `command`, for one that starts work. A second click on the same task, attempt or run joins the first. */
  job<Arguments extends unknown[]>(name: string, handler: (...args: Arguments) => unknown): void {
    this.command(name, (...args: Arguments) =>
      this.once([name, subjectOf(args[0]) ?? this.live.shown], () => handler(...args)),
    );
  }

  /** While work with this key is under way, a call starts nothing and gets its result. Only the first hears of its error. */
  once<T>(key: unknown[], start: () => T | PromiseLike<T>): Promise<T> {
    const name = JSON.stringify(key);
    const running = this.jobs.get(name) as Promise<T> | undefined;
    if (running) return running.catch(() => Promise.reject(new vscode.CancellationError()));
    const started = Promise.resolve()
      .then(start)
      .finally(() => this.jobs.delete(name));
    this.jobs.set(name, started);
    return started;
  }

  /** Runs something that nobody waits for, and shows its error. */
  async guard<T>(run: () => T | PromiseLike<T>): Promise<T | undefined> {
    try {
      return await run();
    } catch (error) {
      showError(this.log, error);
      return undefined;
    }
  }

  store(): Promise<Store> {
    this.opened ??= import('../../store/store.ts')
      .then(({ Store }) => Store.open(pathSetting('store'), showInStatusBar))
      .catch((error: unknown) => {
        this.opened = undefined;
        throw error;
      });
    return this.opened;
  }

  /** Call it before anything that runs a task's or a model's code. `context` does. */
  requireTrust(): void {
    this.trust.require();
  }

  withProgress<T>(title: string, run: (work: Required<Work>) => Promise<T>): Promise<T> {
    return withProgress(this.log, title, run);
  }

  /** Call it before reading a task that is about to run, so that what runs is what the editor shows. `context` does. */
  async saveFirst(): Promise<void> {
    const unsaved = vscode.workspace.textDocuments.filter(({ isDirty, uri }) => isDirty && uri.scheme === 'file');
    if (unsaved.length > 0) await (await import('./save-first.ts')).saveTaskFiles(this, unsaved);
  }

  /** For work that shows its own progress. */
  async context(work: Work = {}, choice: SandboxChoice = {}): Promise<TaskContext> {
    this.requireTrust();
    await this.saveFirst();
    const [store, sandbox] = await Promise.all([this.store(), this.sandboxes.open(choice)]);
    this.trust.require(sandbox);
    const caseModels: TaskContext['caseModels'] = async () => (await import('../cases/models.ts')).caseModels(this);
    return { ...work, store, sandbox, consent: askConsent, caseModels };
  }

  /** Runs a part of a task under a notification with Cancel. */
  async withContext<T>(title: string, run: (context: TaskContext) => Promise<T>, choice?: SandboxChoice): Promise<T> {
    this.requireTrust();
    return this.withProgress(title, async (work) => run(await this.context(work, choice)));
  }

  /** Leaves open attempts ready to be resumed, and no container behind. */
  async close(): Promise<void> {
    await this.live.closeAll();
    await this.sandboxes.closeAll();
  }
}

/** What a command's first argument names. */
function subjectOf(argument: unknown): unknown {
  if (typeof argument === 'string') return argument;
  const { attemptId, runId, task, path } = (argument ?? {}) as {
    attemptId?: string;
    runId?: string;
    task?: TaskInfo;
    path?: string;
  };
  return attemptId ?? runId ?? task?.id ?? path;
}
