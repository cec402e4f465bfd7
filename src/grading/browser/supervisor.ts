import { createInterface } from 'node:readline';
import type { RunnerEvent } from '../../../runtime/grader/messages.ts';
import { BoundedOutput } from '../../host/bounded-output.ts';
import { machineFault } from '../../model/errors.ts';
import type { ContainerProcess } from '../../sandbox/sandbox.ts';

/** The host's end of the process that runs jobs in a grader's container. */
export class Supervisor {
  /** Rejects when the process is gone, as it is when the sandbox dies. */
  readonly lost: Promise<never>;
  /** Set once it has started again, since each later job has its tests in a folder of its own. */
  testsFolder?: string;
  private readonly events: RunnerEvent[] = [];
  private listener?: (event: RunnerEvent) => void;

  constructor(private readonly started: Promise<ContainerProcess>) {
    this.lost = started.then((process) => this.follow(process));
    this.lost.catch(() => {});
  }

  async send(line: string): Promise<void> {
    (await this.started).stdin.write(`${line}\n`);
  }

  /** The listener also gets what was said while there was none. */
  listen(listener: (event: RunnerEvent) => void): void {
    this.listener = listener;
    this.events.splice(0).forEach(listener);
  }

  /** After a job whose runner has stayed, and once the app's containers have gone. It says whether all is as new. */
  async startAgain(): Promise<boolean> {
    const answered = new Promise<boolean>((resolve) =>
      this.listen((event) => {
        if (event.type !== 'cleared' && event.type !== 'closed') return;
        this.listener = undefined;
        this.testsFolder = event.type === 'cleared' ? event.testsFolder : undefined;
        resolve(this.testsFolder !== undefined);
      }),
    );
    await this.send('');
    return Promise.race([answered, this.lost]);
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
            const event = JSON.parse(line) as RunnerEvent;
            if (this.listener) this.listener(event);
            else this.events.push(event);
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
}
