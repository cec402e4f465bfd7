import type { TaskContext } from '../environment/environment.ts';
import type { Container, HostContainer } from '../sandbox/sandbox.ts';
import type { Host, Plan } from './plan.ts';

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

/** A kill for want of memory stays on a container's record, and would be charged to the next run. */
async function isAsNew(host: Host, container: Container): Promise<boolean> {
  return !(await container.ranOutOfMemory()) && host.clear(container);
}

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
    if (used && (await isAsNew(ahead.host, used.container).catch(() => false))) return used;
    void remove(used);
    // An engine may refuse a host's settings. Any other fault comes again as the plan starts without one.
    return context.sandbox.startHost?.(spec, Object.values(guests), context).catch(() => undefined);
  }

  private async withdraw(entry: Kept | undefined): Promise<HostContainer | undefined> {
    if (!entry) return undefined;
    this.kept.splice(this.kept.indexOf(entry), 1);
    clearTimeout(entry.idle);
    return entry.host;
  }
}
