import { readdir, readFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { Job, RunnerEvent } from '../../../runtime/grader/messages.ts';
import { packageFile } from '../../host/package-files.ts';
import type { BrowserUse } from '../../model/browser-use.ts';
import type { FileChanges, FileEntry } from '../../model/files.ts';
import type { Container, ContainerProcess } from '../../sandbox/sandbox.ts';
import type { Execution } from '../execute.ts';
import { portIn } from './app-port.ts';
import { Supervisor } from './supervisor.ts';
import type { Runner } from './web-app-spec.ts';

/** In the grader's container. */
export const RUN_FOLDER = '/grader';
export const TESTS_FOLDER = `${RUN_FOLDER}/tests`;
const RUNTIME_FOLDER = 'node_modules/task-replay';
export const RUNNER_FOLDER = `${RUN_FOLDER}/${RUNTIME_FOLDER}`;

export interface FolderWrite {
  folder: string;
  changes: Partial<FileChanges>;
}

export interface RunnerOptions {
  /** `browse` is the `browser` tool's program. */
  runner: Runner | 'browse';
  fixedPort?: number;
  /** Set where the grader's image holds the runner's files. */
  hasRunner?: boolean;
  /** The folder of a trusted copy, where the tests run in one. */
  codebase?: string;
  /** Somebody will be waiting on its job, so the browser practises until that comes. */
  practise?: boolean;
  /** Puts something of ours beside the runner, and gives the variables that the runner starts with. */
  equip?: (grader: Container) => Promise<Record<string, string>>;
}

let runtime: Promise<FileEntry[]> | undefined;

/** The runner's own files, by their names. */
export function runnerFiles(): Promise<FileEntry[]> {
  const folder = packageFile('dist', 'runtime', 'grader');
  const read = async (name: string): Promise<FileEntry> => ({
    path: basename(name),
    mode: 'file',
    content: await readFile(join(folder, name)),
  });
  return (runtime ??= readdir(folder, { recursive: true }).then((names) =>
    Promise.all(names.filter((name) => /\.(cjs|py)$/.test(name)).map(read)),
  ));
}

export async function installRunner(grader: Container): Promise<void> {
  await grader.changeFiles(RUNNER_FOLDER, { write: await runnerFiles() });
}

const supervisors = new WeakMap<Container, Supervisor>();

/** Such tests may count on being in `TESTS_FOLDER`, as only a runner's first job is. */
export function namesRunFolder(writes: FolderWrite[]): boolean {
  const files = writes.flatMap(({ changes }) => changes.write ?? []);
  return files.some(({ content }) =>
    Buffer.from(content.buffer, content.byteOffset, content.length).includes(RUN_FOLDER),
  );
}

/** Clears a grader's container of its last job, and says whether it can take another. */
export async function clearForNextJob(grader: Container): Promise<boolean> {
  return (await supervisors.get(grader)?.startAgain()) ?? false;
}

async function startSupervisor(grader: Container, options: RunnerOptions, mayStay: boolean): Promise<ContainerProcess> {
  const { runner, fixedPort, hasRunner, codebase, practise, equip } = options;
  const equipment = await equip?.(grader);
  if (!hasRunner) await installRunner(grader);
  return grader.spawn(`exec "$TASK_REPLAY_NODE" ${RUNTIME_FOLDER}/supervisor.cjs ${runner}`, {
    cwd: RUN_FOLDER,
    env: {
      BASE_URL: `http://localhost:${await portIn(grader, fixedPort)}`,
      ...(practise && { TASK_REPLAY_PRACTISE: '1' }),
      ...(mayStay && { TASK_REPLAY_STAY: '1' }),
      ...(codebase && { TASK_REPLAY_CODEBASE: grader.resolve(codebase) }),
      ...equipment,
    },
  });
}

/** One job's test runner and browser, which get ready in an execution's `grader` container ahead of it. */
export class TestRunner {
  /** Rejects when the runner's supervisor is gone, as it is when the sandbox dies. */
  readonly lost: Promise<never>;
  /** The app shares a few files with a host, so no submission may run before those have been noted. */
  readonly mayLaunch: Promise<void>;
  private readonly grader: Container;
  private readonly supervisor: Supervisor;
  private readonly events: RunnerEvent[] = [];
  private job?: Job;
  private listener?: (event: RunnerEvent) => void;
  private becameWarm = (): void => {};
  private wasNoted = (): void => {};

  constructor(
    private readonly execution: Execution,
    options: RunnerOptions,
  ) {
    this.grader = execution.container('grader');
    this.supervisor =
      supervisors.get(this.grader) ?? new Supervisor(startSupervisor(this.grader, options, execution.hasHost));
    supervisors.set(this.grader, this.supervisor);
    this.lost = this.supervisor.lost;
    const gone = this.lost.catch(() => void (execution.usable = false));
    execution.settled = Promise.race([gone, new Promise<void>((resolve) => (this.becameWarm = resolve))]);
    this.mayLaunch = new Promise((resolve) => (this.wasNoted = resolve));
    if (!execution.hasHost || this.supervisor.testsFolder) this.wasNoted();
    this.supervisor.listen((event) => this.hear(event));
  }

  /** The runner reads the files while the app is built. */
  async assign(job: Job, writes: FolderWrite[], listener: (event: RunnerEvent) => void): Promise<void> {
    this.job = job;
    const { testsFolder = TESTS_FOLDER } = this.supervisor;
    for (const { folder, changes } of writes)
      await this.grader.changeFiles(folder === TESTS_FOLDER ? testsFolder : folder, changes);
    this.listener = listener;
    this.events.splice(0).forEach(listener);
    await this.supervisor.send(JSON.stringify(job));
  }

  /** The tests begin as soon as the app answers. */
  awaitApp(): Promise<void> {
    return this.supervisor.send('');
  }

  send(use: BrowserUse): Promise<void> {
    return this.supervisor.send(JSON.stringify(use).replace(/[\u2028\u2029]/g, '\\n'));
  }

  /** What the runner says from here on reaches nobody. */
  stopListening(): void {
    this.listener = () => {};
  }

  /** A job writes the tests in one. In the other it writes the patch, builds and starts. Evidence is read at its end. */
  private async getContainersReady(): Promise<void> {
    if (!this.job) await Promise.all([this.grader.getReady?.(0), this.execution.container('app').getReady?.(2)]);
    else if (this.job.purpose !== 'verdict') await this.grader.getReady?.(0);
  }

  private hear(event: RunnerEvent): void {
    if (event.type === 'closed') {
      this.execution.usable = false;
      this.execution.hostMayStay = Boolean(event.stays);
      this.becameWarm();
    }
    if (event.type === 'noted') this.wasNoted();
    if (event.type === 'warm') void this.getContainersReady().then(this.becameWarm);
    if (this.listener) this.listener(event);
    else this.events.push(event);
  }
}
