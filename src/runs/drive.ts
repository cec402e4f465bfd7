import { setMaxListeners } from 'node:events';
import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { openAgent, type Agent } from '../agent/agent.ts';
import type { GradingRules } from '../grading/grade.ts';
import type { LiveAttempt } from '../attempt/live-attempt.ts';
import { withCaseModelsOf } from '../cases/run-models.ts';
import { Diagnoser } from '../diagnose/diagnose.ts';
import type { TaskContext } from '../environment/environment.ts';
import type { Task } from '../grading/task.ts';
import { VERSION } from '../host/package-files.ts';
import type { ModelAccess } from '../llm/open-model.ts';
import { codeOf, messageOf, TaskReplayError } from '../model/errors.ts';
import { evidenceFor } from '../model/grading.ts';
import type { AttemptResult, Entry, Halt, Pace, RunStatus } from '../model/run.ts';
import { anySignal } from '../model/work.ts';
import { workersFor } from './estimate.ts';
import { Ledger, type Slot } from './ledger.ts';
import { checkUnchanged, loadUnchanged } from './unchanged.ts';
import { assertCostIsKnown } from './plan.ts';
import { findingsOf, resultIn } from './result.ts';
import { advance, journalOf, recordFault, type SlotWork } from './slot.ts';
import { statusOf } from './status.ts';

export interface DriveOptions extends Pace {
  access?: ModelAccess;
  /** Hears once the run is under way, and after each result. */
  onProgress?: (status: RunStatus, latest?: { entry: Entry; result: AttemptResult }) => void;
  /** The pause before the first retry. Each later one is twice as long. */
  retryAfterMs?: number;
}

const DEFAULT_RETRIES = 2;
const STOP_POLL_MS = 250;
const LONGEST_PAUSE_MS = 60_000;
/** These would meet every attempt, so the first one stops the run. */
const REFUSALS = ['bad-key', 'bad-model', 'agent-install'];

/** Starts or resumes a run, and drives it until it is finished, stopped or at its cost cap. Cancelling stops it. */
export async function driveRun(context: TaskContext, run: string, options: DriveOptions = {}): Promise<Ledger> {
  const { store } = context;
  const { lease: name, id } = await Ledger.open(store, run);
  const lease = await store.leases.take(name, `Run ${id}`);
  try {
    // Read again: its last driver may have gone on until now.
    const ledger = await Ledger.open(store, id);
    await rm(ledger.stopRequestPath, { force: true });
    await new Driver(withCaseModelsOf(ledger.manifest, context), ledger, options).drive();
    return ledger;
  } finally {
    await lease.release();
  }
}

class Driver {
  private readonly pace: Pace;
  private readonly diagnoser: Diagnoser;
  private readonly queue: Slot[];
  private readonly agents = new Map<Entry, Agent>();
  private readonly imaged = new Set<string>();
  private readonly stop = new AbortController();
  private readonly signal: AbortSignal;
  private failure?: { error: unknown };
  private next = 0;

  constructor(
    private readonly context: TaskContext,
    private readonly ledger: Ledger,
    private readonly options: DriveOptions,
  ) {
    const before = ledger.drives.at(-1)?.pace;
    this.pace = {
      workers: options.workers ?? before?.workers,
      retries: options.retries ?? before?.retries,
      maxTotalCost: options.maxTotalCost ?? before?.maxTotalCost,
      evidence: options.evidence ?? before?.evidence,
    };
    this.diagnoser = new Diagnoser(context.store);
    this.queue = ledger.unfinished;
    this.signal = anySignal(this.stop.signal, context.signal);
    setMaxListeners(0, this.signal);
  }

  async drive(): Promise<void> {
    const { context, ledger, pace } = this;
    const workers = await this.prepare();
    await ledger.append({ type: 'drive', time: new Date().toISOString(), version: VERSION, pace, workers });
    this.options.onProgress?.(statusOf(ledger, true));
    const watch = setInterval(() => existsSync(ledger.stopRequestPath) && this.stop.abort(), STOP_POLL_MS);
    await Promise.all(Array.from({ length: Math.min(workers, this.queue.length) }, () => this.work()));
    clearInterval(watch);
    for (const text of context.sandbox.isolationGaps ?? []) await ledger.append({ type: 'note', text });
    const detail = this.failure && messageOf(this.failure.error);
    await ledger.append({ type: 'halt', time: new Date().toISOString(), reason: this.haltReason(), detail });
    if (this.failure) throw this.failure.error;
  }

