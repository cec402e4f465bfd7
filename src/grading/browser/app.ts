import { stripVTControlCharacters } from 'node:util';
import type { TaskContext } from '../../environment/environment.ts';
import { badInput, type TaskReplayError } from '../../model/errors.ts';
import { cutMiddle } from '../../model/wording.ts';
import { howItEnded, type Execution } from '../execute.ts';
import type { Results, Stop } from '../plan.ts';
import type { Submission } from '../submission.ts';
import { claimPort, type AppPort } from './app-port.ts';
import { BUILD, buildApp, INSTALL, runInApp } from './build.ts';
import type { AppContainer } from './kept-build.ts';
import { limitsOf, type WebAppSpec } from './web-app-spec.ts';

const [SEED, START] = ['The seed command', 'The app did not start: it'];
/** The longest that a timer can wait. */
const FOREVER_SECONDS = 2 ** 31 / 1000 - 1;

/** A submission that is being built and started in an execution's `app` container. */
export interface LaunchedApp {
  port: AppPort;
  built: Promise<Stop | undefined>;
  /** Settles only if the app fails. A start command that exits with 0 may have left a server behind. */
  failed: Promise<Stop>;
}

export async function launchApp(
  execution: Execution,
  context: TaskContext,
  spec: WebAppSpec,
  submission: Submission,
  home: AppContainer,
): Promise<LaunchedApp> {
  const { app, environment } = spec;
  const port = await claimPort(execution.container('app'), app);
  execution.onRemove(() => port.release());
  const built = buildAndSeed(execution, context, spec, submission, home);
  const failed = built.then(async (stop) => {
    const env = { ...app.env, ...home.variables, PORT: String(port.port) };
    const start = {
      in: 'app',
      name: START,
      command: app.start,
      cwd: environment.workdir,
      env,
      seconds: FOREVER_SECONDS,
    };
    return (
      stop ??
      (await execution.command(context, { ...start, doing: 'Starting the app' }, 'start')) ??
      new Promise<never>(() => {})
    );
  });
  failed.catch(() => {});
  return { port, built, failed };
}

async function buildAndSeed(
  execution: Execution,
  context: TaskContext,
  spec: WebAppSpec,
  submission: Submission,
  home: AppContainer,
): Promise<Stop | undefined> {
  const { stop, buildMs } = await buildApp(execution, context, spec, submission, home);
  if (stop) return stop;
  if (buildMs !== undefined) await home.afterBuild(execution.container('app'), buildMs);
  const { seed } = spec.environment;
  return seed
    ? runInApp(execution, context, spec, { name: SEED, doing: 'Seeding the services', command: seed })
    : undefined;
}

export function noAnswer(spec: WebAppSpec): Stop {
  const { readyPath = '/', port } = spec.app;
  const where = port ? `port ${port}` : 'the port in PORT';
  const reason = `The app did not answer at ${readyPath} on ${where} within ${limitsOf(spec).startSeconds} s.`;
  return { cause: 'start', reason, timedOut: true };
}

export function appLog({ app, environment }: WebAppSpec, { commands }: Results): string {
  const ran = Object.entries({
    [INSTALL]: app.reinstall,
    [BUILD]: app.build,
    [SEED]: environment.seed,
    [START]: app.start,
  }).filter(([name]) => commands.has(name));
  return stripVTControlCharacters(
    ran.map(([name, command]) => `$ ${command}\n${commands.get(name)?.output}`.trimEnd()).join('\n\n'),
  );
}

export function notStarted(spec: WebAppSpec, results: Results, { reason }: Stop): TaskReplayError {
  const output = appLog(spec, results);
  return badInput('app-not-started', `${reason}\n\n${cutMiddle(output, 4000)}`, { output });
}

/** How the app's process failed, if it has. */
export function appEnding({ commands }: Results): string | undefined {
  const result = commands.get(START);
  return result?.exitCode || result?.ended ? howItEnded(result) : undefined;
}
