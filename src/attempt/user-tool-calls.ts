import { setTimeout as sleep } from 'node:timers/promises';
import type { TaskContext } from '../environment/environment.ts';
import { hasSpareCore } from '../grading/machine-load.ts';
import type { ActionListener } from '../grading/plan.ts';
import { Pool } from '../grading/pool.ts';
import type { Task } from '../grading/task.ts';
import { turns } from '../grading/turns.ts';
import { submissionOf, trySubmission, warmUserTool } from '../grading/user-tool.ts';
import type { Step } from '../model/step.ts';
import type { Checkpoint } from '../model/text.ts';
import { anySignal } from '../model/work.ts';
import type { Journal } from '../store/journal.ts';
import { lastUserToolRuns } from './whole-state.ts';

/** Edits often come several at once. */
const QUIET_MS = 250;
/** With no call by then, another edit is likely, and it needs fresh containers. Starting those sooner would slow the call. */
const CALL_DUE_MS = 5000;

interface Build {
  files: Checkpoint;
  stop: AbortController;
  state: 'due' | 'running' | 'ended';
}

export interface CallOptions {
  onAction?: ActionListener;
  /** Steps that the journal does not have yet. */
  unwritten?: Step[];
}

/** An attempt's calls of the user tool. After the first, the next is got ready while the attempter thinks. */
export class UserToolCalls {
  private isExpected = false;
  private running = 0;
  private build?: Build;

  constructor(
    private readonly context: () => TaskContext,
    private readonly task: Task,
    private readonly journal: Journal,
    private readonly snapshot: Checkpoint,
  ) {}

  /** Waiting containers go after some idle minutes, and an edit is the sign that they are wanted again. */
  afterEdit(files: Checkpoint): void {
    if (!this.isExpected || this.build?.files === files) return;
    this.dropBuild();
    this.build = { files, stop: new AbortController(), state: 'due' };
    this.getReady(this.context(), this.build).catch(() => {});
  }

  /** The step is the caller's to append. */
  async make(context: TaskContext, files: Promise<Checkpoint>, { onAction, unwritten }: CallOptions): Promise<Step> {
    const { task, snapshot } = this;
    const [submission, last, tried] = await Promise.all([
      submissionOf(
        context,
        task,
        files.then((checkpoint) => ({ snapshot, checkpoint })),
      ),
      lastUserToolRuns(context.store, this.journal, unwritten),
      files,
    ]);
    if (this.build?.files !== tried || this.build.state === 'due') this.dropBuild();
    const call = this.counted(trySubmission(context, task, submission, onAction, last));
    const { step } = await call.finally(() => this.build?.files === tried && this.dropBuild());
    this.isExpected = true;
    return step;
  }

  /** For whatever else builds the app, or times it. No build runs beside it. */
  async undisturbed<Result>(work: () => Promise<Result>): Promise<Result> {
    const wasRunning = this.build?.state === 'running';
    if (this.build?.state !== 'ended') this.dropBuild();
    return this.counted(work()).finally(() => wasRunning && this.warm());
  }

  private counted<Result>(work: Promise<Result>): Promise<Result> {
    this.running++;
    return work.finally(() => this.running--);
  }

  /** A fault is left for the call to meet. */
  private warm(): void {
    const context = this.context();
    if (!context.signal?.aborted) warmUserTool(context, this.task).catch(() => {});
  }

  private dropBuild(): void {
    this.build?.stop.abort();
    this.build = undefined;
  }

  private async getReady(given: TaskContext, build: Build): Promise<void> {
    const signal = anySignal(given.signal, build.stop.signal);
    const [context, { snapshot }] = [{ ...given, signal }, this];
    if (!this.task.userTool || signal.aborted) return;
    const submission = await submissionOf(context, this.task, { snapshot, checkpoint: build.files });
    const plan = await this.task.userTool(context, submission);
    signal.throwIfAborted();
    const pool = Pool.of(context.sandbox);
    void pool.prepare(context, plan);
    // In a run, a build that is never used would take cores from other attempts.
    if (!plan.ahead?.build || this.journal.header.run || process.env.TASK_REPLAY_BUILD_AHEAD === '0') return;
    let hasRoom = false;
    while (!hasRoom || !turns.isIdle || this.running > 0) {
      const quiet = sleep(QUIET_MS, undefined, { signal, ref: false });
      [hasRoom] = await Promise.all([context.sandbox.capabilities.ownCores || hasSpareCore(), quiet]);
    }
    signal.throwIfAborted();
    build.state = 'running';
    await turns.givingWay(
      () => pool.buildAhead(context, plan),
      () => build.stop.abort(),
    );
    build.state = 'ended';
    await sleep(CALL_DUE_MS, undefined, { signal, ref: false });
    if (this.running === 0) this.warm();
  }
}
