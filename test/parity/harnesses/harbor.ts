// Harbor's oracle agent runs each piece of work as a solution. Here it is a command of an attempt, or the solution itself.
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { harnessVariables } from '../../../scripts/rig/harnesses.ts';
import { run } from '../../../scripts/rig/system.ts';
import { cli } from '../../support/cli.ts';
import { writeFiles } from '../../support/files.ts';
import { gradeWithCli, type Bench, type Outcome, type ParityCase } from '../round.ts';
import { HARBOR_TASKS, type HarborTask } from './harbor-tasks.ts';
import { buildImage, once } from './images.ts';

const imageOf = ({ name }: HarborTask) => `parity/harbor-${name}:1`;

function filesOf(task: HarborTask, folder: string, solution: string) {
  const script = task.script ?? `if ${task.check}; then r=1; else r=0; fi\necho $r >/logs/verifier/reward.txt`;
  const files = {
    'task.toml': `[environment]\ndocker_image = "${imageOf(task)}"\n${task.toml ?? ''}\n`,
    'instruction.md': 'Do it.\n',
    'environment/Dockerfile': `FROM ${imageOf(task)}\n`,
    ...(task.services && {
      'environment/docker-compose.yaml': `services:\n${task.services.replace('IMAGE', imageOf(task))}\n`,
    }),
    'solution/solve.sh': `#!/bin/bash\n${solution}\n`,
    'tests/test.sh': `#!/bin/bash\n${script}\n`,
    ...Object.fromEntries(Object.entries(task.tests ?? {}).map(([name, text]) => [`tests/${name}`, text])),
  };
  return Object.fromEntries(Object.entries(files).map(([path, text]) => [`${folder}/${path}`, text]));
}

/** Writes a task for each piece of work into `tasks`, with that work as its solution. */
export async function writeHarborTasks({ folder, engine }: Bench, task: HarborTask, work: Record<string, string>) {
  await buildImage(await engine(), join(folder, 'image'), imageOf(task), `WORKDIR /app\n${task.image ?? ''}`);
  for (const [name, command] of Object.entries(work)) await writeFiles(folder, filesOf(task, `tasks/${name}`, command));
  await writeFiles(folder, { 'offline.yaml': 'services:\n  main:\n    network_mode: none\n' });
}

export async function runHarbor({ folder, engine }: Bench) {
  const options = ['--agent', 'oracle', '--jobs-dir', folder, '--job-name', 'job', '--quiet', '--yes'];
  const offline = ['--extra-docker-compose', join(folder, 'offline.yaml')];
  await run(['harbor', 'run', '--path', join(folder, 'tasks'), ...options, ...offline], {
    ...(await harnessVariables(await engine())),
    HOME: folder,
  });
  const outcomes: Record<string, Outcome> = {};
  for (const trial of (await readdir(join(folder, 'job'))).filter((name) => name.includes('__'))) {
    const result = JSON.parse(await readFile(join(folder, 'job', trial, 'result.json'), 'utf8'));
    const reward = result.verifier_result?.rewards?.reward;
    const verdict = reward === undefined ? 'error' : reward >= 1 ? 'pass' : 'fail';
    outcomes[result.task_name] = { verdict, detail: result.exception_info?.exception_message };
  }
  return outcomes;
}

async function here(bench: Bench, task: HarborTask, name: string, command: string): Promise<Outcome> {
  const [path, env] = [join(bench.folder, 'task'), { DOCKER_HOST: await bench.engine() }];
  await writeFiles(bench.folder, filesOf(task, 'task', task.right));
  if (name === 'solution' || name === 'empty') {
    const { verdict, detail } = await gradeWithCli(
      bench,
      [path, '--sandbox', 'docker', ...(name === 'solution' ? ['--solution'] : [])],
      env,
    );
    return { verdict, detail };
  }
  const attempt = async (...args: string[]) => {
    const { stdout, stderr } = await cli(
      ['attempt', ...args, '--store', join(bench.folder, 'store'), '--sandbox', 'docker', '--json'],
      env,
    );
    if (!stdout.trim()) throw new Error(stderr);
    return JSON.parse(stdout);
  };
  const { attempt: id } = await attempt('start', path);
  try {
    const { output } = await attempt('exec', id, command);
    const { verdict, reason } = await attempt('grade', id, '--look');
    return { verdict, detail: `${output}\n${reason}` };
  } finally {
    await attempt('stop', id);
  }
}

export const harborCases: ParityCase[] = HARBOR_TASKS.flatMap((task) => {
  const work: Record<string, [string, string]> = {
    right: [task.right, 'pass'],
    wrong: [task.wrong, 'fail'],
    empty: ['true', 'fail'],
    ...task.more,
  };
  const commands = Object.fromEntries(Object.entries(work).map(([name, [command]]) => [name, command]));
  const theirs = once((bench: Bench) => writeHarborTasks(bench, task, commands).then(() => runHarbor(bench)));
  return Object.entries({ solution: work.right!, ...work }).map(([name, [command, expected]]) => ({
    name: `harbor/${task.name}/${name}`,
    short: (task.name === 'service' && name !== 'right') || (task.name === 'entrypoint' && name === 'right'),
    expected,
    theirs: async (bench: Bench) => (await theirs(bench))[name === 'solution' ? 'right' : name]!,
    ours: (bench: Bench) => here(bench, task, name, command),
  }));
});
