// A grading and a trivial command in Docker, on a snapshot of Expensify's size.
import { cp, mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { docker } from '../scripts/rig/engine-images.ts';
import { startEngine } from '../scripts/rig/engine.ts';
import { race, ratioOf, type Benchmark, type Figure } from './harness.ts';
import { measuredCommand, type Measured } from './peak-memory.ts';
import { plainPlaywright, TASK } from './plain-playwright.ts';

const ROUNDS = 5;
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

async function trivialCommand(command: Command, task: string, host: string): Promise<Figure> {
  const { attempt } = JSON.parse((await command('attempt', 'start', task)).stdout) as { attempt: string };
  try {
    const { output } = JSON.parse((await command('attempt', 'exec', attempt, 'cat /etc/hostname')).stdout) as {
      output: string;
    };
    const [container = ''] = (await docker(host, 'ps', '--quiet', '--latest')).split('\n');
    if ((await docker(host, 'exec', container, 'cat', '/etc/hostname')).trim() !== output.trim())
      throw new Error("The engine's latest container is not the attempt's.");
    const ours = (): Promise<Measured> => command('attempt', 'exec', attempt, 'true');
    const times = await race(ROUNDS, ours, () => docker(host, 'exec', container, 'true'));
    return ratioOf('attempt exec true, large snapshot', times, 5);
  } finally {
    await command('attempt', 'stop', attempt);
  }
}

const benchmark: Benchmark = async (scale) => {
  const folder = await mkdtemp(join(tmpdir(), 'tr-bench-'));
  const engine = await startEngine();
  const command: Command = (...args) =>
    measuredCommand([...args, '--json', '--sandbox=docker', '--store', join(folder, 'store')], {
      DOCKER_HOST: engine.host,
    });
  try {
    const task = join(folder, 'tasks', basename(TASK));
    await cp(dirname(TASK), dirname(task), { recursive: true });
    await writeModules(join(task, '..', 'app', 'src'), 10_000 * scale);
    await writeModules(join(task, '..', 'app', 'node_modules'), 100_000 * scale);
    const plain = await plainPlaywright(join(folder, 'plain'));
    const grade = (): Promise<Measured> => command('grade', task, '--solution');
    await grade();
    return [
      ratioOf('grade, large snapshot', await race(ROUNDS, grade, plain), 1.2),
      await trivialCommand(command, task, engine.host),
    ];
  } finally {
    await engine.stop();
    await rm(folder, { recursive: true, force: true });
  }
};

export default benchmark;
