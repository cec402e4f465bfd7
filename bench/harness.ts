import { setTimeout as sleep } from 'node:timers/promises';

/** One goal. `measured` is a ratio against a peer in the same run, unless the goal itself is a time or a size. */
export interface Figure {
  name: string;
  measured: number;
  unit: 'x' | 'ms' | 'MB' | '%';
  goal?: { atMost: number } | { atLeast: number };
  /** The raw numbers behind it. */
  detail?: string;
}

/** The default export of a bench/NAME.bench.ts. `scale` is 1, or 10 to see how time and memory grow. */
export type Benchmark = (scale: number) => Promise<Figure[]>;

interface Comparison {
  oursMs: number;
  peerMs: number;
  ratio: number;
  detail: string;
}

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? NaN) + (sorted[Math.ceil(middle)] ?? NaN)) / 2;
}

export async function timeMs(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** Median times of ours and the peer's, taken in turn so that a change in load hits both. */
export async function race(
  rounds: number,
  ours: () => Promise<unknown>,
  peer: () => Promise<unknown>,
  settleMs = 0,
): Promise<Comparison> {
  const times: [number[], number[]] = [[], []];
  for (let round = 0; round < rounds; round++) {
    times[0].push(await timeMs(ours));
    await sleep(settleMs);
    times[1].push(await timeMs(peer));
  }
  return compared(times[0], times[1]);
}

export function compared(ours: number[], peer: number[]): Comparison {
  const [oursMs, peerMs] = [median(ours), median(peer)];
  return { oursMs, peerMs, ratio: oursMs / peerMs, detail: `${oursMs.toFixed(0)} ms against ${peerMs.toFixed(0)} ms` };
}

export function ratioOf(name: string, { ratio, detail }: { ratio: number; detail: string }, atMost: number): Figure {
  return { name, measured: ratio, unit: 'x', goal: { atMost }, detail };
}
