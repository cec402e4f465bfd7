// Specs that live in a repository run in a copy of it that no submission has touched, in the grader's own container.
import type { TaskContext } from '../../environment/environment.ts';
import { inContainer } from '../../environment/image-commands.ts';
import { hashOf } from '../../host/hash.ts';
import type { Container, ContainerSpec, Image } from '../../sandbox/sandbox.ts';
import { RUN_FOLDER, TESTS_FOLDER, type FolderWrite } from './runner.ts';
import { readHar, readTestFolder, runnerFor } from './test-folder.ts';
import type { Runner, TestFolder, WebAppSpec } from './web-app-spec.ts';

/** A tight limit is meant for the app, and must not starve the browser that tests it. */
const LEAST_BROWSER_MB = 2048;
/** These describe the task's own image, and would mislead the programs of ours. */
const IMAGE_VARIABLES = /^(PATH|HOME|LD_\w+|PYTHON\w+|VIRTUAL_ENV|NODE_PATH)$/;

export interface HiddenFiles {
  runner: Runner;
  /** Where the trusted copy is, if the tests run in one. */
  codebase?: string;
  /** To be made in the grader's container, in this order. */
  writes: FolderWrite[];
}

export async function hiddenFilesOf(spec: WebAppSpec, tests: TestFolder): Promise<HiddenFiles> {
  const [files, recorded] = await Promise.all([readTestFolder(tests.folder), spec.har ? readHar(spec.har) : []]);
  const codebase = tests.codebase ? spec.environment.workdir : undefined;
  const fix = codebase ? await spec.fix?.() : undefined;
  const folder = codebase ?? TESTS_FOLDER;
  const writes = [
    ...(fix ? [{ folder, changes: fix }] : []),
    { folder, changes: { write: files } },
    ...(spec.har ? [{ folder: `${RUN_FOLDER}/har`, changes: { write: recorded } }] : []),
  ];
  return { runner: runnerFor(tests, files), codebase, writes };
}

export async function graderContainer(
  context: TaskContext,
  { environment }: WebAppSpec,
  { codebase }: TestFolder,
  runner: Runner,
): Promise<ContainerSpec> {
  const { container, workdir, onDefaultImage } = environment;
  const { attempt, cpus, network, deadlineMs, env, user } = container;
  const memoryMb = Math.max(container.memoryMb ?? 0, LEAST_BROWSER_MB);
  const common = { role: 'grader', attempt, memoryMb, cpus, network, deadlineMs };
  if (codebase && onDefaultImage && runner === 'playwright') return { ...common, image: container.image, env, user };
  const tools = await context.sandbox.image({ type: 'default', python: runner === 'pytest' }, context);
  if (!codebase) return { ...common, image: tools };
  const portable = Object.entries(env ?? {}).filter(([name]) => !IMAGE_VARIABLES.test(name));
  return {
    ...common,
    image: await withFolder(context, tools, container.image, workdir),
    env: Object.fromEntries(portable),
  };
}

function withFolder(context: TaskContext, base: Image, source: Image, folder: string): Promise<Image> {
  const make = (target: Container): Promise<void> =>
    inContainer(context, { image: source, role: 'snapshot' }, async (container) => {
      context.progress?.('Copying the codebase and its dependencies for the grader');
      const paths = [...(await container.listFiles(folder, ['.git'])).keys()];
      await target.changeFiles(folder, container.readFiles(folder, paths));
    });
  return context.sandbox.extend(base, { key: hashOf(['trusted copy', source.id, folder]), make }, context);
}
