// A rerun on save, against a cold `playwright test` of the same spec on the same app.
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startEngine } from '../scripts/rig/engine.ts';
import { authoredTask } from '../src/author/authored-task.ts';
import { TestRuns } from '../src/author/test-runs.ts';
import { resolveTask } from '../src/formats/tasks.ts';
import { openSandbox } from '../src/sandbox/open.ts';
import { Store } from '../src/store/store.ts';
import { plainPlaywright, TASK } from './plain-playwright.ts';
import { median, timeMs, type Benchmark, type Figure } from './harness.ts';

const ROUNDS = 5;

const benchmark: Benchmark = async () => {
  const folder = await mkdtemp(join(tmpdir(), 'tr-bench-'));
  const [engine, store] = await Promise.all([startEngine(), Store.open(join(folder, 'store'))]);
  const { info } = await resolveTask(TASK);
  const path = join(TASK, 'grader', 'total.spec.ts');
  const figures: Figure[] = [];
  try {
    const [plain, text] = await Promise.all([plainPlaywright(join(folder, 'plain')), readFile(path, 'utf8')]);
    for (const kind of ['local', 'docker'] as const) {
      const sandbox = await openSandbox({ kind, dockerHost: engine.host, storeId: store.id });
      const [context, runs] = [{ store, sandbox, consent: async () => false }, new TestRuns()];
      const [ours, theirs]: [number[], number[]] = [[], []];
      for (let round = 0; round < ROUNDS; round++) {
        const request = { solved: true, files: [{ path, text: `${text}// edit ${round}\n` }] };
        // Stands for the seconds in which the author edits the test.
        await runs.warm(context, await authoredTask(info), request);
        theirs.push(await timeMs(plain));
        const rerun = async (): Promise<void> => {
          const { verdict, reason } = await runs.run(context, await authoredTask(info), request);
          if (verdict !== 'pass') throw new Error(reason);
        };
        ours.push(await timeMs(rerun));
      }
      await sandbox.dispose();
      const detail = `${median(ours).toFixed(0)} ms against ${median(theirs).toFixed(0)} ms`;
      figures.push({
        name: `rerun on save, ${kind}`,
        measured: median(ours) / median(theirs),
        unit: 'x',
        goal: { atMost: 0.5 },
        detail,
      });
    }
    return figures;
  } finally {
    await engine.stop();
    await rm(folder, { recursive: true, force: true });
  }
};

export default benchmark;
