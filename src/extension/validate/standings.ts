import { dirname, join } from 'node:path';
import * as vscode from 'vscode';
import { Serial } from '../../host/serial.ts';
import type { Rule } from '../../model/review.ts';
import type { TaskInfo } from '../../model/task.ts';
import type { Standing } from '../../validate/review-summary.ts';
import type { Services } from '../services/services.ts';
import { attemptHere, isInside } from '../services/window-folders.ts';

export const QUEUE_KEY = 'validationQueue';
const QUIET_MS = 500;

export const keyOf = ({ path, id }: Pick<TaskInfo, 'path' | 'id'>): string => `${path}\0${id}`;

export const reviewRule = (): Rule =>
  vscode.workspace.getConfiguration('taskReplay').get('reviewRule') === 'majority' ? 'majority' : 'worst';

const made = new WeakMap<Services, Standings>();

/** What validation and review say of the listed tasks, for the Tasks tree, the Problems view and the review page. */
export class Standings {
  private readonly changed = new vscode.EventEmitter<Set<string>>();
  /** Gives the keys of the tasks whose standing changed. */
  readonly onDidChange = this.changed.event;
  private readonly known = new Map<string, Standing>();
  private readonly serial = new Serial();
  private readonly touched = new Set<string>();
  private problems?: vscode.DiagnosticCollection;
  private started?: Promise<void>;
  private timer?: NodeJS.Timeout;

  private constructor(private readonly services: Services) {}

  static of(services: Services): Standings {
    const standings = made.get(services) ?? new Standings(services);
    made.set(services, standings);
    return standings;
  }

  get(task: TaskInfo): Standing | undefined {
    return this.known.get(keyOf(task));
  }

  /** Reads them for the first time, and follows the files from then on. */
  start(): Promise<void> {
    return (this.started ??= this.watch().then(() => this.refresh()));
  }

  refresh(tasks?: TaskInfo[]): Promise<void> {
    return this.serial.run(async () => {
      const [{ standingsOf }, store] = await Promise.all([
        import('../../validate/review-summary.ts'),
        this.services.store(),
      ]);
      const standings = await standingsOf(store, tasks ?? (await this.services.tasks.list()).tasks, {
        rule: reviewRule(),
      });
      const gone = new Set(tasks ? [] : this.known.keys());
      const changed = new Set<string>();
      for (const standing of standings) {
        const key = keyOf(standing.task);
        if (JSON.stringify(standing) !== JSON.stringify(this.known.get(key))) changed.add(key);
        this.known.set(key, standing);
        gone.delete(key);
      }
      for (const key of gone) this.known.delete(key);
      if (changed.size + gone.size === 0) return;
      this.changed.fire(changed);
      // A finding may quote the grader, and a working copy's window is an attempter's.
      if (await attemptHere(store)) return;
      if (!this.problems)
        this.services.own((this.problems = vscode.languages.createDiagnosticCollection('Task Replay validation')));
      (await import('./problems.ts')).showProblems(this.problems, [...this.known.values()]);
    });
  }

  private async watch(): Promise<void> {
    const { services } = this;
    const results = join((await services.store()).folder, 'validations');
    const touch = ({ fsPath }: vscode.Uri): void => this.refreshSoon(fsPath);
    for (const pattern of ['**', new vscode.RelativePattern(vscode.Uri.file(results), '*.json')]) {
      const watcher = vscode.workspace.createFileSystemWatcher(pattern);
      services.own(watcher, watcher.onDidCreate(touch), watcher.onDidChange(touch), watcher.onDidDelete(touch));
    }
    services.own(
      services.tasks.onDidChange(() => this.refreshSoon('')),
      vscode.workspace.onDidChangeConfiguration((change) => {
        if (change.affectsConfiguration('taskReplay.reviewRule')) this.refreshSoon('');
      }),
      vscode.workspace.onDidSaveTextDocument(({ uri }) => touch(uri)),
      { dispose: () => clearTimeout(this.timer) },
    );
  }

  /** An empty path stands for every task. */
  private refreshSoon(path: string): void {
    if (/[\\/](\.git|node_modules)([\\/]|$)|\.partial$/.test(path)) return;
    this.touched.add(path);
    this.timer ??= setTimeout(() => {
      const paths = [...this.touched];
      this.touched.clear();
      this.timer = undefined;
      this.refreshAround(paths).catch((error: unknown) => this.services.log.warn(String(error)));
    }, QUIET_MS);
  }

  /** A file outside every task may be a snapshot or a review that lies beside some. */
  private async refreshAround(paths: string[]): Promise<void> {
    if (paths.includes('') || paths.length > 100) return this.refresh();
    const [{ tasks }, store, { reviewFolderOf }, { validationPath }] = await Promise.all([
      this.services.tasks.list(),
      this.services.store(),
      import('../../validate/review-folder.ts'),
      import('../../validate/results.ts'),
    ]);
    const places = tasks.map((task) => ({ task, own: [task.path, reviewFolderOf(task), validationPath(store, task)] }));
    const around = paths.flatMap((path) => {
      const owners = places.flatMap(({ task, own }) => (own.some((place) => isInside(place, path)) ? task : []));
      return owners.length > 0 ? owners : tasks.filter((task) => isInside(dirname(task.path), path));
    });
    if (around.length > 0) await this.refresh([...new Set(around)]);
  }
}