  /** Gives the number of workers. */
  private async prepare(): Promise<number> {
    const { context, ledger, pace, queue } = this;
    const memoryMb = await checkUnchanged(context, ledger, queue);
    if (pace.maxTotalCost !== undefined) await assertCostIsKnown(ledger.manifest.entries);
    for (const entry of new Set(queue.map((slot) => slot.entry))) {
      if (!entry.settings) continue;
      // The recorded prompt holds even where this version's own differs.
      const systemPrompt = entry.settings.command ? entry.settings.systemPrompt : entry.prompt;
      this.agents.set(entry, await openAgent({ ...entry.settings, systemPrompt }, this.options.access));
    }
    for (const { index } of queue) {
      const id = ledger.attempts.get(index) ?? '';
      const cost = context.store.attempts.has(id) && (await context.store.attempts.open(id)).summary.usage.costUsd;
      if (cost) ledger.costs.set(id, cost);
    }
    return pace.workers ?? workersFor(context.sandbox.kind, memoryMb);
  }

  private haltReason(): Halt {
    if (this.failure) return REFUSALS.includes(codeOf(this.failure.error) ?? '') ? 'refused' : 'stopped';
    if (this.ledger.unfinished.length === 0) return 'finished';
    if (this.signal.aborted) return 'stopped';
    return this.overCap ? 'cost-cap' : 'finished';
  }

  private get overCap(): boolean {
    const { maxTotalCost } = this.pace;
    return maxTotalCost !== undefined && (this.ledger.costUsd ?? 0) >= maxTotalCost;
  }

  private async work(): Promise<void> {
    try {
      for (let slot = this.queue[this.next++]; slot && !this.signal.aborted; slot = this.queue[this.next++]) {
        await this.fill(slot);
      }
    } catch (error) {
      if (!this.signal.aborted) this.failure = { error };
      this.stop.abort();
    }
  }

  private async fill(slot: Slot): Promise<void> {
    const { retries = DEFAULT_RETRIES } = this.pace;
    for (let retry = 0; !(slot.entry.type === 'agent' && this.overCap); retry++) {
      const outcome = await this.tryOnce(slot);
      if (outcome !== 'retry' || retry >= retries) return;
      const pause = Math.min((this.options.retryAfterMs ?? 1000) * 2 ** retry, LONGEST_PAUSE_MS);
      await sleep(pause, undefined, { signal: this.signal });
    }
  }

  private async tryOnce(slot: Slot): Promise<'over' | 'retry'> {
    const { ledger } = this;
    const capped = new AbortController();
    const progress = (message: string): void => this.context.progress?.(`${slot.task.id}: ${message}`);
    const context = { ...this.context, progress, signal: anySignal(this.signal, capped.signal) };
    const agent = this.agents.get(slot.entry);
    const { evidence } = this.pace;
    const rules: GradingRules = {
      ...slot.task.rule,
      evidence: evidenceFor(evidence),
      keepWarm: !agent && this.queue[this.next]?.task === slot.task,
    };
    const onAgent = (attempt: LiveAttempt): void => this.meter(attempt, capped);
    const work: SlotWork = { context, ledger, slot, agent, onAgent, rules };
    let [task, mendable]: [Task | undefined, boolean] = [undefined, true];
    try {
      task = await loadUnchanged(slot.task);
      await advance(work, task);
    } catch (error) {
      if (this.signal.aborted || REFUSALS.includes(codeOf(error) ?? '')) throw error;
      // A person may have opened the attempt, which is then theirs to finish.
      if (capped.signal.aborted || codeOf(error) === 'in-use') return 'over';
      mendable = !(error instanceof TaskReplayError && error.blame === 'input');
      await recordFault(work, messageOf(error));
    }
    const journal = (await journalOf(work))!;
    const result = await resultIn(journal, { task: slot.task.id, repeat: slot.repeat }, slot.task.rule.anyPass);
    if (!result.passed) result.findings = await findingsOf(this.diagnoser, journal.summary);
    if (task && result.verdict !== 'error') await this.noteImage(task);
    await ledger.append({ type: 'result', slot: slot.index, timeMs: Date.now(), result });
    this.options.onProgress?.(statusOf(ledger, true), { entry: slot.entry, result });
    // With no verdict at all, a person stopped the agent or took over.
    return journal.summary.verdict === 'error' && mendable ? 'retry' : 'over';
  }

  /** Counts cost as it is spent. Past the cap, an agent is stopped before its next request, and its attempt stays open. */
  private meter(attempt: LiveAttempt, capped: AbortController): void {
    attempt.onStep(({ call, actor }) => {
      const { costUsd } = attempt.journal.summary.usage;
      if (costUsd !== undefined) this.ledger.costs.set(attempt.id, costUsd);
      const asksNext = call ? call.name !== 'submit' : actor === 'user';
      if (asksNext && this.overCap) capped.abort();
    });
  }

  private async noteImage(task: Task): Promise<void> {
    const { id, kind } = task.info;
    if (kind === 'choice' || this.imaged.has(id)) return;
    this.imaged.add(id);
    const quiet = { ...this.context, signal: this.signal, progress: undefined };
    const digest = (await task.environment(quiet).catch(() => undefined))?.container.image.id;
    if (digest && !this.ledger.images.get(id)?.includes(digest))
      await this.ledger.append({ type: 'image', task: id, digest });
  }
}
