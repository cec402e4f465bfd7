// Compiling Playwright takes a fifth of a small grading, so the grader's image holds the runner with that done.
import type { TaskContext } from '../../environment/environment.ts';
import { hashOf, sha256 } from '../../host/hash.ts';
import { exec } from '../../sandbox/exec.ts';
import type { Container, ContainerSpec } from '../../sandbox/sandbox.ts';
import { installRunner, RUN_FOLDER, RUNNER_FOLDER, runnerFiles } from './runner.ts';

const FIRST_RUN_MS = 60_000;
const env = { TASK_REPLAY_CODE_CACHE: `${RUNNER_FOLDER}/compiled` };

let version: Promise<string> | undefined;

export interface GraderContainer {
  spec: ContainerSpec;
  /** Whether its image holds the runner's files. */
  hasRunner: boolean;
}

export async function withRunner(context: TaskContext, spec: ContainerSpec): Promise<GraderContainer> {
  if (!context.sandbox.kept) return { spec, hasRunner: false };
  version ??= runnerFiles().then((files) =>
    hashOf(files.map(({ path, content }) => `${path} ${sha256(content)}`).sort()),
  );
  async function make(container: Container): Promise<void> {
    context.progress?.('Preparing the test runner');
    await installRunner(container);
    // If it fails, gradings only start more slowly.
    const options = { signal: context.signal, timeoutMs: FIRST_RUN_MS };
    await exec(container, `"$TASK_REPLAY_NODE" ${RUNNER_FOLDER}/first-run.cjs`, options);
    // However it ended, its spec, job and events must not meet a grading.
    await exec(container, `find ${RUN_FOLDER} -mindepth 1 -maxdepth 1 ! -name node_modules -exec rm -rf {} +`);
  }
  const base = { ...spec.image, user: spec.user ?? spec.image.user };
  const quiet = { signal: context.signal };
  const image = await context.sandbox.extend(base, { key: await version, env, make }, quiet);
  return { spec: { ...spec, image }, hasRunner: true };
}
