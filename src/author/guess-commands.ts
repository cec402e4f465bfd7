// Reads how a repository says that it is installed, built and served. Nothing of it runs.
import { posix } from 'node:path';
import type { TaskFile } from '../model/task-file.ts';
import { configsFor, type Codebase } from './commit-specs.ts';
import { backEndsOf, type BackEnd } from './repository/back-end.ts';
import { folderWith, inFolder, oneAfterAnother, readManifest } from './repository/codebase.ts';
import { nodeProjectOf, type NodeProject } from './repository/node-project.ts';
import { readPlaywrightConfig, type PlaywrightConfig } from './repository/playwright-config.ts';
import {
  appOfWebServers,
  buildsItself,
  devServerOf,
  isReadyToServe,
  scriptStarts,
  staticServer,
  type App,
  type AppGuess,
} from './repository/starts.ts';
import { servicesIn } from './repository/services.ts';
import { switchesIn } from './repository/switches.ts';
import { installsOf, type Installing } from './repository/installs.ts';
import { stepsOf, testJobOf, type TestJob, type Workflows } from './repository/workflow.ts';

export type Serving = Pick<TaskFile, 'build' | 'seed' | 'limits'> & { app: App };

/** Each list has the most likely first. */
export interface Guesses {
  installs: Installing[];
  servings: Serving[];
  /** To try last, with no set-up and no build, for a page whose files are all there. */
  plain?: Serving;
  projects?: string[];
  /** Variables to try if a test fails even with the fix. */
  switches: Record<string, string>;
}

export interface Clues {
  /** A start command that the author gave. */
  start?: string;
  /** The files that the fix changes, which tell one app of a repository from another. */
  changed?: string[];
  /** Those of them that are browser tests. */
  specs?: string[];
  workflows?: Workflows;
}

const SERVER_FILES = ['server.js', 'server.mjs', 'server/index.js', 'server/main.js', 'src/server.js'];
/** Code is generated from these, so a fix that changes one needs that done again. */
const SCHEMA = /\.(prisma|graphql|gql|proto)$/;
/** A real app's first build and first page are slow, and slower still beside other gradings. */
const [BUILD_SECONDS, START_SECONDS] = [1800, 180];
/** A development server compiles each page while a test waits for it. */
const DEV_TEST_SECONDS = 120;

/** What a repository says about one of its apps. */
interface Reading {
  /** That of the app's package. */
  folder: string;
  manager: string;
  scripts: Record<string, string>;
  playwright: PlaywrightConfig;
  backEnds: BackEnd[];
  job?: TestJob;
  prepare?: string;
  /** A folder with an index.html. */
  site?: string;
}

export async function guessCommands(
  code: Codebase,
  { start, specs = [], changed = [], workflows }: Clues = {},
): Promise<Guesses> {
  const telling = specs.length > 0 ? specs : changed;
  const [config] = configsFor(telling, code.paths, false);
  const near = config ?? (code.paths.has('package.json') ? '.' : (telling[0] ?? '.'));
  const front = ['frontend', 'web', 'client', 'ui'].find((name) => code.paths.has(`${name}/package.json`));
  const folder = folderWith(code, posix.dirname(near), 'package.json') ?? front ?? '.';
  const job = workflows && (await testJobOf(code, workflows, folder, config, specs));
  const playwright: PlaywrightConfig = config ? await readPlaywrightConfig(code, config, job?.env) : { servers: [] };
  const served = playwright.servers.flatMap((server) => {
    const moved = posix.join(server.folder, /(?:^cd|--prefix|--dir|--cwd) ([\w./-]+)/.exec(server.command)?.[1] ?? '.');
    return (!moved.startsWith('..') && folderWith(code, moved.replace(/\/$/, ''), 'package.json')) || [];
  });
  const folders = [...new Set([folder, ...served])];
  const projects = await Promise.all(folders.map((each) => nodeProjectOf(code, each, job)));
  const backEnds = await backEndsOf(code, job?.versions);
  const needs = await servicesIn(code, folder, backEnds, job);
  const { scripts = {} } = await readManifest(code, folder);
  const site = ['.', 'public', 'www', 'docs'].find((name) => code.paths.has(posix.join(name, 'index.html')));
  const { manager, prepare } = projects[0] as NodeProject;
  const reading = { folder, manager, prepare, scripts, playwright, backEnds, job, site };

  const seed = oneAfterAnother([needs.seed, ...stepsOf(job, 'data')]);
  const isLarge = projects.some(({ install }) => install) || backEnds.length > 0;
  const slowest = Math.max(START_SECONDS, ...playwright.servers.map(({ seconds = 0 }) => seconds));
  const apps: AppGuess[] = start ? [{ start }] : appsOf(code, reading);
  const servings = apps.map(({ build: inCommand, ...app }): Serving => {
    const build = buildFor(app, inCommand, reading, changed);
    const isSlow = devServerOf(app.start, scripts) && (playwright.seconds ?? 0) < DEV_TEST_SECONDS;
    const testSeconds = isSlow ? DEV_TEST_SECONDS : undefined;
    const startSeconds = /\bbuild\b/.test(app.start) ? BUILD_SECONDS : slowest;
    return {
      build,
      seed,
      app,
      limits: isLarge ? { buildSeconds: build ? BUILD_SECONDS : undefined, startSeconds, testSeconds } : undefined,
    };
  });
  // Otherwise Vite bundles the packages in every grading, and reloads the page under the first test.
  const usesVite = devServerOf(servings[0]?.app.start ?? '', scripts) === 'vite';
  const warm = usesVite ? inFolder(folder, '{ node_modules/.bin/vite optimize || true; }') : undefined;
  const compiled = Object.values(scripts).some((command) => buildsItself(command.replaceAll('build', ''), {}));
  const isPlain = site && !start && !compiled && (await isReadyToServe(code, site));
  return {
    installs: await installsOf(code, { folders, projects, backEnds, job, needs, warm }),
    servings,
    plain: isPlain ? { app: { start: staticServer(site) } } : undefined,
    projects: playwright.chromiumProjects,
    switches: await switchesIn(code, folder, workflows?.texts),
  };
}

