// Shows that a new task's tests fail on the unfixed code and pass with its solution.
import { posix } from 'node:path';
import type { TaskContext } from '../environment/environment.ts';
import { resolveTask } from '../formats/tasks.ts';
import { WAITED_IN_VAIN } from '../grading/blame.ts';
import { runGrader } from '../grading/grade-once.ts';
import { proofTime } from '../grading/proof-time.ts';
import { withSolution } from '../grading/solution.ts';
import { UNTOUCHED, type Submission } from '../grading/submission.ts';
import type { FixTask, Grader } from '../grading/task.ts';
import { machineFault } from '../model/errors.ts';
import type { Grading, TestResult } from '../model/grading.ts';
import type { TaskFile, TestGroups } from '../model/task-file.ts';
import { cutMiddle } from '../model/wording.ts';
import type { Codebase } from './commit-specs.ts';
import { textIn } from './repository/codebase.ts';
import { saveTaskFile } from './task-folder.ts';
import { startFault, type Fault, type Tried } from './try-commands.ts';

const LOG_SHOWN = 4000;
const LEAST_TEST_SECONDS = 60;
const TEST_TIME_MARGIN = 6;
const passed = ({ status }: TestResult): boolean => status === 'passed';
const passesMore = (a: Grading, b: Grading): boolean => a.tests.filter(passed).length > b.tests.filter(passed).length;

/** Set where the specs serve the app from their own process. That would be the grader's copy of it, and never an attempt's. */
export async function ownServerFault(code: Codebase, specs: string[]): Promise<Fault | undefined> {
  const folders = specs.filter((path) => path.endsWith('.py')).map((path) => posix.dirname(path));
  const isHelper = (path: string): boolean =>
    /(helpers?|base|utils?|conftest)\.py$/.test(path) && folders.includes(posix.dirname(path));
  for (const path of [...code.paths].filter((each) => specs.includes(each) || isHelper(each))) {
    const name = /\b\w*LiveServerTestCase\b|\blive_server\b/.exec(await textIn(code, path))?.[0];
    if (!name) continue;
    const way = 'Give the grader a test that opens the app at its base URL.';
    return {
      field: 'grader',
      message: `${path} starts the app inside the test's own process (${name}), so it cannot test an attempt. ${way}`,
    };
  }
  return undefined;
}

/** One run, with no questions asked, but for a second where a busy machine may be why a test gave up waiting. */
async function runOnce(context: TaskContext, task: FixTask, submission: Submission): Promise<Grading> {
  const { plan } = task.grader as Grader;
  const { grading, starved } = await runGrader(context, plan, submission);
  if (grading.fault === 'no-browser' || grading.fault === 'port-taken')
    throw machineFault(grading.fault, grading.reason);
  if (!starved || !grading.tests.some(({ failure = '' }) => WAITED_IN_VAIN.test(failure))) return grading;
  context.progress?.('Grading again, since the machine was busy');
  const { grading: second } = await runGrader(context, plan, submission, { alone: true });
  return passesMore(second, grading) ? second : grading;
}

export async function gradeFixed(context: TaskContext, folder: string): Promise<Grading> {
  context.progress?.('Grading the fixed code');
  const task = (await resolveTask(folder)) as FixTask;
  return (await withSolution(context, task, (solution) => runOnce(context, task, solution))) as Grading;
}

async function gradeUnfixed(context: TaskContext, folder: string): Promise<Grading> {
  context.progress?.('Grading the unfixed code');
  const [task, began] = [(await resolveTask(folder)) as FixTask, performance.now()];
  const grading = await runOnce(context, task, UNTOUCHED);
  await proofTime(context.store, task.info.id).write(Math.round(performance.now() - began));
  return grading;
}

/** The guessed time is generous, and a test that waits in vain uses all of it, in every grading of a wrong fix. */
export function withMeasuredTestTime(file: TaskFile, { tests }: Pick<Grading, 'tests'>): TaskFile {
  const guessed = file.limits?.testSeconds;
  if (!guessed || !tests.some(passed)) return file;
  const slowestMs = Math.max(...tests.filter(passed).map(({ durationMs = Infinity }) => durationMs));
  const measured = Math.max(LEAST_TEST_SECONDS, Math.ceil((TEST_TIME_MARGIN * slowestMs) / 1000));
  return { ...file, limits: { ...file.limits, testSeconds: Math.min(guessed, measured) } };
}

