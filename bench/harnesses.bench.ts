// A run of small Harbor tasks and one of SWE-bench predictions, against the real harnesses. Each side has its default workers.
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startEngine } from '../scripts/rig/engine.ts';
import { harnessVariables } from '../scripts/rig/harnesses.ts';
import { HARBOR_TASKS } from '../test/parity/harnesses/harbor-tasks.ts';
import { runHarbor, writeHarborTasks } from '../test/parity/harnesses/harbor.ts';
import { RIGHT, runSweBench, writePredictions } from '../test/parity/harnesses/swe-bench.ts';
import type { Bench, Outcome } from '../test/parity/round.ts';
import { growth } from './growth.ts';
import { race, ratioOf, type Benchmark, type Figure } from './harness.ts';
import { passingRun, timeAndMemory, type Measured } from './peak-memory.ts';

const TASKS = 12;

function mustAllPass(outcomes: (Outcome | undefined)[]): void {
  const other = outcomes.findIndex((outcome) => outcome?.verdict !== 'pass');
  if (other >= 0) throw new Error(`The harness did not pass a right fix: ${outcomes[other]?.detail}`);
}

interface Sides {
  name: string;
  ours: () => Promise<Measured>;
  theirs: () => Promise<void>;
}

async function ourRun({ folder, engine }: Bench, names: string[], ...args: string[]): Promise<Measured> {
  const flags = ['--sandbox=docker', '--store', join(folder, 'store')];
  return passingRun([...args, ...flags], names.length, { DOCKER_HOST: await engine() });
}

async function harbor(bench: Bench, names: string[]): Promise<Sides> {
  const [task] = HARBOR_TASKS;
  if (!task) throw new Error('The parity round has no Harbor task.');
  await writeHarborTasks(bench, task, Object.fromEntries(names.map((name) => [name, task.right])));
  return {
    name: 'Harbor tasks',
    ours: () => ourRun(bench, names, join(bench.folder, 'tasks'), '--baseline=solution'),
    theirs: () => runHarbor(bench).then((outcomes) => mustAllPass(names.map((name) => outcomes[name]))),
  };
}

async function sweBench(bench: Bench, names: string[]): Promise<Sides> {
  await writePredictions(bench, { name: 'plain' }, Object.fromEntries(names.map((name) => [name, RIGHT])));
  const files = [join(bench.folder, 'rows.jsonl'), '--patches', join(bench.folder, 'predictions.jsonl')];
  return {
    name: 'SWE-bench predictions',
    ours: () => ourRun(bench, names, ...files),
    theirs: () => runSweBench(bench).then((outcomeOf) => mustAllPass(names.map(outcomeOf))),
  };
}

const benchmark: Benchmark = async (scale) => {
  const root = await mkdtemp(join(tmpdir(), 'tr-bench-'));
  const engine = await startEngine();
  async function sidesOf(write: typeof harbor, count: number): Promise<Sides> {
    const folder = await mkdtemp(join(root, write.name));
    const names = Array.from({ length: count }, (_, at) => `task-${at}`);
    return write({ folder, engine: () => Promise.resolve(engine.host) }, names);
  }
  async function measure(write: typeof harbor): Promise<Figure[]> {
    const { name, ours, theirs } = await sidesOf(write, TASKS);
    if (scale === 1) return [ratioOf(`${TASKS} ${name}, against their harness`, await race(1, ours, theirs), 0.5)];
    const [few, many] = [await ours(), await (await sidesOf(write, TASKS * scale)).ours()];
    return growth(timeAndMemory(name, few), timeAndMemory(name, many), scale);
  }
  try {
    // This installs the harnesses, which is no part of their time.
    await harnessVariables(engine.host);
    return [...(await measure(harbor)), ...(await measure(sweBench))];
  } finally {
    await engine.stop();
    await rm(root, { recursive: true, force: true });
  }
};

export default benchmark;
