import type { TaskContext } from '../environment/environment.ts';
import type { HostContainer } from '../sandbox/sandbox.ts';
import type { Plan } from './plan.ts';

/** One runs while the other is made ready. */
const MOST_KEPT = 2;
/** The next grading follows at once, or not at all. */
const IDLE_MS = 10_000;

interface Kept {
  key: string | undefined;
  host: Promise<HostContainer | undefined>;
  idle: NodeJS.Timeout;
}

const remove = (host?: HostContainer): Promise<void> | undefined => host?.container.remove().catch(() => {});

/** The host containers that have served a run, and wait for another of a plan with the same key. */
export class Hosts {
  private readonly kept: Kept[] = [];

  keep(plan: Plan<unknown>, host: Promise<HostContainer | undefined>): void {
    const discard = (entry: Kept | undefined): void => void this.withdraw(entry).then(remove);
    const entry: Kept = { key: plan.ahead?.key, host, idle: setTimeout(() => discard(entry), IDLE_MS).unref() };
    this.kept.push(entry);
    if (this.kept.length > MOST_KEPT) discard(this.kept[0]);
  }

  /** A kept one that is as new, or else a new one. It gives nothing where the plan or the sandbox has no host. */
  async take(context: TaskContext, { ahead, containers }: Plan<unknown>): Promise<HostContainer | undefined> {
    const { [ahead?.host?.name ?? '']: spec, ...guests } = containers;
    if (!ahead?.host || !spec) return undefined;
    const used = await this.withdraw(this.kept.find(({ key }) => key === ahead.key));
    if (used && (await ahead.host.clear(used.container).catch(() => false))) return used;
    void remove(used);
    return context.sandbox.startHost?.(spec, Object.values(guests), context);
  }

  private async withdraw(entry: Kept | undefined): Promise<HostContainer | undefined> {
    if (!entry) return undefined;
    this.kept.splice(this.kept.indexOf(entry), 1);
    clearTimeout(entry.idle);
    return entry.host;
  }
}
