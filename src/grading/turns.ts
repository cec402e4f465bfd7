// When this process's gradings start. Those that starve each other would all have to be graded again, alone.
import { availableParallelism } from 'node:os';
import pLimit from 'p-limit';
import { hasSpareCore } from './machine-load.ts';

/** What a browser, its runner and an app keep busy. */
const CORES_A_RUN = 2;

/** Lets gradings run side by side, but for one that must run alone: that waits for the rest, and they for it. */
export class Turns {
  private readonly running = new Set<Promise<unknown>>();
  private lastAlone: Promise<unknown> = Promise.resolve();
  private readonly entrance = pLimit(1);
  private readonly starts = new EventTarget();
  private inside = 0;
  private onLeave = (): void => {};

  constructor(
    private readonly sureRoom = Math.ceil(availableParallelism() / CORES_A_RUN),
    private readonly hasRoom = hasSpareCore,
  ) {}

  get isIdle(): boolean {
    return this.running.size === 0;
  }

  /** For work that gives way to gradings. Until it settles, `stop` is called as any asks for its turn. */
  async givingWay(work: () => Promise<void>, stop: () => void): Promise<void> {
    this.starts.addEventListener('start', stop);
    await work().finally(() => this.starts.removeEventListener('start', stop));
  }

  together<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.note(this.lastAlone.then(work));
  }

  /** The same, but past the runs that surely fit, it starts only once a core is idle, as one is while a test waits. */
  whenThereIsRoom<Result>(work: () => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    return this.together(async () => {
      await this.entrance(async () => {
        while (this.inside >= this.sureRoom && !signal?.aborted && !(await this.hasRoomSoon()));
        this.inside++;
      });
      return work().finally(() => {
        this.inside--;
        this.onLeave();
      });
    });
  }

  alone<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = Promise.all([this.lastAlone, ...this.running]).then(work);
    this.lastAlone = Promise.allSettled([result]);
    return this.note(result);
  }

  private note<Result>(result: Promise<Result>): Promise<Result> {
    const ended: Promise<unknown> = Promise.allSettled([result]).then(() => this.running.delete(ended));
    this.running.add(ended);
    this.starts.dispatchEvent(new Event('start'));
    return result;
  }

  /** Looking for room takes a while, and is cut short when a run ends. */
  private hasRoomSoon(): Promise<boolean> {
    return Promise.race([this.hasRoom(), new Promise<boolean>((resolve) => (this.onLeave = () => resolve(false)))]);
  }
}

export const turns = new Turns();
