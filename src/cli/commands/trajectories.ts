import { Option, type Command } from 'commander';
import { resolve } from 'node:path';
import { badInput } from '../../model/errors.ts';
import { describeImport } from '../../model/import-report.ts';
import { describeRerun } from '../../model/rerun.ts';
import { replayTitle } from '../../model/replay-wording.ts';
import { plural } from '../../model/wording.ts';
import { openToShow } from '../attempt-context.ts';
import { action, command, count, taskCommand, type Invocation, type Outcome } from '../command.ts';
import { table } from '../table.ts';

const EXPORT_FORMATS = ['atif', 'archive', 'html'] as const;

export function register(program: Command): void {
  command(program, 'import <path...>', "import agents' trajectories, harness results and exported attempts")
    .option('--tasks <path>', 'link each attempt to the task here that has its id')
    .option('--task <task>', 'link every attempt to this task')
    .action(action(importPaths));
  command(program, 'export <attempt>', 'write an attempt out, with its secrets masked')
    .addOption(new Option('--format <format>', 'what to write').choices(EXPORT_FORMATS).default('atif'))
    .option('--out <file>', 'where to write it; ATIF goes to standard output otherwise')
    .option('--with-grader', "keep the grader's tests, failures and log")
    .action(action(exportAttempt));
  command(program, 'link <attempt> <task>', 'link an imported attempt to its task').action(action(link));
  taskCommand(
    program,
    'rerun <attempt>',
    "run an imported attempt's commands and edits again, with no model, and grade it",
  )
    .option('--task <task>', 'link it to this task first')
    .option('--timeout <seconds>', 'the time for each command (default: 300)', count)
    .option('--no-grade', 'give it files and no verdict')
    .action(action(rerunAttempt));
}

const tasks = (): Promise<typeof import('../../formats/tasks.ts')> => import('../../formats/tasks.ts');

async function importPaths(
  invocation: Invocation,
  paths: string[],
  options: { tasks?: string; task?: string },
): Promise<Outcome> {
  const [store, { importAny }] = await Promise.all([invocation.store(), import('../../replay/export/import-any.ts')]);
  const result = await importAny(store, paths, {
    signal: invocation.signal,
    progress: invocation.progress,
    tasks: options.tasks === undefined ? undefined : (await (await tasks()).resolveTasks(options.tasks)).tasks,
    task: options.task === undefined ? undefined : (await (await tasks()).resolveTask(options.task)).info,
  });
  const attempts = result.attempts.map(({ summary: { header, toolCalls, steps, usage }, format, status }) => ({
    id: header.id,
    format,
    model: header.attempter.model ?? null,
    toolCalls,
    steps,
    status,
    task: header.taskId ?? null,
    title: replayTitle(header),
    linked: header.task !== undefined,
    recordedVerdict: header.recorded?.verdict ?? null,
    usage,
    path: header.source?.path,
  }));
  const rows = attempts.map((one) => [
    one.id,
    one.task ?? undefined,
    one.model ?? undefined,
    one.toolCalls,
    one.status,
    one.title,
  ]);
  const lines = [
    ...(rows.length > 0 ? [table([['ID', 'TASK', 'MODEL', 'CALLS', 'STATUS', 'TITLE'], ...rows])] : []),
    ...result.problems.map(({ path, message }) => (message.includes(path) ? message : `${path}: ${message}`)),
    describeImport(result),
  ];
  const exitCode = attempts.length === 0 && result.problems.length > 0 ? 2 : 0;
  return { json: { attempts, problems: result.problems }, text: lines.join('\n'), exitCode };
}

async function exportAttempt(
  invocation: Invocation,
  attempt: string,
  { format, out, withGrader }: { format: (typeof EXPORT_FORMATS)[number]; out?: string; withGrader?: boolean },
): Promise<Outcome> {
  const [store, options] = [
    await invocation.store(),
    { includeGrader: withGrader, signal: invocation.signal, progress: invocation.progress },
  ];
  if (out === undefined) {
    if (format !== 'atif') throw badInput('usage', `--format ${format} writes a file. Name it with --out.`);
    const { document, masked } = await (await import('../../replay/export/atif.ts')).atifOf(store, attempt, options);
    if (masked > 0) invocation.progress(`Masked ${plural(masked, 'secret')}.`);
    const text = JSON.stringify(document, null, 2);
    return { json: document, text, bytes: Buffer.from(`${text}\n`) };
  }
  const writers = {
    atif: async () => (await import('../../replay/export/atif.ts')).exportAtif,
    archive: async () => (await import('../../replay/export/archive.ts')).exportArchive,
    html: async () => (await import('../../diagnose/page.ts')).exportPage,
  };
  const path = resolve(out);
  const { masked } = await (await writers[format]())(store, attempt, path, options);
  return { json: { path, format, masked }, text: `Wrote ${path}, with ${plural(masked, 'secret')} masked.` };
}

async function link(invocation: Invocation, attempt: string, task: string): Promise<Outcome> {
  const { linkToTask } = await import('../../importing/link.ts');
  const { info } = await (await tasks()).resolveTask(task);
  const { header } = await linkToTask(await invocation.store(), attempt, info);
  return { json: { attempt: header.id, task: info.id }, text: `Linked ${header.id} to ${info.id}.` };
}

async function rerunAttempt(
  invocation: Invocation,
  attempt: string,
  options: { task?: string; timeout?: number; sandbox?: string; grade?: boolean },
): Promise<Outcome> {
  const task = options.task === undefined ? undefined : await (await tasks()).resolveTask(options.task);
  const { rerun } = await import('../../rerun/rerun.ts');
  const how = { timeoutMs: options.timeout && options.timeout * 1000, localWasNamed: options.sandbox === 'local' };
  const report = await rerun(await invocation.context(), attempt, { ...how, task, grade: options.grade });
  const { outlines } = await openToShow(invocation, report.attempt);
  const marks = outlines.flatMap(({ index, rerun: result, title }) =>
    result && result !== 'same' ? [{ step: index, result, title }] : [],
  );
  const lines = marks.map(({ step, result, title }) => `#${step} ${result}: ${title}`);
  return {
    json: { ...report, marks },
    text: [
      ...lines,
      describeRerun(report),
      `Attempt ${report.attempt} has its files${report.verdict ? `, and the verdict ${report.verdict}` : ''}. ${report.reason ?? ''}`.trim(),
    ].join('\n'),
    exitCode: report.patch === 'differs' ? 1 : 0,
  };
}
