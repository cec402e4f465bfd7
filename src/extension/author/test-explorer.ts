import { stripVTControlCharacters } from 'node:util';
import * as vscode from 'vscode';
import type { AuthoredTask, TestFile } from '../../author/authored-task.ts';
import { withOnlyTests } from '../../author/instrument.ts';
import { parseTests } from '../../author/parse-tests.ts';
import type { TestRequest, TestRuns } from '../../author/test-runs.ts';
import { badInput, messageOf } from '../../model/errors.ts';
import type { Grading } from '../../model/grading.ts';
import { agreeToLookAt } from '../attempt/look.ts';
import { setContextKeys } from '../services/context-keys.ts';
import { isCancellation } from '../services/dialogs.ts';
import type { Services } from '../services/services.ts';
import { isInside } from '../../host/path-within.ts';
import { SolutionCoverage } from './coverage.ts';
import { isInGraderFolder } from './grader-folder.ts';
import { taskAround } from '../services/task-around.ts';
import { childrenOf, idsOf, TestItems, textOf } from './test-items.ts';
import { report } from './test-results.ts';

/** Which code a profile runs, and how. */
interface Mode {
  /** `best` is the solution, where the task has one. */
  code: 'unfixed' | 'solved' | 'best' | 'attempt';
  kind: vscode.TestRunProfileKind;
}

interface Result {
  authored: AuthoredTask;
  grading: Grading;
  request: TestRequest;
  /** An attempt's work, where that is what ran. */
  patch?: Uint8Array;
  /** Made when its replay is first asked for, so that reruns are quick and do not fill the Attempts view. */
  attempt?: string;
}

const taskOf = (item: vscode.TestItem): vscode.TestItem => (item.parent ? taskOf(item.parent) : item);
const leavesOf = (item: vscode.TestItem): vscode.TestItem[] =>
  item.range ? [item] : childrenOf(item.children).flatMap(leavesOf);

/** Graders in the Test Explorer. It has its own controller and profiles, and so leaves Playwright's extension alone. */
export class GraderTests {
  private readonly controller = vscode.tests.createTestController('taskReplay.graders', 'Task Replay');
  readonly coverage: SolutionCoverage;
  private readonly items = new TestItems(this.controller);
  private readonly results = new Map<string, Result>();
  private refreshed: Promise<unknown> = Promise.resolve();

  constructor(private readonly services: Services) {
    const { controller } = this;
    const { Run, Debug } = vscode.TestRunProfileKind;
    const profiles = [
      ['Unfixed', Run, 'unfixed'],
      ['With Solution', Run, 'solved'],
      ['Debug', Debug, 'best'],
      ['Debug Unfixed', Debug, 'unfixed'],
      ['Debug on an Attempt...', Debug, 'attempt'],
    ] as const;
    for (const [label, kind, code] of profiles) {
      const mode = { kind, code };
      const handler = (request: vscode.TestRunRequest, token: vscode.CancellationToken): Promise<void> =>
        services.guard(() => (request.continuous ? this.watch(request, mode, token) : this.run(request, mode, token)));
      controller.createRunProfile(label, kind, handler, code === 'solved' || code === 'best', undefined, kind === Run);
    }
    this.coverage = new SolutionCoverage(services, controller, (request) =>
      [...new Set((request.include ?? childrenOf(controller.items)).map(taskOf))].flatMap(
        ({ id }) => this.items.tasks.get(id) ?? [],
      ),
    );
    controller.resolveHandler = (item) => item && this.items.resolve(item);
    controller.refreshHandler = () => this.refresh();
    let typing: NodeJS.Timeout | undefined;
    const changed = (uri: vscode.Uri): void => {
      if (uri.scheme !== 'file' || ![...this.items.tasks.keys()].some((folder) => isInside(folder, uri.fsPath))) return;
      clearTimeout(typing);
      typing = setTimeout(() => void services.guard(() => this.refresh()), 300);
    };
    const files = vscode.workspace.createFileSystemWatcher('**/grader/**');
    const watching = [files.onDidCreate, files.onDidChange, files.onDidDelete].map((event) => event(changed));
    services.own(
      controller,
      files,
      ...watching,
      services.attempts.onDidChangeBlindTasks(() => services.guard(() => this.refresh())),
      vscode.workspace.onDidChangeTextDocument(({ document }) => changed(document.uri)),
    );
  }

  /** Lists the workspace's tasks, and others whose files are open. Titles give a grader away, so no other task shows its tests. */
  refresh(): Promise<void> {
    const done = this.refreshed.then(async () => {
      const open = vscode.workspace.textDocuments.map(({ uri }) => uri).filter(({ scheme }) => scheme === 'file');
      const inWorkspace = (await this.services.tasks.sources()).flatMap(({ origin, tasks }) =>
        origin === 'workspace' ? tasks : [],
      );
      const others = await Promise.all(open.filter(isInGraderFolder).map(({ fsPath }) => taskAround(fsPath)));
      await this.items.show(
        [...inWorkspace, ...others.filter((task) => task !== undefined)],
        await this.services.attempts.blindTasks(),
      );
      const shown = childrenOf(this.controller.items);
      for (const task of shown)
        if (task.children.size > 0 || open.some(({ fsPath }) => isInside(task.id, fsPath)))
          await this.items.resolve(task);
      const graderFiles = shown.flatMap((task) => childrenOf(task.children)).map(({ uri }) => uri?.fsPath);
      await setContextKeys({ graderFiles });
    });
    this.refreshed = done.catch(() => {});
    return done;
  }

