import pLimit from 'p-limit';
import * as vscode from 'vscode';
import type { ListedAttempt } from '../../model/attempt-row.ts';
import type { Problem } from '../../model/errors.ts';
import { isBlind } from '../../model/hidden.ts';
import type { Basics } from './basics.ts';
import { setContextKeys } from './context-keys.ts';

const SETTLE_MS = 40;

/** The store's attempts, kept up to date whichever process writes them. */
export class AttemptList {
  /** The journals that the last `list` could not read. */
  problems: Problem[] = [];
  private readonly changed = new vscode.EventEmitter<ReadonlySet<string>>();
  /** Gives the ids that changed. It starts to fire after the first `list` or `watch`. */
  readonly onDidChange = this.changed.event;
  private listed?: Promise<ListedAttempt[]>;
  private readonly serial = pLimit(1);
  private watching = false;
  private empty = false;
  private changes = 0;
  private pending?: Set<string>;

  constructor(private readonly services: Basics) {}

  /** Newest first. */
  list(): Promise<ListedAttempt[]> {
    this.listed ??= this.serial(() => this.read()).catch((error: unknown) => {
      this.listed = undefined;
      throw error;
    });
    return this.listed;
  }

  /** The ids of the tasks that the person is trying blind. No view may show their hidden material unasked. */
  async blindTasks(): Promise<Set<string>> {
    return new Set((await this.list()).filter(isBlind).flatMap(({ header }) => header.taskId ?? []));
  }

  onDidChangeBlindTasks(listener: () => unknown): vscode.Disposable {
    const read = (): Promise<string> =>
      this.blindTasks().then(
        (ids) => JSON.stringify([...ids]),
        () => '',
      );
    let known = read();
    return this.onDidChange(async () => {
      const [before, now] = [known, (known = read())];
      if ((await before) !== (await now)) listener();
    });
  }

  async watch(): Promise<void> {
    const store = await this.services.store();
    if (this.watching) return;
    this.watching = true;
    this.services.own(store.attempts.watch((id) => this.touch(id)));
  }

  /** Says that an attempt changed, where no file watcher would. */
  touch(id = ''): void {
    // A listing that waits for its turn will see this change. One more for each step would pile up.
    if (this.serial.pendingCount === 0) this.listed = undefined;
    this.changes++;
    this.markEmpty(false);
    if (this.pending) return void this.pending.add(id);
    const ids = (this.pending = new Set([id]));
    setTimeout(() => {
      this.pending = undefined;
      this.changed.fire(ids);
    }, SETTLE_MS);
  }

  private async read(): Promise<ListedAttempt[]> {
    const { changes } = this;
    await this.watch();
    const problems: Problem[] = [];
    const { attempts } = await this.services.store();
    const summaries = await attempts.list({ onProblem: (problem) => problems.push(problem) });
    this.problems = problems;
    this.markEmpty(summaries.length === 0 && changes === this.changes);
    return summaries;
  }

  /** Hides the commands that need an attempt, once it is known that there is none. */
  private markEmpty(empty: boolean): void {
    if (empty !== this.empty) void setContextKeys({ noAttempts: empty });
    this.empty = empty;
  }
}
