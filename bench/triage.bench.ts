import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { attemptRows } from '../src/diagnose/table.ts';
import { sha256 } from '../src/host/hash.ts';
import { packageFile } from '../src/host/package-files.ts';
import { suspectTasks, type AttemptRow, type ListedAttempt } from '../src/model/attempt-row.ts';
import { sortRows, TablePlace } from '../src/model/table-view.ts';
import { Store } from '../src/store/store.ts';
import { race, timeMs, type Benchmark, type Figure } from './harness.ts';

const ATTEMPTS = 20_000;
const STEPS = 20;
const ABSENT = 'ReferenceError: basketTotal';

/** Each step prints 1 KB of this project's own source. Journals are written directly, as syncing each would take minutes. */
async function fill(store: Store, count: number): Promise<void> {
  const files = ['src/store/journal.ts', 'src/rerun/rerun.ts', 'src/author/code.ts', 'docs/runs.md', 'docs/grading.md'];
  const text = (await Promise.all(files.map((file) => readFile(packageFile(file), 'utf8')))).join('\n');
  for (let at = 0; at < count; at++) {
    const [id, createdAt] = [`attempt-${sha256(String(at)).slice(0, 12)}`, new Date(1.8e12 + at * 1000).toISOString()];
    const [attempter, ending] = [{ type: 'agent', model: `model-${at % 8}` }, { reason: 'submitted' }];
    const header = { id, createdAt, taskId: `task-${at % 499}`, run: `run-${at % 40}`, attempter, ending };
    const steps: object[] = Array.from({ length: STEPS }, (_, step) => {
      const from = (at * 7919 + step * 104_729) % (text.length - 1000);
      return { kind: 'command', actor: 'agent', text: `cat file-${from}`, output: text.slice(from, from + 1000) };
    });
    const tests = [{ name: `test ${at % 499}`, status: at % 3 ? 'passed' : 'failed' }];
    steps.push({ kind: 'grading', actor: 'system', grading: { verdict: at % 3 ? 'pass' : 'fail', reason: '', tests } });
    const records = [{ type: 'attempt', formatVersion: 1, header }, ...steps.map((step) => ({ type: 'step', step }))];
    writeFileSync(store.attempts.pathOf(id), records.map((record) => `${JSON.stringify(record)}\n`).join(''));
  }
}

function run(program: string, args: string[], exitCode: number): Promise<void> {
  return new Promise((resolve, reject) => {
    execFile(program, args, (error) =>
      (error?.code ?? 0) === exitCode ? resolve() : reject(error ?? new Error(`${program} found it`)),
    );
  });
}

const benchmark: Benchmark = async (scale) => {
  const folder = await mkdtemp(join(tmpdir(), 'task-replay-bench-'));
  try {
    const store = await Store.open(folder);
    await fill(store, ATTEMPTS * scale);
    const search = (): Promise<void> =>
      run(process.execPath, [packageFile('dist', 'cli.js'), 'search', ABSENT, '--store', folder], 0);
    const indexingMs = await timeMs(search);
    const searching = await race(5, search, () => run('grep', ['-r', ABSENT, store.attempts.folder], 1));

    // As the editor does it, up to the drawing of the rows on screen. It has the list once a tree has been shown.
    const list = async (): Promise<ListedAttempt[]> => (await Store.open(folder)).attempts.list();
    const openTable = async (listed: ListedAttempt[]): Promise<unknown> => {
      const rows = JSON.parse(JSON.stringify(await attemptRows(store, listed))) as AttemptRow[];
      return [sortRows(rows, TablePlace.parse({})), suspectTasks(rows)];
    };
    // The first listing of all makes the cache.
    await list();
    const listed = await list();
    const parse = async (): Promise<unknown> => JSON.parse(await readFile(store.cachePath('list.json'), 'utf8'));
    const warm = await race(5, () => openTable(listed), parse);
    const cold = await race(5, async () => openTable(await list()), parse);
    const figure = (name: string, { ratio, detail }: typeof warm, atMost: number): Figure => ({
      name,
      measured: ratio,
      unit: 'x',
      goal: { atMost },
      detail,
    });
    return [
      figure('search with no match, against grep', searching, 1),
      { name: 'the first search of a store with no index', measured: indexingMs, unit: 'ms' },
      figure("the table's rows, against parsing the summaries", warm, 2),
      figure('the same before any tree has been shown', cold, 2),
    ];
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
};
export default benchmark;
