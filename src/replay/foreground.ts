import { setTimeout as sleep } from 'node:timers/promises';

/** Longer than the gap between two slices of a search, or two repeats of a held key. */
const QUIET_MS = 150;

/** Lets long work in the background stand aside while somebody steps or searches. */
export class Foreground {
  private running = 0;
  private endedAt = -Infinity;

  async run<T>(work: () => Promise<T>): Promise<T> {
    this.running++;
    try {
      return await work();
    } finally {
      this.running--;
      this.endedAt = Date.now();
    }
  }

  async quiet(): Promise<void> {
    while (this.running > 0 || Date.now() - this.endedAt < QUIET_MS) await sleep(QUIET_MS);
  }
}
