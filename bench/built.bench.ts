// The user tool after a one-line edit, on a Vite app and a Next.js app that are built before they are served.
import { exec } from 'node:child_process';
import { cp, mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { startEngine } from '../scripts/rig/engine.ts';
import { LiveAttempt } from '../src/attempt/live-attempt.ts';
import type { TaskContext } from '../src/environment/environment.ts';
import { resolveTask } from '../src/formats/tasks.ts';
import { warmUserTool } from '../src/grading/user-tool.ts';
import { openSandbox } from '../src/sandbox/open.ts';
import { Store } from '../src/store/store.ts';
import { BUILT_APPS, SPEC, type BuiltApp } from './built-apps.ts';
import { compared, ratioOf, timeMs, type Benchmark, type Figure } from './harness.ts';
import { playwrightIn } from './plain-playwright.ts';

const ROUNDS = 3;
/** A short turn of a model, or a person's way from Save to the button. */
const PAUSE_MS = 2000;
const SETUP = 'npm install --no-audit --no-fund';
const QUIET = { NEXT_TELEMETRY_DISABLED: '1' };

async function writeTask(folder: string, app: BuiltApp): Promise<void> {
  const task = {
    formatVersion: 1,
    id: 'built',
    title: 'Orders',
    environment: { env: QUIET },
    setup: SETUP,
    setupInputs: ['package.json'],
    build: 'npm run build',
    app: { start: app.start },
  };
  const files = {
    ...Object.fromEntries(Object.entries(app.files).map(([path, text]) => [`snapshot/${path}`, text])),
    'task.json': JSON.stringify(task),
    'issue.md': '# Orders',
    'grader/orders.spec.ts': SPEC,
  };
  for (const [path, text] of Object.entries(files)) {
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await writeFile(join(folder, path), text);
  }
}

async function measure(context: TaskContext, folder: string, app: BuiltApp): Promise<Figure[]> {
  const [taskFolder, plain] = [join(folder, 'task'), join(folder, 'plain')];
  await writeTask(taskFolder, app);
  await cp(join(taskFolder, 'snapshot'), plain, { recursive: true });
  const run = (command: string): Promise<unknown> =>
    promisify(exec)(command, { cwd: plain, env: { ...process.env, ...QUIET } });
  await run(SETUP);
  const test = await playwrightIn(join(folder, 'tests'), join(taskFolder, 'grader'), {
    command: app.start,
    cwd: plain,
  });
  const task = await resolveTask(taskFolder);
  const attempt = await LiveAttempt.start(context, task);
  const userTool = async (label: string): Promise<void> => {
    const { failed, output } = await attempt.userTool();
    const report = await context.store.blobs.getText(output);
    if (failed || !report.includes(label)) throw new Error(`The user did not see "${label}". ${report}`);
  };
  const edit = (top: string, label: string): Promise<void> =>
    writeFile(join(top, app.edited), app.files[app.edited]?.replace('Note', label) ?? '');
  try {
    // An attempter first sees the bug.
    await userTool('Note');
    const afterEdit = async (pauseMs: number): Promise<number> => {
      const label = `Note of ${Date.now()}`;
      await warmUserTool(context, task);
      await edit(attempt.workingCopy, label);
      // As the editor does on a save, and every tool of an agent.
      if (pauseMs > 0) await Promise.all([attempt.recordEdits(), sleep(pauseMs)]);
      return timeMs(() => userTool(label));
    };
    const [atOnce, paused, theirs]: [number[], number[], number[]] = [[], [], []];
    for (let round = 0; round < ROUNDS; round++) {
      await warmUserTool(context, task);
      await edit(plain, `Note ${round}`);
      await rm(join(plain, app.output), { recursive: true, force: true });
      theirs.push(await timeMs(() => run('npm run build').then(test)));
      atOnce.push(await afterEdit(0));
      paused.push(await afterEdit(PAUSE_MS));
    }
    return [
      ratioOf(`the user tool right after an edit, ${app.name}`, compared(atOnce, theirs), 0.33),
      ratioOf(`the same when called ${PAUSE_MS / 1000} s after it`, compared(paused, theirs), 0.33),
    ];
  } finally {
    await attempt.close();
  }
}

const benchmark: Benchmark = async () => {
  const folder = await mkdtemp(join(tmpdir(), 'tr-bench-'));
  const engine = await startEngine();
  const store = await Store.open(join(folder, 'store'));
  const sandbox = await openSandbox({ kind: 'docker', dockerHost: engine.host, storeId: store.id });
  try {
    const figures: Figure[] = [];
    for (const app of BUILT_APPS)
      figures.push(...(await measure({ store, sandbox, consent: async () => false }, join(folder, app.name), app)));
    return figures;
  } finally {
    await sandbox.dispose();
    await engine.stop();
    await rm(folder, { recursive: true, force: true });
  }
};

export default benchmark;
