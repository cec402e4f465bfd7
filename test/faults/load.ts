import assert from 'node:assert/strict';
import { availableParallelism, cpus, loadavg } from 'node:os';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import pLimit from 'p-limit';
import type { Rig, Scenario } from './rig.ts';
import { greetingPatch, webTask } from './tasks.ts';

const PATCHES = [
  ['pass', '<h1>Hello</h1>'],
  ['fail', '<h1>Hullo</h1>'],
  ['pass', '<h1></h1><script>setTimeout(() => (document.querySelector("h1").textContent = "Hello"), 200)</script>'],
  ['fail', '<p>Hello</p>'],
] as const;

const THREADS_A_CORE = 3;

/** Keeps the machine at three busy threads a core, counting those of other programs. It is called between gradings. */
function loadKeeper(rig: Rig) {
  const burners: Worker[] = [];
  const wanted = THREADS_A_CORE * availableParallelism();
  const seen = { loads: [] as number[], mostBurners: 0 };
  const burn = () =>
    (seen.mostBurners = Math.max(seen.mostBurners, burners.push(new Worker('for (;;);', { eval: true }))));
  for (let load = loadavg()[0]!; load < wanted; load++) burn();
  rig.atEnd(() => Promise.all(burners.map((burner) => burner.terminate())));
  const adjust = async () => {
    const load = loadavg()[0]!;
    seen.loads.push(load);
    if (load < wanted && burners.length < wanted) burn();
    else if (load > wanted + 2) await burners.pop()?.terminate();
  };
  return { seen, adjust };
}

function cpuTimes() {
  const all = cpus().map(({ times }) => times);
  const sum = (values: number[]) => values.reduce((a, b) => a + b);
  return { idle: sum(all.map(({ idle }) => idle)), whole: sum(all.flatMap((times) => Object.values(times))) };
}

/** The same patches, again and again, two at a time, with every core busy. A verdict is right, or it is `error`. */
export const gradeUnderLoad: Scenario = async (rig) => {
  const task = await webTask(rig);
  const patches = await rig.write(
    'patches',
    Object.fromEntries(PATCHES.map(([, page], n) => [n, greetingPatch(page)])),
  );
  const [{ seen, adjust }, before] = [loadKeeper(rig), cpuTimes()];
  const verdicts = { pass: 0, fail: 0, error: 0 };
  const rounds = Array.from({ length: rig.rounds }, (_, round) => round % PATCHES.length);
  await pLimit(2).map(rounds, async (n) => {
    const [right, page] = PATCHES[n]!;
    const { json } = await rig.try('grade', task, '--patch', join(patches, String(n)));
    assert.ok([right, 'error'].includes(json.verdict), `${page}: ${JSON.stringify(json)}`);
    verdicts[json.verdict as keyof typeof verdicts]++;
    await adjust();
  });
  const after = cpuTimes();
  const busy = Math.round(100 - (100 * (after.idle - before.idle)) / (after.whole - before.whole));
  assert.ok(busy >= 95, `the cores were only ${busy}% busy`);
  assert.ok(verdicts.error < rig.rounds / 2, `${verdicts.error} gradings gave no verdict`);
  const load = (seen.loads.reduce((a, b) => a + b) / seen.loads.length).toFixed(1);
  return (
    `${rig.rounds} gradings with no wrong verdict: ${verdicts.pass} pass, ${verdicts.fail} fail, ${verdicts.error} error. ` +
    `The cores were ${busy}% busy, at a mean load of ${load}, with up to ${seen.mostBurners} threads of ours`
  );
};
