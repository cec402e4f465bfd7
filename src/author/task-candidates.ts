// From a fix and the guesses about its repository to the task.json files that are worth trying.
import { OFFLINE_NPM_INSTALL } from '../formats/native/native-task.ts';
import type { TaskFile } from '../model/task-file.ts';
import type { Codebase } from './commit-specs.ts';
import type { Guesses, Serving } from './guess-commands.ts';
import type { Installing } from './repository/installs.ts';
import { folderWith, inFolder, oneAfterAnother, packagesOf, readManifest } from './repository/codebase.ts';
import { lockedPackages } from './repository/locked-packages.ts';
import { installFolderOf } from './repository/node-project.ts';

const OFFLINE_INSTALLS: Record<string, string> = {
  pnpm: 'pnpm install --offline --no-frozen-lockfile --config.confirmModulesPurge=false',
  yarn: 'yarn install --offline',
  bun: 'bun install --prefer-offline',
};

/** An empty one means none. */
export interface GivenCommands {
  setup?: string;
  build?: string;
  env?: Record<string, string>;
  devcontainer?: boolean;
}

export function installsWith({ installs }: Guesses, given: GivenCommands, hasImages: boolean): Installing[] {
  const { setup, env, devcontainer = true } = given;
  const own = setup === undefined ? {} : { setup: setup || undefined, setupInputs: undefined, afterSetup: undefined };
  const withGiven = ({ environment, ...rest }: Installing): Installing => ({
    environment: env ? { ...environment, env: { ...environment?.env, ...env } } : environment,
    ...rest,
    ...own,
  });
  return distinct(
    installs.filter(({ environment }) => (hasImages && devcontainer) || !environment?.devcontainer).map(withGiven),
  );
}

export function servingsWith({ servings, plain }: Guesses, { build }: GivenCommands, port?: number): Serving[] {
  const guessed = servings.map((serving) => ({
    ...serving,
    build: (build ?? serving.build) || undefined,
    app: { ...serving.app, port: serving.app.port ?? port },
  }));
  return distinct([...guessed, ...(plain && !build ? [{ build: undefined, app: { ...plain.app, port } }] : [])]);
}

function distinct<T>(values: T[]): T[] {
  return [...new Map(values.map((value) => [JSON.stringify(value), value])).values()];
}

/** The packages that the fix adds, which must be there before the network is gone. */
export async function addedPackages(
  unfixed: Codebase,
  fixed: Codebase,
  changed: string[],
  { installs }: Guesses,
): Promise<TaskFile['packages']> {
  const [cache, folders] = [new Set<string>(), new Set<string>()];
  for (const path of changed.filter((name) => /(^|\/)package\.json$/.test(name))) {
    const folder = folderWith(fixed, path.slice(0, -'/package.json'.length) || '.', 'package.json');
    const had = new Map(packagesOf(await readManifest(unfixed, folder)));
    for (const [name, range] of packagesOf(await readManifest(fixed, folder))) {
      if (had.get(name) === range || /^(workspace|catalog|file|link):/.test(range)) continue;
      folders.add(installFolderOf(fixed, folder ?? '.'));
      // The lock file has what was newest on the day of the fix, which is as a rule where the range starts.
      cache.add(`${name}@${range}`).add(`${name}@${range.replace(/^[\^~]/, '')}`);
    }
  }
  if (cache.size === 0) return undefined;
  // What those need in turn is pinned by the lock file, and may no longer be what their ranges give.
  for (const path of changed) {
    const had = new Set(await lockedPackages(unfixed, path));
    for (const pinned of await lockedPackages(fixed, path)) if (!had.has(pinned)) cache.add(pinned);
  }
  const tools = installs.at(-1)?.environment?.tools ?? {};
  const manager = Object.keys(OFFLINE_INSTALLS).find((name) => tools[name]) ?? '';
  const install =
    Number.parseInt(tools.yarn ?? '') > 1 ? 'YARN_ENABLE_OFFLINE_MODE=1 yarn install' : OFFLINE_INSTALLS[manager];
  const isUsual = !install && [...folders].every((folder) => folder === '.');
  const inEach = oneAfterAnother([...folders].map((folder) => inFolder(folder, install ?? OFFLINE_NPM_INSTALL)));
  return { cache: [...cache], install: isUsual ? undefined : inEach };
}
