import type { Command } from 'commander';
import { once } from 'node:events';
import type { LiveAttempt } from '../../attempt/live-attempt.ts';
import { verdictOnly } from '../../model/hidden.ts';
import { headOf } from '../../model/text.ts';
import { creditMarks } from '../../model/replay-wording.ts';
import { resumed } from '../attempt-context.ts';
import { action, count, exitCodeOf, taskCommand, type Invocation, type Outcome } from '../command.ts';
import { describeGrading } from './tasks.ts';

export function register(program: Command): void {
  const group = program.command('attempt').description('attempt a task by hand, as the side panel does');
  const on = <Arguments extends unknown[]>(
    use: (attempt: LiveAttempt, invocation: Invocation, ...args: Arguments) => Promise<Outcome>,
  ): ReturnType<typeof action> =>
    action((invocation, id: string, ...args: Arguments) =>
      resumed(invocation, id, (attempt) => use(attempt, invocation, ...args)),
    );
  taskCommand(group, 'start <task>', 'start an attempt, and print its working copy').action(action(start));
  taskCommand(group, 'exec <attempt> <command>', "run a command in the attempt's container").action(on(run));
  taskCommand(group, 'user-tool <attempt>', 'run the user tool on the working copy')
    .option('--action <n>', 'run nothing, and print the whole state of that action in the last report', count)
    .action(on(userTool));
  taskCommand(group, 'open-app <attempt>', 'serve the app on a local port, until Ctrl+C').action(on(openApp));
  taskCommand(group, 'choose <attempt> <proposal> <reason>', "pick a choice task's proposal").action(on(choose));
  taskCommand(group, 'grade <attempt>', 'grade the working copy')
    .option('--look', "also show the tests' names and failures, which marks the attempt")
    .action(on(grade));
  taskCommand(group, 'stop <attempt>', 'end the attempt').action(on(stop));
}

async function start(invocation: Invocation, argument: string): Promise<Outcome> {
  const [{ resolveTask }, { LiveAttempt }] = await Promise.all([
    import('../../formats/tasks.ts'),
    import('../../attempt/live-attempt.ts'),
  ]);
  const task = await resolveTask(argument);
  const attempt = await LiveAttempt.start(
    await invocation.context({ mayRunNothing: task.info.kind === 'choice' }),
    task,
  );
  await attempt.close();
  const { id, workingCopy } = attempt;
  const proposals = (task.proposals ?? []).map((each) => `## Proposal ${each.id}\n\n${each.markdown}`);
  return {
    json: { attempt: id, workingCopy, issue: task.issue.markdown, proposals: task.proposals },
    text: [
      `# ${task.info.title}`,
      task.issue.markdown.trim(),
      ...proposals,
      `Attempt ${id}\nWorking copy: ${workingCopy}`,
    ].join('\n\n'),
  };
}

async function run(
  attempt: LiveAttempt,
  invocation: Invocation,
  line: string,
  { allow = [] }: { allow?: string[] },
): Promise<Outcome> {
  const outcome = await (await import('../exec-command.ts')).runCommand(attempt, invocation, line);
  const pauseFile = await attempt.pause();
  if (pauseFile) await (await import('../resident/start.ts')).startResident(attempt, pauseFile, allow);
  return outcome;
}

async function userTool(
  attempt: LiveAttempt,
  { signal, progress }: Invocation,
  options: { action?: number },
): Promise<Outcome> {
  const { wholeStateStep } = await import('../../attempt/whole-state.ts');
  const { index, output } = await (options.action
    ? attempt.append(await wholeStateStep(attempt.context().store, attempt.journal, options.action, 'all'))
    : attempt.userTool({ signal, progress }));
  const text = await attempt.context().store.blobs.getText(output);
  return { json: { step: index, text }, text };
}

async function openApp(attempt: LiveAttempt, { signal, progress }: Invocation): Promise<Outcome> {
  const app = await attempt.serve({ signal, progress });
  const port = await (await import('../../attempt/app-port.ts')).openAppPort(() => app.connect());
  const url = port.origin + app.path;
  progress(`The app is at ${url}. Press Ctrl+C to stop it.`);
  if (!signal.aborted) await once(signal, 'abort');
  await Promise.all([port.close(), app.stop()]);
  return { json: { url }, text: 'Stopped.' };
}

async function choose(
  attempt: LiveAttempt,
  _invocation: Invocation,
  proposal: string,
  reason: string,
): Promise<Outcome> {
  const { index } = await attempt.choose(proposal, reason);
  return { json: { step: index }, text: `Chose proposal ${proposal}.` };
}

async function grade(
  attempt: LiveAttempt,
  { signal, progress }: Invocation,
  { look }: { look?: boolean },
): Promise<Outcome> {
  const { index, grading } = await attempt.grade({ signal, progress });
  if (look)
    await (
      await import('../../replay/looks.ts')
    ).lookFrom(attempt.context().store, attempt.journal, "the grader's results");
  // A fault's reason is ours, and quotes no test.
  const fault = grading.fault && { fault: grading.fault, reason: grading.reason };
  const { log: _log, browser: _browser, ...shown } = look ? grading : { ...verdictOnly(grading), ...fault };
  const { helped, sawGrader } = attempt.journal.summary;
  const marks = creditMarks({ helped, sawGrader });
  return {
    json: { attempt: attempt.id, step: index, ...shown, helped, sawGrader },
    text: describeGrading(shown) + (marks.length > 0 ? `\nMarked: ${marks.join(', ')}.` : ''),
    exitCode: exitCodeOf(grading.verdict),
  };
}

async function stop(attempt: LiveAttempt): Promise<Outcome> {
  const { unrecorded } = await attempt.finish({ reason: 'stopped' });
  const { workingCopyKeptNotice } = await import('../../attempt/file-notices.ts');
  const kept = unrecorded.length > 0 ? ` ${headOf(workingCopyKeptNotice(attempt.workingCopy, unrecorded).text)}` : '';
  return { json: { attempt: attempt.id, unrecorded }, text: `Attempt ${attempt.id} has stopped.${kept}` };
}
