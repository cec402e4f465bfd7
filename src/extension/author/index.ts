import * as vscode from 'vscode';
import type { TaskInfo } from '../../model/task.ts';
import { addReplayAction } from '../replay/registry.ts';
import { lostItsRow, pickTask, type AttemptArgument, type TaskArgument } from '../services/pick.ts';
import type { Services } from '../services/services.ts';
import { isInGraderFolder } from './grader-folder.ts';
import type { TestArgument } from './open-test.ts';
import type { StateArgument } from './pick-from-state.ts';
import type { GraderTests } from './test-explorer.ts';

const PYTEST_DEBUGGER = 'task-replay-pytest';

export function register(services: Services): void {
  let explorer: Promise<GraderTests> | undefined;
  const tests = (): Promise<GraderTests> =>
    (explorer ??= import('./test-explorer.ts').then(({ GraderTests }) => new GraderTests(services)));
  const commands = (): Promise<typeof import('./task-commands.ts')> => import('./task-commands.ts');
  const suggestions = (): Promise<typeof import('./suggestions.ts')> => import('./suggestions.ts');
  // With no argument, these commands take the task of the open file, which need not be the one that was clicked.
  const clicked = async <Argument>(given: Argument[]): Promise<Argument | TaskArgument> =>
    lostItsRow(given) ? { task: await pickTask(services, undefined) } : given[0];

  services.job('newTask', async () => (await import('./new-task.ts')).newTaskByQuestions(services));
  services.job('mine', async () => (await import('./mine.ts')).mineByQuestions(services));
  services.command('record', async (...given: TestArgument[]) =>
    (await import('./recorder.ts')).record(services, await clicked(given)),
  );
  services.job('suggestAssertions', async (...given: TestArgument[]) =>
    (await suggestions()).suggestForTest(services, await clicked(given)),
  );
  services.job('attemptIntoTest', async (attempt: AttemptArgument) =>
    (await suggestions()).suggestFromAttempt(services, attempt),
  );
  services.own(
    addReplayAction({
      id: 'into-test',
      title: 'Turn into a Test...',
      icon: 'beaker',
      when: ({ verdict, header }) => verdict === 'pass' && header.task?.kind === 'fix',
      run: (id) => vscode.commands.executeCommand('taskReplay.attemptIntoTest', id),
    }),
  );
  services.command('pickFromState', async (from: StateArgument) =>
    (await import('./pick-from-state.ts')).pickFromState(services, from),
  );
  services.command('previewAsAttempter', async (...given: TaskArgument[]) =>
    (await commands()).preview(services, await clicked(given)),
  );
  services.job('recordBackEnd', async (...given: TaskArgument[]) =>
    (await commands()).recordHar(services, await clicked(given)),
  );
  services.command('exportTask', async (task: TaskArgument) => (await commands()).exportAs(services, task));
  services.command('openTestReplay', async (item: vscode.TestItem | { test: vscode.TestItem }) =>
    (await tests()).openReplay('test' in item ? item.test : item),
  );
  services.command('showCoverage', async ({ task }: { task: TaskInfo }) => (await tests()).coverage.show([task]));

  let diagnostics: vscode.DiagnosticCollection | undefined;
  const check = async (document: vscode.TextDocument): Promise<void> => {
    if (document.uri.scheme !== 'file' || !document.uri.path.endsWith('/task.json')) return;
    if (!diagnostics) services.own((diagnostics = vscode.languages.createDiagnosticCollection('task.json')));
    diagnostics.set(document.uri, (await import('./task-file-problems.ts')).problemsOf(document));
  };
  // The Testing view appears only for someone who has a task of their own open.
  const discover = async (): Promise<void> => {
    const own = (await services.tasks.sources()).some(
      ({ origin, tasks }) => origin === 'workspace' && tasks.length > 0,
    );
    if (own || explorer) await (await tests()).refresh();
  };
  const opened = (document: vscode.TextDocument): void => {
    void services.guard(() => check(document));
    if (!isInGraderFolder(document.uri)) return;
    void services.guard(async () => (await tests()).refresh());
    void services.guard(async () => (await import('./types.ts')).provideTypes(services, document));
  };
  const start = setTimeout(() => {
    vscode.workspace.textDocuments.forEach(opened);
    void services.guard(discover);
  });
  services.own(
    new vscode.Disposable(() => clearTimeout(start)),
    services.tasks.onDidChange(() => services.guard(discover)),
    vscode.workspace.onDidOpenTextDocument(opened),
    vscode.window.onDidChangeVisibleTextEditors((editors) =>
      services.guard(async () => (await import('../attempt/opened-files.ts')).markOpenedFiles(services, editors)),
    ),
    vscode.workspace.onDidChangeTextDocument(({ document }) => services.guard(() => check(document))),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => diagnostics?.delete(uri)),
    vscode.debug.registerDebugAdapterDescriptorFactory(PYTEST_DEBUGGER, {
      createDebugAdapterDescriptor: ({ configuration }) =>
        new vscode.DebugAdapterServer(Number(configuration.port), '127.0.0.1'),
    }),
  );
}
