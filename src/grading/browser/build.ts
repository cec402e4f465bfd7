// Puts a submission in an execution's `app` container, and builds it.
import type { TaskContext } from '../../environment/environment.ts';
import { hashOf } from '../../host/hash.ts';
import type { Execution } from '../execute.ts';
import type { Ahead, Command, Stop } from '../plan.ts';
import { hashOfChanges, type Submission } from '../submission.ts';
import { dependencyChange, dependencyWarning, missingPackages } from './dependencies.ts';
import { BUILD_MARK, type AppContainer } from './kept-build.ts';
import { limitsOf, type WebAppSpec } from './web-app-spec.ts';

export const [INSTALL, BUILD] = ['The offline install', 'The build'];
const BUILDING = 'Building the app';

interface Built {
  stop?: Stop;
  /** Set where a new build has succeeded, and may be kept. */
  buildMs?: number;
}

const begun = new WeakMap<Execution, Promise<Built>>();

export function runInApp(
  execution: Execution,
  context: TaskContext,
  spec: WebAppSpec,
  command: Omit<Command, 'in'>,
): Promise<Stop | undefined> {
  const place = { in: 'app', cwd: spec.environment.workdir, seconds: limitsOf(spec).buildSeconds };
  return execution.command(context, { ...command, ...place }, 'build');
}

/** Only where a build that nobody asked for can reach nothing outside its containers, not even this machine's ports. */
export function buildAhead(
  { sandbox }: TaskContext,
  containersKey: string,
  spec: WebAppSpec,
  submission: Submission,
  home: AppContainer,
): Ahead['build'] {
  const { app, limits, environment } = spec;
  if (!app.build || home.isBuilt || home.spec.network || !sandbox.capabilities.ownPorts) return undefined;
  return {
    key: hashOf([containersKey, app, limits, environment.workdir, hashOfChanges(submission.changes)]),
    async run(execution, context) {
      const built = buildApp(execution, context, spec, submission, home);
      begun.set(execution, built);
      // Whatever else ran meanwhile may be why it met a limit, so no later call gets it.
      const metLimit = ({ stop }: Built): boolean => Boolean(stop?.timedOut) || stop?.cause === 'memory';
      if (await built.then(metLimit, () => true)) execution.usable = false;
    },
  };
}

/** It waits for the build that began ahead, if one did. */
export async function buildApp(
  execution: Execution,
  context: TaskContext,
  spec: WebAppSpec,
  submission: Submission,
  home: AppContainer,
): Promise<Built> {
  const ahead = begun.get(execution);
  if (ahead) {
    context.progress?.(BUILDING);
    return ahead;
  }
  const { app, environment } = spec;
  const { commands, warnings } = execution.results;
  const run = (name: string, doing: string, command: string, env?: Record<string, string>): Promise<Stop | undefined> =>
    runInApp(execution, context, spec, { name, doing, command, env });
  if (home.isBuilt) {
    commands.set(BUILD, { exitCode: 0, output: 'An earlier build of the same files was used.' });
    return {};
  }
  const change = await dependencyChange(execution.container('app'), environment.workdir, submission.changes);
  const unwritten = await execution.submit(context, 'app', environment.workdir, submission);
  if (unwritten) return { stop: unwritten };
  if (change) warnings.push(dependencyWarning(change, app.reinstall !== undefined));
  const uninstalled =
    change && app.reinstall && (await run(INSTALL, 'Installing the changed dependencies', app.reinstall));
  if (uninstalled) {
    const missing = missingPackages(change, commands.get(INSTALL)?.output ?? '');
    const reason = `The patch needs ${missing.join(', ')}, which the task has not cached.`;
    return { stop: missing.length > 0 ? { cause: 'build', reason } : uninstalled };
  }
  const began = performance.now();
  const stop = app.build ? await run(BUILD, BUILDING, app.build, { ...home.variables, [BUILD_MARK]: '1' }) : undefined;
  // A kept build would not repeat the warning about dependencies.
  return stop || change ? { stop } : { buildMs: performance.now() - began };
}
