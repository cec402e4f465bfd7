// Starting the command line and taking up a large attempt take ten times as long as a short command. So `attempt exec`
// leaves a process behind, which runs the next ones. Between commands it holds no lease and nothing unsaved, so it may
// be killed at any time, and it ends as soon as anything else takes the attempt.
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { createServer, type Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { EXECS_A_COMMAND } from '../../attempt/left-container.ts';
import { LiveAttempt } from '../../attempt/live-attempt.ts';
import type { TaskContext } from '../../environment/environment.ts';
import { anySignal } from '../../model/work.ts';
import { beforeShowingWork } from '../../replay/looks.ts';
import { runCommand } from '../exec-command.ts';
import { harmless, printedFailure, printedOutcome } from '../printing.ts';
import type { ExecRequest, ResidentReply } from './address.ts';

const IDLE_MS = 5 * 60_000;
const LOOK_MS = 100;

export class Resident {
  private attempt?: LiveAttempt;
  private busy?: Promise<void>;
  private lastUse = Date.now();

  constructor(
    private readonly context: TaskContext,
    private readonly id: string,
    /** The file that shows that nobody has taken the attempt since the last command. */
    private pauseFile: string | undefined,
  ) {}

  /** Resolves once it is no longer wanted, or the context's signal has come. */
  async serve(path: string): Promise<void> {
    await rm(path, { force: true });
    const server = createServer((socket) => this.accept(socket)).listen(path);
    await once(server, 'listening');
    while (this.busy || this.isWanted) await sleep(LOOK_MS);
    this.pauseFile = undefined;
    server.close();
    await this.attempt?.close();
  }

  private get isWanted(): boolean {
    const isIdle = Date.now() - this.lastUse > IDLE_MS;
    return !isIdle && !this.context.signal?.aborted && this.pauseFile !== undefined && existsSync(this.pauseFile);
  }

  private accept(socket: Socket): void {
    socket.on('error', () => {});
    if (this.busy || !this.isWanted) return void socket.destroy();
    this.pauseFile = undefined;
    this.busy = this.answer(socket)
      .catch(() => {})
      .finally(() => {
        this.busy = undefined;
        this.lastUse = Date.now();
        socket.end();
      });
  }

  private async answer(socket: Socket): Promise<void> {
    const lines = createInterface(socket).on('error', () => {});
    const reply = (message: ResidentReply): void => void socket.write(`${JSON.stringify(message)}\n`);
    const cancel = new AbortController();
    socket.on('close', () => cancel.abort());
    const [line] = (await once(lines, 'line', { signal: cancel.signal })) as [string];
    lines.on('line', () => cancel.abort());
    const { command, json } = JSON.parse(line) as ExecRequest;
    const attempt = await this.takeAttempt();
    if (!attempt) return;
    reply({ begun: true });
    const progress = (message: string): void => reply({ stderr: `${harmless(message)}\n` });
    const work = { signal: anySignal(cancel.signal, this.context.signal), progress };
    try {
      await beforeShowingWork(this.context.store, attempt.journal, work);
      const outcome = await runCommand(attempt, work, command);
      this.pauseFile = await attempt.pause();
      if (!this.pauseFile) await attempt.close();
      reply(printedOutcome(outcome, json));
      void attempt.container?.getReady?.(EXECS_A_COMMAND);
    } catch (error) {
      await attempt.close().catch(() => {});
      reply(printedFailure(error, work.signal.aborted, json));
    }
  }

  /** Gives nothing where a container would have to start. That may need a question, which only the command line can ask. */
  private async takeAttempt(): Promise<LiveAttempt | undefined> {
    if (this.attempt) return (await this.attempt.unpause()) ? this.attempt : undefined;
    this.attempt = await LiveAttempt.resume(this.context, this.id);
    if (this.attempt.container) return this.attempt;
    await this.attempt.close();
    return undefined;
  }
}