  async openReplay(item: vscode.TestItem): Promise<void> {
    const result = leavesOf(item)
      .map(({ id }) => this.results.get(id))
      .find(Boolean);
    if (!result) throw badInput('no-result', `${item.label} has no result in this window. Run it first.`);
    const { keepAsAttempt, withStates } = await import('../../author/test-runs.ts');
    const { authored, request, grading, patch } = result;
    result.attempt ??= await this.services.withContext('Taking browser states', async (context) =>
      keepAsAttempt(context, authored, await withStates(context, authored, request, grading), {
        solved: request.solved,
        patch,
      }),
    );
    await vscode.commands.executeCommand('taskReplay.openReplay', result.attempt);
  }

  /** Reruns a task's tests when one of its files is saved. The app for the next run is started as soon as the last has ended. */
  private async watch(request: vscode.TestRunRequest, mode: Mode, token: vscode.CancellationToken): Promise<void> {
    const runs = new (await import('../../author/test-runs.ts')).TestRuns();
    const watched = (): readonly vscode.TestItem[] => request.include ?? childrenOf(this.controller.items);
    let running: { done: Promise<unknown>; cancel?: vscode.CancellationTokenSource } = { done: Promise.resolve() };
    const rerun = (include: readonly vscode.TestItem[]): void => {
      running.cancel?.cancel();
      const cancel = new vscode.CancellationTokenSource();
      const again = new vscode.TestRunRequest(include, request.exclude, request.profile, true, true);
      running = {
        cancel,
        done: running.done.then(() => this.services.guard(() => this.run(again, mode, cancel.token, runs))),
      };
    };
    const saves = vscode.workspace.onDidSaveTextDocument(({ fileName }) => {
      const touched = watched().filter((item) => isInside(taskOf(item).id, fileName));
      if (touched.length > 0) rerun(touched);
    });
    token.onCancellationRequested(() => {
      saves.dispose();
      running.cancel?.cancel();
      void running.done.then(() => runs.cool());
    });
    if (new Set(watched().map(taskOf)).size === 1) rerun(watched());
  }

  private async run(
    request: vscode.TestRunRequest,
    mode: Mode,
    token: vscode.CancellationToken,
    warm?: TestRuns,
  ): Promise<void> {
    if (token.isCancellationRequested) return;
    this.services.requireTrust();
    await this.services.saveFirst();
    const roots = request.include ?? childrenOf(this.controller.items);
    const tasks = [...new Set(roots.map(taskOf))];
    await agreeToLookAt(
      this.services,
      tasks.flatMap(({ id }) => this.items.tasks.get(id) ?? []),
      "the grader's tests",
    );
    await this.refresh();
    for (const task of tasks) await this.items.resolve(task);
    const excluded = new Set(request.exclude?.flatMap(leavesOf));
    const tests = roots.flatMap(leavesOf).filter((test) => !excluded.has(test));
    const run = this.controller.createTestRun(request);
    const cancelled = new AbortController();
    for (const source of [token, run.token]) source.onCancellationRequested(() => cancelled.abort());
    for (const test of tests) run.enqueued(test);
    for (const task of tasks) {
      const own = tests.filter((test) => taskOf(test) === task);
      if (own.length === 0 || cancelled.signal.aborted) continue;
      for (const test of own) run.started(test);
      await this.runTask(run, task, own, mode, cancelled.signal, warm).catch((error: unknown) => {
        for (const test of own)
          if (cancelled.signal.aborted || isCancellation(error)) run.skipped(test);
          else run.errored(test, new vscode.TestMessage(messageOf(error)));
      });
    }
    run.end();
  }

  private async runTask(
    run: vscode.TestRun,
    task: vscode.TestItem,
    tests: vscode.TestItem[],
    mode: Mode,
    signal: AbortSignal,
    warm?: TestRuns,
  ): Promise<void> {
    const [{ authoredTask, hasSolution }, { TestRuns }] = await Promise.all([
      import('../../author/authored-task.ts'),
      import('../../author/test-runs.ts'),
    ]);
    const say = (text: string): void =>
      run.appendOutput(`${stripVTControlCharacters(text).replace(/\r?\n/g, '\r\n')}\r\n`);
    const info = this.items.tasks.get(task.id);
    if (!info) return;
    const [authored, context] = await Promise.all([
      authoredTask(info),
      this.services.context({ signal, progress: say }),
    ]);
    const solved = mode.code === 'solved' || (mode.code === 'best' && hasSolution(authored));
    const debugging = mode.kind === vscode.TestRunProfileKind.Debug ? await import('./debug.ts') : undefined;
    const { attempt, patch } =
      (mode.code === 'attempt' && (await debugging?.pickWork(this.services, context, authored))) || {};
    const paths = [...new Set(tests.map(({ parent }) => parent?.id ?? ''))];
    const request = { solved, attempt, files: await Promise.all(paths.map((path) => withOnly(path, tests))) };
    const grading = debugging
      ? await debugging.debug(this.services, context, authored, request, run)
      : await (warm ?? new TestRuns()).run(context, authored, request);
    const result = { authored, grading, request, patch };
    for (const { id } of tests) this.results.set(id, result);
    say(
      `${await context.store.blobs.getText(grading.log)}\n${info.id}, ${solved ? 'with the solution' : attempt ? "on the attempt's code" : 'unfixed'}: ${grading.reason}`,
    );
    report(run, tests, grading, authored.layout.grader);
    void warm?.warm(context, authored, request).catch(() => {});
  }
}

async function withOnly(path: string, items: vscode.TestItem[]): Promise<TestFile> {
  const source = parseTests(await textOf(path), path);
  const ids = idsOf(path, source.tests);
  return {
    path,
    text: withOnlyTests(
      source,
      source.tests.filter((_, index) => items.some(({ id }) => id === ids[index])),
    ),
  };
}
