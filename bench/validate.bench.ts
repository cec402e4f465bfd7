import { appendFile, cp, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { FileEntry } from '../src/model/files.ts';
import { Store } from '../src/store/store.ts';
import { growth } from './growth.ts';
import { timeMs, type Figure } from './harness.ts';
import { measuredCommand, timeAndMemory, type Measured } from './peak-memory.ts';
import { plainPlaywright, TASK, type Run } from './plain-playwright.ts';

/** Two fewer than the default, to save time. That is against us, as what is paid once weighs more. */
const REPEATS = 3;

const validate = (tasks: string, store: string, repeats: number): Promise<Measured> =>
  measuredCommand(['validate', tasks, '--repeats', String(repeats), '--sandbox', 'local', '--store', store]);

/**
 * A whole `validate` on an empty store, with its search for leaks and its browser states, against plain Playwright
 * on each set of files that it graded, one after another.
 */
async function againstPlainRuns(folder: string): Promise<Figure[]> {
  const plain = await plainPlaywright(join(folder, 'plain'));
  const store = await Store.open(join(folder, 'store'));
  const { ms: oursMs } = await validate(TASK, store.folder, REPEATS);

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
}

/** Each copy has a grader of its own, so that none is served from another's results. */
async function ofCopies(folder: string, count: number): Promise<Figure[]> {
  const set = join(folder, `set-${count}`);
  await cp(join(TASK, '..', 'app'), join(set, 'app'), { recursive: true });
  for (let copy = 0; copy < count; copy++) {
    const [task, id] = [join(set, `copy-${copy}`), `copy-${copy}`];
    await cp(TASK, task, { recursive: true });
    const fields = JSON.parse(await readFile(join(task, 'task.json'), 'utf8')) as object;
    await writeFile(join(task, 'task.json'), JSON.stringify({ ...fields, id }));
    await appendFile(join(task, 'grader', 'total.spec.ts'), `// ${id}\n`);
  }
  return timeAndMemory(`validating ${count} tasks`, await validate(set, join(folder, `store-${count}`), 1));
}

export default async function validateBench(scale: number): Promise<Figure[]> {
  const folder = await mkdtemp(join(tmpdir(), 'tr-bench-'));
  try {
    if (scale === 1) return await againstPlainRuns(folder);
    return growth(await ofCopies(folder, 1), await ofCopies(folder, scale), scale);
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
