// A slow build is kept as an image, taken before the app starts. Only a run of exactly the same files gets it again.
import type { TaskContext } from '../../environment/environment.ts';
import { hashOf } from '../../host/hash.ts';
import { exec } from '../../sandbox/exec.ts';
import type { Container, ContainerSpec } from '../../sandbox/sandbox.ts';
import { hashOfChanges, isUntouched, type Submission } from '../submission.ts';
import { CACHE_VARIABLES, keepBuildCache, mayUseBuildCache } from './build-cache.ts';
import type { WebAppSpec } from './web-app-spec.ts';

/** Saving an image takes about a second. */
const SLOW_BUILD_MS = 8000;
/** Every process of a build has this variable, which shows whether one is still running. */
export const BUILD_MARK = 'TASK_REPLAY_BUILDING';

export interface AppContainer {
  spec: ContainerSpec;
  /** Whether its image has the submission in it already, built. */
  isBuilt: boolean;
  /** For both the build and the start. */
  variables?: Record<string, string>;
  afterBuild(container: Container, buildMs: number): Promise<void>;
}

export async function appContainer(
  context: TaskContext,
  { app, environment }: WebAppSpec,
  submission: Submission,
): Promise<AppContainer> {
  const [spec, { workdir }, { changes }] = [{ ...environment.container, role: 'app' }, environment, submission];
  const { kept } = context.sandbox;
  // A build with a network may differ each time, and a start-up command must not see the patch.
  if (!kept || !app.build || spec.network || spec.boot) return { spec, isBuilt: false, afterBuild: async () => {} };
  const keyOf = (what: string): string =>
    hashOf([{ ...spec, attempt: undefined }, workdir, app.build, CACHE_VARIABLES, what]);
  const [key, cacheKey] = [keyOf(hashOfChanges(changes)), keyOf('cache')];
  const [built, cached] = await Promise.all([
    kept.find(key),
    mayUseBuildCache(changes) ? kept.find(cacheKey) : undefined,
  ]);
  return {
    spec: { ...spec, image: built ?? cached ?? spec.image },
    isBuilt: built !== undefined,
    variables: CACHE_VARIABLES,
    async afterBuild(container, buildMs) {
      if (!cached && isUntouched(submission)) await keepBuildCache(context, cacheKey, container, { ...spec, workdir });
      // An image would lack what the build wrote to a service.
      if (buildMs < SLOW_BUILD_MS || Object.keys(spec.services ?? {}).length > 0) return;
      const search = await exec(container, `grep -ls ${BUILD_MARK}= /proc/[0-9]*/environ`);
      // 2 means that a process ended while it was read.
      const leftNothingRunning = search.stdout === '' && (search.exitCode === 1 || search.exitCode === 2);
      if (leftNothingRunning) await kept.keep(key, container);
    },
  };
}
