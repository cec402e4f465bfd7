import type { TaskContext } from '../environment/environment.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { Execution } from './execute.ts';
import { Hosts } from './hosts.ts';
import type { Plan } from './plan.ts';

const IDLE_MS = 5 * 60_000;
/** Each holds a browser, so few are kept. */
const MOST_WAITING = 2;

interface Waiting {
  key: string;
  execution: Promise<Execution | undefined>;
  idle: NodeJS.Timeout;
}

/** For work that nobody waits on yet. */
export const unwatched = (context: TaskContext): TaskContext => ({
  ...context,
  signal: undefined,
  progress: undefined,
});

const pools = new WeakMap<Sandbox, Pool>();

/** Executions that were started ahead of their plan. Each serves one plan, and disposing the sandbox removes them. */
export class Pool {
  readonly hosts = new Hosts();
  private readonly waiting: Waiting[] = [];

  constructor(private readonly idleMs = IDLE_MS) {}

  static of(sandbox: Sandbox): Pool {
    const pool = pools.get(sandbox) ?? new Pool();
    pools.set(sandbox, pool);
    return pool;
  }

  /** One that waits for this plan, if it is still whole, or else a new one. */
  async take(context: TaskContext, plan: Plan<unknown>, oneOfMany = false): Promise<Execution> {
    const execution = await this.withdraw(this.find(plan.ahead?.build?.key) ?? this.find(plan.ahead?.key));
    const isWhole = await execution?.memoryStop().then(
      (stop) => !stop && execution.usable,
      () => false,
    );
    if (execution && isWhole) return execution;
    void execution?.remove();
    return this.start(context, plan, oneOfMany);
  }

  /** Resolves when one is ready. A failure is left for the next run to meet and report. */
  async prepare(context: TaskContext, plan: Plan<unknown>, oneOfMany = false): Promise<void> {
    const key = plan.ahead?.key;
    if (key === undefined) return;
    const entry = this.find(key) ?? this.add(key, this.start(unwatched(context), plan, oneOfMany));
    await (
      await entry.execution
    )?.settled;
  }

  /** Builds the plan's submission in one that waits. Cancelling discards that, unless a plan has taken it. */
  async buildAhead(context: TaskContext, plan: Plan<unknown>): Promise<void> {
    const build = plan.ahead?.build;
    if (!build || this.find(build.key)) return;
    const entry = this.add(build.key, this.take(unwatched(context), plan));
    context.signal?.addEventListener('abort', () => void this.remove(entry), { once: true });
    // This waits first, so the build has begun by the time that any plan gets it.
    const execution = await entry.execution;
    if (execution && !context.signal?.aborted) await build.run(execution, unwatched(context));
  }

  discard(key: string | undefined): Promise<void> {
    return this.remove(this.find(key));
  }

  private async start(context: TaskContext, plan: Plan<unknown>, oneOfMany: boolean): Promise<Execution> {
    return Execution.start(context, plan, oneOfMany ? await this.hosts.take(context, plan) : undefined);
  }

  private find(key: string | undefined): Waiting | undefined {
    return this.waiting.find((each) => each.key === key);
  }

  private add(key: string, starting: Promise<Execution>): Waiting {
    const idle = setTimeout(() => void this.remove(entry), this.idleMs).unref();
    const entry: Waiting = { key, execution: starting.catch(() => undefined), idle };
    this.waiting.push(entry);
    for (const oldest of this.waiting.slice(0, -MOST_WAITING)) void this.remove(oldest);
    return entry;
  }

  private async remove(entry: Waiting | undefined): Promise<void> {
    await (await this.withdraw(entry))?.remove();
  }

  private async withdraw(entry: Waiting | undefined): Promise<Execution | undefined> {
    if (!entry || !this.waiting.includes(entry)) return undefined;
    this.waiting.splice(this.waiting.indexOf(entry), 1);
    clearTimeout(entry.idle);
    return entry.execution;
  }
}

/**
 * Runs a plan in containers that no submission has used, and removes them. Fresh ones can then wait for the next plan: they
 * start `meanwhile` where one follows at once, and `afterwards` where somebody waits for this one alone.
 */
export async function runPlan<Outcome>(
  context: TaskContext,
  plan: Plan<Outcome>,
  warm?: 'meanwhile' | 'afterwards',
): Promise<Outcome> {
  const pool = Pool.of(context.sandbox);
  const execution = await pool.take(context, plan, warm === 'meanwhile');
  if (warm === 'meanwhile') void pool.prepare(context, plan, true);
  try {
    return await execution.finish(context, plan);
  } finally {
    // An outcome need not wait for either. Disposing the sandbox does.
    if (warm === 'meanwhile' && execution.hostMayStay) pool.hosts.keep(plan, execution.removeGuests());
    else void execution.remove().then(() => (warm === 'afterwards' ? pool.prepare(context, plan) : undefined));
  }
}
