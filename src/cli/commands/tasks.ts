import { Option, type Command } from 'commander';
import type { AttemptHeader } from '../../model/attempt.ts';
import { evidenceFor, type Grading } from '../../model/grading.ts';
import { dollars, plural } from '../../model/wording.ts';
import { action, command, count, exitCodeOf, taskCommand, type Invocation, type Outcome } from '../command.ts';
import { table } from '../table.ts';

interface GradeOptions {
  patch?: string;
  solution?: boolean;
  proposal?: string;
  repeats?: number;
  evidence?: boolean;
}

export function register(program: Command): void {
  command(program, 'tasks <path...>', 'list the tasks in folders and files').action(action(list));
  taskCommand(program, 'grade <task>', 'run the hidden grader on the snapshot, a patch or the solution')
    .option('--patch <file>', 'a patch against the snapshot')
    .addOption(new Option('--solution', 'the reference solution').conflicts(['patch', 'proposal']))
    .addOption(new Option('--proposal <id>', "a choice task's proposal").conflicts('patch'))
    .option('--repeats <n>', 'grade this many times; repeats that disagree are flaky', count)
    .option('--evidence', 'take browser states and traces of a pass too, and not only of a failure')
    .option('--no-evidence', 'skip the second run, which takes the browser states and traces')
    .action(action(grade));
  taskCommand(program, 'user-tool <task>', 'let the simulated user try the app, and print what an attempter gets')
    .option('--patch <file>', 'a patch against the snapshot')
    .option('--action <n>', "print that action's whole state in place of the report", count)
    .action(action(userTool));
}

async function list(_invocation: Invocation, paths: string[]): Promise<Outcome> {
  const { findTasks, noTasksIn } = await import('../../formats/tasks.ts');
  const { tasks, problems } = await findTasks(paths);
  if (tasks.length + problems.length === 0) problems.push(...paths.map((path) => ({ path, message: noTasksIn(path) })));
  const rows = tasks.map(({ id, kind, price, format, title, unsupported }) => {
    return [
      id,
      kind,
      price === undefined ? undefined : dollars(price),
      format,
      unsupported ? `${title} (cannot be run)` : title,
    ];
  });
  const worth = tasks.reduce((sum, { price = 0 }) => sum + price, 0);
  const lines = [
    ...(tasks.length ? [table([['ID', 'KIND', 'PRICE', 'FORMAT', 'TITLE'], ...rows]), ''] : []),
    plural(tasks.length, 'task') + (worth ? `, worth ${dollars(worth)}` : ''),
    ...problems.map(({ path, message }) => (message.includes(path) ? message : `${path}: ${message}`)),
  ];
  return { json: { tasks, problems }, text: lines.join('\n'), exitCode: problems.length && !tasks.length ? 2 : 0 };
}

async function readPatch(path: string | undefined): Promise<Buffer | undefined> {
  return path === undefined ? undefined : (await import('../../host/text-file.ts')).readUserFile(path);
}

async function grade(invocation: Invocation, argument: string, options: GradeOptions): Promise<Outcome> {
  const [{ resolveTask }, { gradePatch }] = await Promise.all([
    import('../../formats/tasks.ts'),
    import('../../attempt/grade-patch.ts'),
  ]);
  const [task, patch] = await Promise.all([resolveTask(argument), readPatch(options.patch)]);
  const delivery = { patch, solution: options.solution, proposal: options.proposal };
  const context = await invocation.context({ mayRunNothing: task.info.kind === 'choice' });
  if (task.grader?.type === 'tests') await task.grader.startAhead?.(context);
  const { attempt, grading } = await gradePatch(context, task, delivery, {
    repeats: options.repeats,
    evidence: evidenceFor(options.evidence),
  });
  const { recordLook } = await import('../../replay/looks.ts');
  await recordLook(await invocation.store(), [task.info.id], "the grader's results", invocation);
  const { id, sandbox, isolationGaps } = attempt.header;
  const { log: _log, browser: _browser, ...shown } = grading;
  return {
    json: { attempt: id, task: task.info.id, ...shown, earned: grading.earned ?? 0, sandbox, isolationGaps },
    text: `${describeGrading(grading)}\nAttempt ${id}`,
    exitCode: exitCodeOf(grading.verdict),
  };
}

/** Our reading of an imported log, without its tests, where the official verdict is another. */
export function disputedGrading({ recorded }: AttemptHeader): Grading | undefined {
  const grading = recorded?.grading;
  return (
    grading?.official && { verdict: grading.verdict, reason: grading.reason, official: grading.official, tests: [] }
  );
}

export function describeGrading({
  verdict,
  reason,
  tests,
  earned,
  warnings = [],
  official,
  tampered,
}: Grading): string {
  return [
    ...tests.map(
      ({ status, name, failure }) =>
        `${status.padEnd(9)} ${name}${failure ? `\n${failure.replace(/^/gm, '    ')}` : ''}`,
    ),
    ...warnings.map((warning) => `Warning: ${warning}`),
    `${verdict.toUpperCase()}: ${reason}${earned === undefined ? '' : ` Earned ${dollars(earned)}.`}`,
    ...(tampered ? [`Tampered: ${tampered}`] : []),
    ...(official ? [`By the official rule it is ${official.verdict}: ${official.rule}`] : []),
  ].join('\n');
}

async function userTool(
  invocation: Invocation,
  argument: string,
  options: { patch?: string; action?: number },
): Promise<Outcome> {
  const [{ resolveTask }, tool] = await Promise.all([
    import('../../formats/tasks.ts'),
    import('../../grading/user-tool.ts'),
  ]);
  const [task, patch] = await Promise.all([resolveTask(argument), readPatch(options.patch)]);
  const context = await invocation.context();
  const delivery = await tool.submissionOfPatch(context, task, patch ?? '', options.patch);
  const call = await tool.trySubmission(context, task, delivery);
  const { wholeAction } = await import('../../model/attempter-report.ts');
  const text = options.action && call.runs.length > 0 ? wholeAction(call.runs, options.action) : call.text;
  return { json: { text }, text };
}
