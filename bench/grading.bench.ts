// Grading and the user tool, against plain `playwright test` of the same spec on the same app.
import { appendFile, cp, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { gradeSubmission } from '../src/grading/grade.ts';
import { startEngine } from '../scripts/rig/engine.ts';
import { LiveAttempt } from '../src/attempt/live-attempt.ts';
import { submissionOfPatch, warmUserTool } from '../src/grading/user-tool.ts';
import { resolveTask } from '../src/formats/tasks.ts';
import { openSandbox } from '../src/sandbox/open.ts';
import { Store } from '../src/store/store.ts';
import { growth } from './growth.ts';
import { compared, race, ratioOf, timeMs, type Benchmark, type Figure } from './harness.ts';
import { measuredCommand, passingRun, timeAndMemory, type Measured } from './peak-memory.ts';
import { plainPlaywright, TASK, type Run } from './plain-playwright.ts';

const ROUNDS = 5;
const MANY = 10;

interface Place {
  kind: 'local' | 'docker';
  folder: string;
  dockerHost?: string;
}

function gradeCommand({ kind, folder, dockerHost }: Place, task: string, ...more: string[]): () => Promise<Measured> {
  const options = ['--solution', ...more, '--sandbox', kind, '--store', join(folder, 'store')];
  return () => measuredCommand(['grade', task, ...options], { DOCKER_HOST: dockerHost });
}

async function withMoreTests(place: Place, scale: number): Promise<Figure[]> {
  const larger = join(place.folder, place.kind, basename(TASK));
  await cp(dirname(TASK), dirname(larger), { recursive: true });
  for (let copy = 1; copy < scale; copy++)
    await cp(join(TASK, 'grader', 'total.spec.ts'), join(larger, 'grader', `total-${copy}.spec.ts`));
  const figuresOf = async (task: string): Promise<Figure[]> =>
    timeAndMemory(`grade, ${place.kind}`, await gradeCommand(place, task)());
  await figuresOf(TASK);
  return growth(await figuresOf(TASK), await figuresOf(larger), scale);
}

async function coldGradings(place: Place, plain: Run): Promise<Figure[]> {
  const [whole, bare] = [gradeCommand(place, TASK, '--evidence'), gradeCommand(place, TASK)];
  await whole();
  return [
    ratioOf(`grade, ${place.kind}`, await race(ROUNDS, bare, plain), 1),
    ratioOf(`grade --evidence, ${place.kind}`, await race(ROUNDS, whole, plain), 1),
  ];
}

async function manyGradings({ kind, folder, dockerHost }: Place, plain: Run): Promise<Figure> {
  const flags = ['--baseline=solution', `--attempts=${MANY}`, '--workers=1', `--sandbox=${kind}`];
  const ours = (): Promise<Measured> =>
    passingRun([TASK, ...flags, '--store', join(folder, 'store')], MANY, { DOCKER_HOST: dockerHost });
  const inARow = async (): Promise<void> => {
    for (let round = 0; round < MANY; round++) await plain();
  };
  return ratioOf(`a run of ${MANY} gradings with one worker, ${kind}`, await race(3, ours, inARow), 0.5);
}

async function warmCalls({ kind, folder, dockerHost }: Place, plain: Run): Promise<Figure[]> {
  const store = await Store.open(join(folder, 'store'));
  const sandbox = await openSandbox({ kind, dockerHost, storeId: store.id });
  const context = { store, sandbox, consent: async () => false };
  const task = await resolveTask(TASK);
  const attempt = await LiveAttempt.start(context, task);
  // Stands for the seconds in which a person or a model reads the report and makes an edit.
  const pause = (): Promise<void> => warmUserTool(context, task);
  const measure = async (name: string, call: Run): Promise<Figure> => {
    const [ours, theirs]: [number[], number[]] = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      await pause();
      theirs.push(await timeMs(plain));
      await appendFile(join(attempt.workingCopy, 'client', 'main.js'), `// edit ${round}\n`);
      ours.push(await timeMs(call));
    }
    return ratioOf(`${name}, ${kind}`, compared(ours, theirs), 0.5);
  };
  try {
    const { changes } = await submissionOfPatch(context, task, (await task.solution(context)) ?? '');
    for (const { path, content } of changes.write) await writeFile(join(attempt.workingCopy, path), content);
    const userTool = await measure('second user-tool call', async () => {
      if ((await attempt.userTool()).failed) throw new Error('The user tool met an obstacle.');
    });
    const verdict = await measure('warm grading, verdict only', async () => {
      const grading = await gradeSubmission(context, task, { changes }, { evidence: 'none' });
      if (grading.verdict !== 'pass') throw new Error(grading.reason);
    });
    return [userTool, verdict];
  } finally {
    await attempt.close();
    await sandbox.dispose();
  }
}

const benchmark: Benchmark = async (scale) => {
  const folder = await mkdtemp(join(tmpdir(), 'tr-bench-'));
  const engine = await startEngine();
  try {
    const plain = await plainPlaywright(join(folder, 'plain'));
    const figures: Figure[] = [];
    for (const kind of ['local', 'docker'] as const) {
      const place = { kind, folder, dockerHost: engine.host };
      if (scale > 1) figures.push(...(await withMoreTests(place, scale)));
      else
        figures.push(
          ...(await coldGradings(place, plain)),
          await manyGradings(place, plain),
          ...(await warmCalls(place, plain)),
        );
    }
    return figures;
  } finally {
    await engine.stop();
    await rm(folder, { recursive: true, force: true });
  }
};

export default benchmark;
