// The verifier of a task that Task Replay exported for Harbor. It runs the plan of our own gradings, with both of its
// containers being this one, and writes the reward. A fault of the grader or the machine writes none, which Harbor reports as an error.
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { TaskContext } from '../../environment/environment.ts';
import { gradingPlan } from '../../grading/browser/plans.ts';
import { Execution } from '../../grading/execute.ts';
import { UNTOUCHED } from '../../grading/submission.ts';
import { graded } from '../../grading/verdict.ts';
import { diskOf } from '../../host/disk.ts';
import type { Grading } from '../../model/grading.ts';
import { startNamed } from '../../sandbox/group.ts';
import { LocalContainer } from '../../sandbox/local/container.ts';
import type { Sandbox } from '../../sandbox/sandbox.ts';
import { Blobs } from '../../store/blobs.ts';
import { TRUSTED_ROOT, type VerifierPlan } from './verifier-plan.ts';

const LOGS = '/logs/verifier';

async function grade({ spec, workdir }: VerifierPlan): Promise<Grading> {
  const temp = mkdtempSync(join(tmpdir(), 'grader-'));
  const port = spec.app.port ?? 3000;
  const parts = {
    temp,
    disk: await diskOf(temp),
    env: process.env as Record<string, string>,
    ports: new Map([[port, Promise.resolve(port)]]),
    release: async () => {},
  };
  const containers = {
    app: new LocalContainer({ ...parts, id: 'app', root: '/' }),
    grader: new LocalContainer({ ...parts, id: 'grader', root: spec.grader.codebase ? TRUSTED_ROOT : temp }),
  };
  const remove = async (): Promise<void> => {
    await Promise.all([containers.app.remove(), containers.grader.remove()]);
  };
  const [image, blobs] = [{ id: 'this container' }, new Blobs(join(temp, 'blobs'))];
  const sandbox: Pick<Sandbox, 'image' | 'extend' | 'startGroup'> = {
    image: async () => image,
    extend: async () => image,
    startGroup: (specs, work) =>
      startNamed(specs, work, async () => ({ containers: [containers.app, containers.grader], remove })),
  };
  const context = { sandbox, store: { blobs } } as unknown as TaskContext;
  const environment = { container: { image }, workdir, warnings: [] };
  const plan = graded(blobs, await gradingPlan(context, { ...spec, environment }, UNTOUCHED));
  const execution = await Execution.start(context, plan);
  const grading = await execution.finish(context, plan).finally(() => execution.remove());
  console.log(await blobs.getText(grading.log));
  return grading;
}

async function main(): Promise<void> {
  process.chdir(__dirname);
  const plan = JSON.parse(readFileSync('plan.json', 'utf8')) as VerifierPlan;
  const grading = await grade(plan);
  for (const { status, name, failure } of grading.tests)
    console.log(`${status} ${name}${failure ? `\n${failure}` : ''}`);
  const dodges = grading.tests.some(({ status, name }) => status === 'skipped' && !plan.skipped.includes(name));
  const verdict = dodges ? 'fail' : grading.verdict;
  console.log(`${verdict}: ${dodges ? 'It makes the grader skip a test.' : grading.reason}`);
  mkdirSync(LOGS, { recursive: true });
  for (const name of ['reward.json', 'reward.txt']) rmSync(join(LOGS, name), { force: true });
  if (verdict !== 'error') writeFileSync(join(LOGS, 'reward.txt'), verdict === 'pass' ? '1\n' : '0\n');
  process.exit(0);
}

void main();
