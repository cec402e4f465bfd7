import { readdir, readFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Job, RunnerEvent } from '../../../runtime/grader/messages.ts';
import { BoundedOutput } from '../../host/bounded-output.ts';
import { packageFile } from '../../host/package-files.ts';
import type { BrowserUse } from '../../model/browser-use.ts';
import { machineFault } from '../../model/errors.ts';
import type { FileChanges, FileEntry } from '../../model/files.ts';
import type { Container, ContainerProcess } from '../../sandbox/sandbox.ts';
import type { Execution } from '../execute.ts';
import { portIn } from './app-port.ts';
import type { Runner } from './web-app-spec.ts';

/** In the grader's container. */
export const RUN_FOLDER = '/grader';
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

/** A test runner and a browser, which start in an execution's `grader` container ahead of their one job. */
export class TestRunner {
  /** Rejects when the runner's supervisor is gone, as it is when the sandbox dies. */
  readonly lost: Promise<never>;
  private readonly grader: Container;
  private readonly supervisor: Promise<ContainerProcess>;
  private readonly events: RunnerEvent[] = [];
  private job?: Job;
  private listener?: (event: RunnerEvent) => void;
  private becameWarm = (): void => {};

  constructor(
    private readonly execution: Execution,
    options: RunnerOptions,
  ) {
    this.grader = execution.container('grader');
    this.supervisor = this.startSupervisor(options);
    this.lost = this.supervisor.then((supervisor) => this.follow(supervisor));
    const gone = this.lost.catch(() => void (execution.usable = false));
    execution.settled = Promise.race([gone, new Promise<void>((resolve) => (this.becameWarm = resolve))]);
  }

  /** The runner reads the files while the app is built. */
  async assign(job: Job, writes: FolderWrite[], listener: (event: RunnerEvent) => void): Promise<void> {
    this.job = job;
    for (const { folder, changes } of writes) await this.grader.changeFiles(folder, changes);
    this.listener = listener;
    this.events.splice(0).forEach(listener);
    (await this.supervisor).stdin.write(`${JSON.stringify(job)}\n`);
  }

  /** The tests begin as soon as the app answers. */
  async awaitApp(): Promise<void> {
    (await this.supervisor).stdin.write('\n');
  }

  async send(use: BrowserUse): Promise<void> {
    (await this.supervisor).stdin.write(`${JSON.stringify(use).replace(/[\u2028\u2029]/g, '\\n')}\n`);
  }

  /** What the runner says from here on reaches nobody. */
  stopListening(): void {
    this.listener = () => {};
  }

  private async startSupervisor({
    runner,
    fixedPort,
    hasRunner,
    codebase,
    practise,
    equip,
  }: RunnerOptions): Promise<ContainerProcess> {
    const equipment = await equip?.(this.grader);
    if (!hasRunner) await installRunner(this.grader);
    return this.grader.spawn(`exec "$TASK_REPLAY_NODE" ${RUNTIME_FOLDER}/supervisor.cjs ${runner}`, {
      cwd: RUN_FOLDER,
      env: {
        BASE_URL: `http://localhost:${await portIn(this.grader, fixedPort)}`,
        ...(practise && { TASK_REPLAY_PRACTISE: '1' }),
        ...(codebase && { TASK_REPLAY_CODEBASE: this.grader.resolve(codebase) }),
        ...equipment,
      },
    });
  }

  private async follow({ stdin, stdout, stderr, exited }: ContainerProcess): Promise<never> {
    const errors = new BoundedOutput(4000);
    stdin.on('error', () => {});
    stderr.on('data', (chunk: Buffer) => errors.add(chunk));
    const garbled = new Promise<never>((_, reject) =>
      createInterface(stdout)
        .on('error', () => {})
        .on('line', (line) => {
          try {
            this.hear(JSON.parse(line) as RunnerEvent);
          } catch (error) {
            // A line is cut short when the sandbox dies, and that is the cause to report.
            setTimeout(
              reject,
              2000,
              machineFault('runner-garbled', "The test runner's report cannot be read.", error),
            ).unref();
          }
        }),
    );
    const code = await Promise.race([exited, garbled]);
    throw machineFault(
      'runner-lost',
      `The grader's container stopped with exit code ${code}. ${errors.toString()}`.trim(),
    );
  }

  /** A job writes the tests in one. In the other it writes the patch, builds and starts. Evidence is read at its end. */
  private async getContainersReady(): Promise<void> {
    if (!this.job) await Promise.all([this.grader.getReady?.(1), this.execution.container('app').getReady?.(3)]);
    else if (this.job.purpose !== 'verdict') await this.grader.getReady?.(0);
  }

  private hear(event: RunnerEvent): void {
    if (event.type === 'closed') this.execution.usable = false;
    if (event.type === 'closed') this.becameWarm();
    if (event.type === 'warm') void this.getContainersReady().then(this.becameWarm);
    if (this.listener) this.listener(event);
    else this.events.push(event);
  }
}
