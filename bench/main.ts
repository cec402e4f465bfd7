// npm run bench -- [NAME...] [--scale 10]
import { execFileSync } from 'node:child_process';
import { readdir } from 'node:fs/promises';
import { parseArgs } from 'node:util';
import { installChromium } from '../scripts/rig/system.ts';
import { messageOf } from '../src/model/errors.ts';
import type { Benchmark, Figure } from './harness.ts';

const { values, positionals } = parseArgs({ allowPositionals: true, options: { scale: { type: 'string' } } });
execFileSync(process.execPath, ['scripts/bootstrap.mjs', 'scripts/build.ts'], { stdio: 'inherit' });
await installChromium();

function describe({ name, measured, unit, goal, detail }: Figure): string {
  const figure = `${name}: ${measured.toFixed({ x: 2, '%': 1, ms: 0, MB: 0 }[unit])} ${unit}`;
  const raw = detail ? ` (${detail})` : '';
  if (!goal) return `       ${figure}${raw}`;
  const [met, bound] =
    'atMost' in goal
      ? [measured <= goal.atMost, `at most ${goal.atMost}`]
      : [measured >= goal.atLeast, `at least ${goal.atLeast}`];
  return `${met ? 'met   ' : 'MISSED'} ${figure}, goal ${bound}${raw}`;
}

for (const file of (await readdir(new URL('.', import.meta.url))).sort()) {
  const name = /^(.+)\.bench\.ts$/.exec(file)?.[1];
  if (!name || (positionals.length > 0 && !positionals.includes(name))) continue;
  try {
    const { default: benchmark } = (await import(`./${file}`)) as { default: Benchmark };
    for (const figure of await benchmark(Number(values.scale ?? 1))) console.log(describe(figure));
  } catch (error) {
    console.error(`BROKEN ${name}: ${messageOf(error)}`);
    process.exitCode = 1;
  }
}
