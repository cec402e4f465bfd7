import { hashOf } from '../host/hash.ts';
import { badInput } from '../model/errors.ts';
import { cutMiddle } from '../model/wording.ts';
import { exec } from '../sandbox/exec.ts';
import type { Container, Image } from '../sandbox/sandbox.ts';
import type { Snapshot, TaskContext } from './environment.ts';
import { hashFolder, listFolder, readFolder } from './folder.ts';
import { matcherOf } from './gitignore.ts';
import { hideFileTimes } from './image-commands.ts';
import { outputLines } from './output-lines.ts';
import { snapshotChanges } from './snapshot.ts';

const SETUP_SECONDS = 1800;
const OUTPUT_SHOWN = 4000;

/** A base image, and how to put a snapshot into it. */
export interface SetUp {
  image: Image;
  workdir: string;
  user?: string;
  env: Record<string, string>;
  /** Run in order, with a network. */
  commands: (string | string[])[];
  /** The only files that the commands read, as .gitignore patterns. */
  inputs?: string[];
  /** Run after those, when all files are there. */
  after?: (string | string[])[];
  seconds?: number;
  /** What the image already holds in `workdir`. */
  present?: Snapshot;
  /** The image's own layers hold history or the fixed code, so the result must have none of them. */
  flatten?: boolean;
  /** Dependencies that the task ships itself. */
  vendored?: { folder: string; key: string };
}

/** Gives the image that holds the snapshot, with the commands run in it. */
export async function setUpImage(context: TaskContext, plan: SetUp, snapshot: Snapshot): Promise<Image> {
  const { workdir, env, commands, after = [], present, vendored, flatten } = plan;
  const user = plan.user ?? plan.image.user;
  const extend = (base: Image, inputs: unknown[], make: (container: Container) => Promise<void>): Promise<Image> => {
    const key = hashOf([workdir, user, env, ...inputs]);
    return context.sandbox.extend(
      { ...base, user },
      { key, env, make, flatten: flatten && base === plan.image },
      context,
    );
  };
  const prepare = async (container: Container, paths?: string[]): Promise<void> => {
    context.progress?.('Copying the snapshot in');
    if (flatten)
      await runSetUpCommand(context, container, ['rm', '-rf', `${workdir}/.git`], {
        ...plan,
        workdir: '/',
        user: 'root',
      });
    await container.changeFiles(
      workdir,
      present ? await snapshotChanges(present, snapshot) : readFolder(snapshot.folder, paths),
    );
    if (present && flatten) await hideFileTimes(container, workdir, context.signal);
    if (vendored) await container.changeFiles(`${workdir}/node_modules`, readFolder(vendored.folder));
    for (const command of commands) await runSetUpCommand(context, container, command, plan);
  };
  const finish = async (container: Container): Promise<void> => {
    for (const command of after)
      await runSetUpCommand(
        context,
        container,
        command,
        plan,
        Array.isArray(command)
          ? { field: 'packages.cache', name: `fetch ${command.slice(4).join(' ')}` }
          : { field: 'afterSetup' },
      );
  };
  if (!plan.inputs || present)
    return extend(
      plan.image,
      [snapshot.key, [...commands, ...after], vendored?.key, flatten && 'undated'],
      (container) => prepare(container).then(() => finish(container)),
    );

  const [paths, isInput] = [await listFolder(snapshot.folder), matcherOf(plan.inputs)];
  const [inputs, others] = [paths.filter(isInput), paths.filter((path) => !isInput(path))];
  const installed = await extend(
    plan.image,
    [await hashFolder(snapshot.folder, inputs), commands, flatten],
    (container) => prepare(container, inputs),
  );
  return extend(installed, [snapshot.key, plan.inputs, ...after], (container) =>
    container.changeFiles(workdir, readFolder(snapshot.folder, others)).then(() => finish(container)),
  );
}

/** Shows the output as it comes. `field` is where task.json has the command, and `name` is what to call a script of ours. */
export async function runSetUpCommand(
  context: TaskContext,
  container: Container,
  command: string | string[],
  plan: Pick<SetUp, 'workdir' | 'user' | 'seconds'> & { env?: SetUp['env'] },
  { field = 'setup', name }: { field?: string; name?: string } = {},
): Promise<void> {
  const text = name ?? [command].flat().join(' ');
  const seconds = plan.seconds ?? SETUP_SECONDS;
  context.progress?.(`Setting up: ${text}`);
  const lines = outputLines(context.progress);
  const { exitCode, ended, output } = await exec(container, command, {
    cwd: plan.workdir,
    user: plan.user,
    env: plan.env,
    timeoutMs: seconds * 1000,
    signal: context.signal,
    keepBytes: 2 ** 20,
    onOutput: (chunk) => lines.add(chunk),
  }).finally(() => lines.end());
  context.signal?.throwIfAborted();
  if (exitCode === 0) return;
  const starved = await container.ranOutOfMemory();
  const how = starved
    ? 'ran out of memory. Give the engine more, in its own settings'
    : ended === 'timeout'
      ? `did not end in ${seconds} seconds. Raise "limits.setupSeconds" in task.json`
      : `${ended ? 'printed too much' : `ended with exit code ${exitCode}`}. Change "${field}" in task.json, or check the network`;
  const message = `The set-up command "${text}" ${how}.\n${cutMiddle(output.trim(), OUTPUT_SHOWN)}`;
  throw badInput('setup-failed', message, { output });
}
