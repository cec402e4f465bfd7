import { machineFault } from '../model/errors.ts';
import { anySignal, type Work } from '../model/work.ts';

interface Removable {
  remove(): Promise<void>;
}

/** A sandbox's containers, from when their start begins until their removal ends. */
export class Roster {
  private readonly containers = new Set<Removable>();
  private readonly starting = new Set<Promise<unknown>>();
  private readonly closing = new AbortController();

  add(container: Removable): void {
    this.containers.add(container);
  }

  delete(container: Removable): void {
    this.containers.delete(container);
  }

  /** Runs a start. If it is cancelled or the sandbox closes meanwhile, what it started is removed. */
  async admit<Started extends Removable>(
    work: Work,
    start: (signal: AbortSignal) => Promise<Started>,
  ): Promise<Started> {
    const signal = anySignal(this.closing.signal, work.signal);
    signal.throwIfAborted();
    const started = start(signal).then(async (result) => {
      if (!signal.aborted) return result;
      await result.remove();
      throw signal.reason;
    });
    this.starting.add(started);
    return started.finally(() => this.starting.delete(started));
  }

  async close(): Promise<void> {
    this.closing.abort(machineFault('sandbox-closed', 'The sandbox has been closed.'));
    await Promise.allSettled(this.starting);
    await Promise.allSettled([...this.containers].map((container) => container.remove()));
  }
}
