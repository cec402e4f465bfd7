// A grading and a trivial command in Docker, on a snapshot of Expensify's size.
import { cp, mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { docker } from '../scripts/rig/engine-images.ts';
import { startEngine } from '../scripts/rig/engine.ts';
import { growth } from './growth.ts';
import { race, ratioOf, type Benchmark, type Figure } from './harness.ts';
import { measuredCommand, timeAndMemory, type Measured } from './peak-memory.ts';
import { plainPlaywright, TASK, type Run } from './plain-playwright.ts';

const ROUNDS = 5;
/** After a command the resident opens execs for the next, which would slow the peer's. */
const SETTLE_MS = 300;
const FILES_A_FOLDER = 50;

type Command = (...args: string[]) => Promise<Measured>;

async function writeModules(folder: string, files: number): Promise<void> {
  for (let first = 0; first < files; first += FILES_A_FOLDER) {
    const parent = join(folder, `package-${Math.floor(first / 1000)}`, `module-${first}`);
    await mkdir(parent, { recursive: true });
    const write = (_: unknown, at: number): Promise<void> =>
      writeFile(join(parent, `file-${at}.js`), `export const value = ${first + at};\n`.repeat(40));
    await Promise.all(Array.from({ length: FILES_A_FOLDER }, write));
  }
}

/** Gives the way to run `true` in an attempt's container, from our command line and from Docker's. */
async function trivialCommands(command: Command, attempt: string, host: string): Promise<[ours: Run, peer: Run]> {
  const { output } = JSON.parse((await command('attempt', 'exec', attempt, 'cat /etc/hostname')).stdout) as {
    output: string;
  };
  const [container = ''] = (await docker(host, 'ps', '--quiet', '--latest')).split('\n');
  if ((await docker(host, 'exec', container, 'cat', '/etc/hostname')).trim() !== output.trim())
    throw new Error("The engine's latest container is not the attempt's.");
  return [() => command('attempt', 'exec', attempt, 'true'), () => docker(host, 'exec', container, 'true')];
}

/** A `share` of 1 is Expensify's size. It gives the ratios to the peers, and our own times and memory. */
async function measure(folder: string, host: string, share: number): Promise<{ ratios: Figure[]; own: Figure[] }> {
  const command: Command = (...args) =>
    measuredCommand([...args, '--json', '--sandbox=docker', '--store', join(folder, 'store')], { DOCKER_HOST: host });
  const task = join(folder, 'tasks', basename(TASK));
  await cp(dirname(TASK), dirname(task), { recursive: true });
  await writeModules(join(task, '..', 'app', 'src'), 10_000 * share);
  await writeModules(join(task, '..', 'app', 'node_modules'), 100_000 * share);
  const plain = await plainPlaywright(join(folder, 'plain'));
  const grade = (): Promise<Measured> => command('grade', task, '--solution');
  await grade();
  const grading = await race(ROUNDS, grade, plain);
  const { peakMb } = await grade();
  const { attempt } = JSON.parse((await command('attempt', 'start', task)).stdout) as { attempt: string };
  try {
    const [ours, peer] = await trivialCommands(command, attempt, host);
    // These start the resident, and have it take the attempt up.
    const early = await race(2, ours, peer, SETTLE_MS);
    const later = await race(ROUNDS, ours, peer, SETTLE_MS);
    return {
      ratios: [
        ratioOf('grade, large snapshot', grading, 1.2),
        ratioOf('attempt exec true, large snapshot', later, 5),
        {
          name: "the same as an attempt's second and third commands",
          measured: early.ratio,
          unit: 'x',
          detail: early.detail,
        },
      ],
      own: [
        ...timeAndMemory('grade', { ms: grading.oursMs, peakMb }),
        { name: 'attempt exec true', measured: later.oursMs, unit: 'ms' },
      ],
    };
  } finally {
    await command('attempt', 'stop', attempt);
  }
}

const benchmark: Benchmark = async (scale) => {
  const folder = await mkdtemp(join(tmpdir(), 'tr-bench-'));
  const engine = await startEngine();
  try {
    const large = await measure(join(folder, 'large'), engine.host, 1);
    if (scale === 1) return large.ratios;
    // Ten times this size would be over a million files, so growth is measured up to it.
    return growth((await measure(join(folder, 'small'), engine.host, 1 / scale)).own, large.own, scale);
  } finally {
    await engine.stop();
    await rm(folder, { recursive: true, force: true });
  }
};

export default benchmark;
