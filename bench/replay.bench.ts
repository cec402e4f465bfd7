// How a huge attempt holds up in the real editor.
import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { sha256 } from '../src/host/hash.ts';
import type { Step } from '../src/model/step.ts';
import { Store } from '../src/store/store.ts';
import { Workbench } from '../test/support/workbench.ts';
import { openingMs } from './editor-timing.ts';
import { growth } from './growth.ts';
import { median, timeMs, type Benchmark, type Figure } from './harness.ts';

const ROUNDS = 3;
const STEPS = 10_000;
const OUTPUT_BYTES = 50_000;

function* longSteps(store: Store, count: number, outputBytes: number): Generator<Step> {
  for (let index = 0; index < count; index++) {
    let text = '';
    for (let line = 0; text.length < outputBytes; line++)
      text += `\x1b[32mok\x1b[0m ${line} suite ${index} keeps the total of each filtered list of expenses\n`;
    const blob = `sha256-${sha256(text)}`;
    const path = store.blobs.pathOf(blob);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
    yield {
      kind: 'command',
      actor: 'agent',
      text: `npm test -- suite-${index}`,
      output: { head: text.slice(0, 300), blob, bytes: text.length },
    };
  }
}

/** Drags the scrubber to a step, and waits until its whole output has been painted. */
const stepMs = (index: number): string => `new Promise((resolve) => {
  const [slider, start] = [document.querySelector('input[type=range]'), performance.now()];
  const observer = new MutationObserver(() => {
    if (!document.querySelector('main[data-step="${index}"] [data-complete=true]')) return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
  });
  observer.observe(document.body, { subtree: true, childList: true, attributes: true });
  slider.value = ${index};
  slider.dispatchEvent(new Event('input', { bubbles: true }));
})`;

/** In MB. The editor's own share of the extension host and of the window's script heap counts too. */
async function memoryOf(editor: Workbench, { collect = false } = {}): Promise<{ total: number; parts: string }> {
  const pid = [...(await editor.logs()).matchAll(/Extension host with pid (\d+)/g)].at(-1)?.[1] ?? '';
  const host = Number(execFileSync('ps', ['-o', 'rss=', '-p', pid], { encoding: 'utf8' })) / 1024;
  // The page's own `performance.memory` is rounded, and does not follow the heap.
  const session = await editor.page.context().newCDPSession(editor.page);
  if (collect) await session.send('HeapProfiler.collectGarbage');
  const heap = (await session.send('Runtime.getHeapUsage')).usedSize / 2 ** 20;
  await session.detach();
  const parts = `the whole extension host ${host.toFixed(0)} MB, the window's script heap ${heap.toFixed(0)} MB`;
  return { total: host + heap, parts };
}

async function figuresOf(editor: Workbench, count: number, size: string): Promise<Figure[]> {
  await editor.showSideBar();
  const item = editor.treeItem('Attempts', 'long-attempt');
  await item.waitFor();
  const before = await memoryOf(editor);
  const openings: number[] = [];
  for (let round = 0; round < ROUNDS; round++) openings.push((await openingMs(editor, item)).ms);
  const view = await editor.webview('replay');
  const steps: number[] = [];
  for (let round = 1; round <= 100; round++) steps.push(Number(await view.evaluate(stepMs((round * 7919) % count))));
  const searchMs = await timeMs(async () => {
    await view.getByRole('searchbox').fill(`suite ${count - 1} keeps`);
    await view.getByRole('status').filter({ hasText: /^1 of/ }).waitFor({ timeout: 600_000 });
  });
  const [after, collected] = [await memoryOf(editor), await memoryOf(editor, { collect: true })];
  return [
    { name: `first paint of ${size}`, measured: median(openings), unit: 'ms', goal: { atMost: 1000 } },
    {
      name: 'showing any step, 95th percentile',
      measured: steps.toSorted((a, b) => a - b)[94] ?? NaN,
      unit: 'ms',
      goal: { atMost: 50 },
      detail: `median ${median(steps).toFixed(0)} ms`,
    },
    { name: 'searching all of it', measured: searchMs, unit: 'ms' },
    {
      name: 'memory after all that',
      measured: after.total,
      unit: 'MB',
      goal: { atMost: 300 },
      detail: after.parts,
    },
    { name: "memory without the window's garbage", measured: collected.total, unit: 'MB', detail: collected.parts },
    { name: 'memory before a replay was opened', measured: before.total, unit: 'MB', detail: before.parts },
  ];
}

async function measure(count: number, outputBytes: number): Promise<Figure[]> {
  const home = await mkdtemp(join(tmpdir(), 'replay-bench-'));
  let editor: Workbench | undefined;
  try {
    const store = await Store.open(join(home, 'store'));
    await store.attempts.create(
      { taskId: 'long-attempt', attempter: { type: 'agent' }, ending: { reason: 'limit' } },
      longSteps(store, count, outputBytes),
    );
    editor = await Workbench.open({ store: store.folder });
    return await figuresOf(editor, count, `${count} steps and ${(count * outputBytes) / 1e6} MB`);
  } finally {
    await editor?.close();
    await rm(home, { recursive: true, force: true });
  }
}

const benchmark: Benchmark = async (scale) => {
  if (scale === 1) return measure(STEPS, OUTPUT_BYTES);
  // Both runs have shorter outputs, so that the larger one needs 500 MB of disk and not 5 GB.
  const outputBytes = OUTPUT_BYTES / scale;
  return growth(await measure(STEPS, outputBytes), await measure(STEPS * scale, outputBytes), scale);
};
export default benchmark;