/** Playwright's `webServer`, then what the workflow starts, then the package's scripts, and last the usual files. */
function appsOf(code: Codebase, reading: Reading): AppGuess[] {
  const { folder, manager, scripts, playwright, backEnds, job, site } = reading;
  const at = (start: string): App => ({ start, port: playwright.port });
  const backEndApps = backEnds.flatMap(({ start }) => (start ? at(start) : []));
  const isFrontEnd = ({ start }: App): boolean => buildsItself(start, scripts) || / preview\b(?!:)/.test(start);
  const [fromConfig, lastStarted] = [appOfWebServers(playwright), job?.starts.at(-1)];
  const fromJob = !fromConfig && lastStarted ? [at(lastStarted)] : [];
  // Beside Playwright's own server, what the workflow starts is another one, which any way of serving needs.
  const fromScripts = scriptStarts(scripts, manager).map((start) =>
    withStarts(at(inFolder(folder, start)), fromConfig && job),
  );
  const fronts = [
    ...(fromConfig ? [withStarts(fromConfig, job)] : []),
    // A workflow often runs a back end that another job built.
    ...[...fromJob.map((app) => (backEnds.length > 0 ? app : withStarts(app, job))), ...fromScripts].filter(
      (app) => backEndApps.length === 0 || isFrontEnd(app),
    ),
  ];
  return [
    ...fronts.map((app) => withBackEnds(app, reading)),
    ...backEndApps,
    ...SERVER_FILES.filter((path) => code.paths.has(path)).map((path) => ({ start: `node ${path}` })),
    ...(site ? [{ start: staticServer(site) }] : []),
  ];
}

function buildFor(
  app: App,
  inCommand: string | undefined,
  { folder, manager, prepare, scripts, backEnds, job }: Reading,
  changed: string[],
): string | undefined {
  const inCi = stepsOf(job, 'build');
  const own = inCi.length > 0 ? inCi : [scripts.build && inFolder(folder, `${manager} run build`)];
  const needsBuild = (!inCommand && !buildsItself(app.start, scripts)) || inCi.length > 1;
  return oneAfterAnother([
    ...(changed.some((path) => SCHEMA.test(path)) ? stepsOf(job, 'generate') : []),
    prepare,
    ...(needsBuild ? [...own, ...stepsOf(job, 'edit')] : []),
    ...backEnds.map(({ build }) => build),
    inCommand,
  ]);
}

/** Where the workflow names just one port beside the app's, that is the other server's. */
function otherPort(app: App, job: TestJob | undefined): number | undefined {
  const ports = job?.ports.filter((port) => port !== app.port) ?? [];
  return ports.length === 1 && app.port ? ports[0] : undefined;
}

function withStarts(app: App, job: TestJob | undefined): App {
  const starts = (job?.starts ?? []).filter((command) => command !== app.start);
  const port = starts.length === 1 && !app.before ? otherPort(app, job) : undefined;
  const before = starts.map((command) => ({ start: command, port }));
  return before.length > 0 ? { ...app, before: [...before, ...(app.before ?? [])] } : app;
}

/** A front end needs the back ends that none of its own commands starts. */
function withBackEnds(app: App, { backEnds, job }: Reading): App {
  if (app.before) return app;
  const before = backEnds.flatMap(({ start, startedBy, usualPort }) => {
    const port = otherPort(app, job) ?? usualPort;
    return start && !startedBy.test(app.start) && port !== app.port ? { start, port } : [];
  });
  return before.length > 0 ? { ...app, before } : app;
}