/** Groups the tests, given the fixed code's grading. Where that has failures, `switches` are tried, and kept if more tests pass. */
export async function proveTests(
  context: TaskContext,
  folder: string,
  guessed: TaskFile,
  graded: Grading,
  switches: Record<string, string>,
): Promise<Tried> {
  let [file, fixed] = [guessed, graded];
  const env = { ...switches, ...guessed.environment?.env };
  if (fixed.verdict === 'fail' && Object.keys(switches).some((name) => !guessed.environment?.env?.[name])) {
    context.progress?.(`Trying with ${Object.keys(switches).join(', ')} turned on`);
    const switched = { ...guessed, environment: { ...guessed.environment, env } };
    await saveTaskFile(folder, switched);
    const second = await gradeFixed(context, folder);
    if (passesMore(second, fixed)) [file, fixed] = [switched, second];
  }
  file = withMeasuredTestTime(file, fixed);
  await saveTaskFile(folder, file);
  const hopeless = await fixedFaultOf(context, fixed);
  const { tests, fault } = hopeless
    ? { fault: hopeless, tests: undefined }
    : groupTests(await gradeUnfixed(context, folder), fixed);
  if (fault?.field?.startsWith('app')) {
    const printed = (await context.store.blobs.getText(fixed.log)).slice(-LOG_SHOWN).trim();
    if (printed) fault.message += `\n\nThe end of its log:\n${printed}`;
  }
  return { file: { ...file, tests }, fault };
}

function withLog({ reason }: Grading, whole: string): string {
  // A build's error is at its end, which the services' logs would push out of sight.
  const shown = reason.startsWith('The build') ? whole.replace(/\n\n--- \S+ ---\n.*/s, '') : whole;
  return `${reason}\n\n${cutMiddle(shown, LOG_SHOWN)}`.trim();
}

/** Set where the app was not built, or did not stay up. */
export async function appFaultOf(context: TaskContext, grading: Grading): Promise<Fault | undefined> {
  const stopped = grading.cause === 'build' || grading.cause === 'start' || grading.cause === 'memory';
  if (!stopped) return undefined;
  const output = await context.store.blobs.getText(grading.log);
  return { ...startFault(withLog(grading, output)), output };
}

/** Set where no test can go from fail to pass, whatever the unfixed code does. */
async function fixedFaultOf(context: TaskContext, fixed: Grading): Promise<Fault | undefined> {
  if (fixed.cause === 'patch') return { message: `${fixed.reason} Make solution.patch again, with git diff.` };
  if (fixed.verdict === 'error')
    return { field: 'grader', message: withLog(fixed, await context.store.blobs.getText(fixed.log)) };
  return fixed.tests.some(passed) ? undefined : failsWhenFixed(fixed);
}

function failsWhenFixed({ tests }: Grading): Fault {
  const test = tests.find(({ failure }) => failure);
  if (!test) return { field: 'grader', message: 'The tests are skipped, even with the fix.' };
  const message = `"${test.name}" fails even with the fix. Check what it needs of the app.\n\n${cutMiddle(test.failure ?? '', LOG_SHOWN)}`;
  return { field: /ERR_CONNECTION_REFUSED|ECONNREFUSED/.test(message) ? 'app.port' : 'app', message };
}

export function groupTests(unfixed: Grading, fixed: Grading): { tests?: TestGroups; fault?: Fault } {
  if (unfixed.verdict === 'error')
    return { fault: { field: 'grader', message: `The unfixed code got no verdict. ${unfixed.reason}` } };
  const namesOf = (tests: TestResult[]): string[] => tests.map(({ name }) => name);
  const before = new Set(namesOf(unfixed.tests.filter(passed)));
  const after = namesOf(fixed.tests.filter(passed));
  const failToPass = after.filter((name) => !before.has(name));
  const leftOut = namesOf(fixed.tests.filter((test) => !passed(test) && test.status !== 'skipped'));
  if (failToPass.length > 0) {
    const passToPass = after.filter((name) => before.has(name));
    return { tests: { failToPass, passToPass, leftOut: leftOut.length > 0 ? leftOut : undefined } };
  }
  if (leftOut.length > 0) return { fault: failsWhenFixed(fixed) };
  const message =
    'Every test passes on the unfixed code too. Add one to the grader that shows the bug in the app that "app.start" serves.';
  return { fault: { field: 'grader', message } };
}
