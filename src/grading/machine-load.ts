import { readFileSync } from 'node:fs';
import { availableParallelism, cpus, loadavg } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { USUAL_WAIT_MS } from '../../runtime/grader/messages.ts';
import type { Grading } from '../model/grading.ts';

/** So many programs waiting for each core make a test several times slower. */
const BUSY_LOAD = 2.5;
const SAMPLE_MS = 250;
const SPARE_CORES = 0.8;
/** A wait looks at the page up to a fifth of its time apart, so it may miss what comes in the last fifth. */
const SURE_PART = 0.8;
const WAITED = /time ?out:? (?:of |with timeout )?(\d+) ?ms/i;

export interface Load {
  /** The mean number of programs that wanted each core. */
  perCore: number;
  /** The longest stretch with no idle core. Infinite if there never was one. */
  longestBusyMs: number;
}

const busyLoad = (): number => Number(process.env.TASK_REPLAY_BUSY_LOAD || BUSY_LOAD);
const idleMs = (): number => cpus().reduce((sum, { times }) => sum + times.idle, 0);

/** How long a failed test says that it waited, or 0. */
export const waitedMsOf = (failure: string): number => Number(WAITED.exec(failure)?.[1] ?? 0);

/** Linux tells how many programs want a core at this moment. Elsewhere the last minute's mean must do. */
function runnable(): number {
  if (process.platform !== 'linux') return loadavg()[0] ?? 0;
  return Number.parseInt(readFileSync('/proc/loadavg', 'utf8').split(' ')[3] ?? '1', 10) - 1;
}

/** Gives a function that tells whether a core has been idle since it was last asked. */
function watchCores(): () => boolean {
  let [time, idle] = [performance.now(), idleMs()];
  return () => {
    const [earlier, idleBefore] = [time, idle];
    [time, idle] = [performance.now(), idleMs()];
    return idle - idleBefore >= SPARE_CORES * (time - earlier);
  };
}

/** Watches the machine for a moment. Whoever has raised the load that counts as starving it is not held back. */
export async function hasSpareCore(): Promise<boolean> {
  if (busyLoad() > BUSY_LOAD) return true;
  const wasSpare = watchCores();
  await sleep(SAMPLE_MS);
  return wasSpare();
}

/** Does some work, and says how busy this machine was meanwhile. */
export async function withLoad<Result>(work: () => Promise<Result>): Promise<{ result: Result; load: Load }> {
  const [samples, wasSpare] = [[runnable()], watchCores()];
  let [calmAt, longestBusyMs, wasEverCalm] = [performance.now(), 0, false];
  const timer = setInterval(() => {
    samples.push(runnable());
    if (wasSpare()) [calmAt, wasEverCalm] = [performance.now(), true];
    else longestBusyMs = Math.max(longestBusyMs, performance.now() - calmAt);
  }, SAMPLE_MS).unref();
  const result = await work().finally(() => clearInterval(timer));
  const perCore = samples.reduce((sum, sample) => sum + sample) / samples.length / availableParallelism();
  return { result, load: { perCore, longestBusyMs: wasEverCalm ? longestBusyMs : Infinity } };
}

/** While a core is idle, nothing is behind with its work. So a load can spoil only a wait that had no such moment. */
export function wasStarved({ perCore, longestBusyMs }: Load, { tests, timedOut }: Grading): boolean {
  const waits = tests.flatMap(({ failure }) => (failure ? waitedMsOf(failure) : []));
  // A time limit is for many steps, and each of them may have been slowed.
  const shortestMs = timedOut ? 0 : Math.min(USUAL_WAIT_MS, ...waits);
  return perCore >= busyLoad() && longestBusyMs >= SURE_PART * shortestMs;
}
