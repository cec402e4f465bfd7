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
    const execution = await this.withdraw(plan.ahead?.key);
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
    const entry = this.waiting.find((each) => each.key === key) ?? {
      key,
      execution: this.start({ ...context, signal: undefined, progress: undefined }, plan, oneOfMany).catch(
        () => undefined,
      ),
      idle: setTimeout(() => void this.discard(key), this.idleMs).unref(),
    };
    if (!this.waiting.includes(entry)) this.waiting.push(entry);
    for (const oldest of this.waiting.slice(0, -MOST_WAITING)) void this.discard(oldest.key);
    await (
      await entry.execution
    )?.settled;
  }

  async discard(key: string | undefined): Promise<void> {
    await (await this.withdraw(key))?.remove();
  }

  private async start(context: TaskContext, plan: Plan<unknown>, oneOfMany: boolean): Promise<Execution> {
    return Execution.start(context, plan, oneOfMany ? await this.hosts.take(context, plan) : undefined);
  }

  private async withdraw(key: string | undefined): Promise<Execution | undefined> {
    const index = this.waiting.findIndex((each) => each.key === key);
    const [entry] = index < 0 ? [] : this.waiting.splice(index, 1);
    clearTimeout(entry?.idle);
    return entry?.execution;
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
