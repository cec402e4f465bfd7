// Finds, among the guesses, the settings under which an app is installed and answers.
import type { TaskContext } from '../environment/environment.ts';
import { usualMemoryMb } from '../formats/native/environment.ts';
import { layoutOf } from '../formats/native/layout.ts';
import { webAppOf } from '../formats/native/native-task.ts';
import { appPlan } from '../grading/browser/plans.ts';
import { serve } from '../grading/open-app.ts';
import { UNTOUCHED } from '../grading/submission.ts';
import { codeOf, messageOf, TaskReplayError } from '../model/errors.ts';
import type { TaskFile } from '../model/task-file.ts';
import { withOfflineFonts } from './offline-fonts.ts';
import { portIn } from './repository/starts.ts';

const START_SECONDS = 30;
const MOST_MEMORY_MB = 8192;
const NEEDS_COMPILER =
  /gyp ERR! (find Python|stack Error: not found|not ok)|(C compiler|command) ['"]?\S*(cc|g\+\+)['"]? (failed|not found)|need a C compiler|\b(make|gcc|g\+\+|cc): (command )?not found/;
const SERVICE_FAULT = /^(needs-engine|pull-declined|bad-service|service-ports|bad-compose)$/;
const COMPILERS = { 'c-compiler': '*', 'cxx-compiler': '*', binutils: '*', make: '*', python: '3.12' };

/** What is wrong with a task, and where to change it: a field of task.json such as "app.start", or else a file. */
export interface Fault {
  field?: string;
  message: string;
  /** All that the command printed. The message has only its start and its end. */
  output?: string;
}

export interface Tried {
  file: TaskFile;
  fault?: Fault;
}

function outputOf(error: unknown): string | undefined {
  return (error as { cause?: { output?: string } }).cause?.output;
}

/** The first candidate with no fault, or else the first of all, as far as it could be mended. `next` says what is left to try after a fault. */
async function firstWorking(
  candidates: TaskFile[],
  faultOf: (file: TaskFile) => Promise<Fault | undefined>,
  next: (failed: TaskFile, fault: Fault, left: TaskFile[]) => TaskFile[],
): Promise<Tried> {
  let first: Tried | undefined;
  let mended: TaskFile | undefined;
  let queue = [...candidates];
  for (let file = queue.shift(); file; file = queue.shift()) {
    const fault = await faultOf(file);
    if (!fault) return { file };
    // A dev container is one way among others, so its fault says least.
    if (!first || file === mended || (first.file.environment?.devcontainer && !file.environment?.devcontainer))
      first = { file, fault };
    queue = next(file, fault, queue);
    mended = first.file === file ? queue.find((each) => !candidates.includes(each)) : undefined;
  }
  return first as Tried;
}

export function trySetUps(context: TaskContext, folder: string, candidates: TaskFile[]): Promise<Tried> {
  async function faultOf(file: TaskFile): Promise<Fault | undefined> {
    try {
      await webAppOf(context, layoutOf(folder, file));
      return undefined;
    } catch (error) {
      context.signal?.throwIfAborted();
      const { devcontainer } = file.environment ?? {};
      if (!devcontainer && !(error instanceof TaskReplayError && error.blame === 'input')) throw error;
      const message = messageOf(error);
      context.progress?.(message.split('\n')[0] ?? '');
      if (!devcontainer && SERVICE_FAULT.test(codeOf(error) ?? ''))
        return { field: file.compose ? 'compose' : 'services', message };
      const named = /"([\w.]+)" in task\.json/.exec(message)?.[1];
      return {
        field: named ?? (devcontainer ? 'environment.devcontainer' : 'setup'),
        message,
        output: outputOf(error),
      };
    }
  }
  return firstWorking(candidates, faultOf, (failed, { field, message, output = message }, left) => {
    const { environment = {} } = failed;
    if (NEEDS_COMPILER.test(output) && !environment.tools?.make)
      return [{ ...failed, environment: { ...environment, tools: { ...COMPILERS, ...environment.tools } } }, ...left];
    // The other guesses have the same tools and services.
    return /^(environment\.tools|services|compose)$/.test(field ?? '') && !environment.devcontainer ? [] : left;
  });
}

/** `faultOf` builds and starts the app under one candidate. */
export function tryStarts(
  context: TaskContext,
  candidates: TaskFile[],
  faultOf: (file: TaskFile) => Promise<Fault | undefined>,
): Promise<Tried> {
  const announced = (file: TaskFile): Promise<Fault | undefined> => {
    context.progress?.(`Trying ${file.app?.start.startsWith('node -e') ? 'a plain file server' : file.app?.start}`);
    return faultOf(file);
  };
  return firstWorking(candidates, announced, (failed, { field, message, output = message }, left) => {
    context.progress?.(message.split('\n')[0] ?? '');
    const { app, build, limits } = failed;
    const memoryMb = 2 * (usualMemoryMb(failed) ?? MOST_MEMORY_MB);
    if (field === 'limits.memoryMb' && memoryMb <= MOST_MEMORY_MB)
      return [{ ...failed, limits: { ...limits, memoryMb } }, ...left];
    if (field === 'seed') return [];
    const offline = field === 'build' && build && withOfflineFonts(build, output);
    if (offline) return [{ ...failed, build: offline }, ...left];
    if (field === 'build') return left.filter((other) => other.build !== build);
    // An app that ignores PORT mostly says where it listens.
    const port = /did not answer/.test(message) && portIn(message.slice(message.indexOf('\n')));
    const isNew = port && !app?.before && port !== app?.port && (!app?.port || candidates.includes(failed));
    return app && isNew ? [{ ...failed, app: { ...app, port } }, ...left] : left;
  });
}

/** Which field to blame when an app is not built, or does not start. */
export function startFault(message: string): Fault {
  if (/out of memory/.test(message)) return { field: 'limits.memoryMb', message };
  if (message.startsWith('The seed')) return { field: 'seed', message };
  if (message.startsWith('The build')) return { field: 'build', message };
  return { field: /^The (patch needs|offline install)/.test(message) ? 'packages' : 'app.start', message };
}

export async function unfixedStartFault(
  context: TaskContext,
  folder: string,
  file: TaskFile,
): Promise<Fault | undefined> {
  try {
    const spec = await webAppOf(
      context,
      layoutOf(folder, { ...file, limits: { startSeconds: START_SECONDS, ...file.limits } }),
    );
    await (await serve(context, await appPlan(context, spec, UNTOUCHED))).stop();
    return undefined;
  } catch (error) {
    if (codeOf(error) !== 'app-not-started') throw error;
    return { ...startFault(messageOf(error)), output: outputOf(error) };
  }
}
