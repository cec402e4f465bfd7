import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { packageFile } from '../src/host/package-files.ts';
import type { FileEntry } from '../src/model/files.ts';
import { Store } from '../src/store/store.ts';
import { timeMs, type Figure } from './harness.ts';
import { node, plainPlaywright, TASK, type Run } from './plain-playwright.ts';

/** Two fewer than the default, to save time. That is against us, as what is paid once weighs more. */
const REPEATS = 3;

/**
 * A whole `validate` on an empty store, with its search for leaks and its browser states, against plain Playwright
 * on each set of files that it graded, one after another. `scale` adds repeats.
 */
export default async function validateBench(scale: number): Promise<Figure[]> {
  const folder = await mkdtemp(join(tmpdir(), 'tr-bench-'));
  try {
    const plain = await plainPlaywright(join(folder, 'plain'));
    const store = await Store.open(join(folder, 'store'));
    const flags = ['--repeats', String(REPEATS * scale), '--sandbox', 'local', '--store', store.folder];
    const oursMs = await timeMs(() => node([packageFile('dist', 'cli.js'), 'validate', TASK, ...flags], folder));

    const graded = await store.attempts.list({ all: true });
    const solved = graded.find(({ header }) => header.attempter.harness === 'the solution')?.checkpoint;
    if (!solved) throw new Error('The validation did not grade the solution.');
    let peerMs = 0;
    for (const { checkpoint = '', verdict } of graded) {
      const { write } = await store.checkpoints.changes(solved, checkpoint);
      const peer = await withFiles(join(folder, 'plain'), write, plain);
      if (peer.verdict !== verdict) throw new Error(`Plain Playwright gave ${peer.verdict} where we gave ${verdict}.`);
      peerMs += peer.ms;
    }
    const detail = `${graded.length} gradings: ${oursMs.toFixed(0)} ms against ${peerMs.toFixed(0)} ms`;
    return [{ name: 'validate, local', measured: oursMs / peerMs, unit: 'x', goal: { atMost: 0.7 }, detail }];
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Only the run is timed, not putting the files in and back. */
async function withFiles(folder: string, files: FileEntry[], run: Run): Promise<{ verdict: string; ms: number }> {
  const fixed = new Map<string, Buffer>();
  for (const { path, content } of files) {
    fixed.set(join(folder, path), await readFile(join(folder, path)));
    await writeFile(join(folder, path), content);
  }
  let verdict = 'pass';
  const ms = await timeMs(() => run().catch(() => (verdict = 'fail')));
  for (const [path, content] of fixed) await writeFile(path, content);
  return { verdict, ms };
}
