import { Option, type Command } from 'commander';
import { FixTime, Rule } from '../../model/review.ts';
import { commaList, command, count, handlersIn, taskCommand } from '../command.ts';

const handler = handlersIn(() => import('./review-handlers.ts'));

function required(flags: string, description: string, choices: readonly string[]): Option {
  return new Option(flags, description).choices(choices).makeOptionMandatory();
}

export function register(program: Command): void {
  const scores = ['0', '1', '2', '3'];
  command(program, 'review <task>', 'save your review of a task, beside it')
    .addOption(required('--clarity <n>', 'the issue: 0 is clear, and 2 or 3 rejects', scores))
    .addOption(required('--fairness <n>', 'the tests: 0 is fair, and 2 or 3 rejects', scores))
    .addOption(required('--fix-time <time>', 'how long a fix would take', FixTime.options))
    .option('--problem <text>', 'any other major problem, which rejects the task')
    .option('--notes <text>', 'anything else')
    .option('--equally-good <proposals>', 'on a Manager task, the proposals that are as good as the answer', commaList)
    .option('--reviewer <name>', "who says so (default: the model, or else git's user.name)")
    .option('--by-model <name>', 'the model that made this review, which labels it')
    .action(handler('review'));
  command(program, 'reviews <task...>', 'combine the reviews of tasks, and export them')
    .addOption(new Option('--rule <rule>', 'how several reviews decide').choices(Rule.options).default('worst'))
    .option('--no-models', 'leave out the reviews that models made')
    .option('--accepted <file>', 'write the accepted tasks, as a list that run takes')
    .option('--csv <file>', 'write every review')
    .action(handler('reviews'));
  command(program, 'dismiss <task> <finding>', 'say why a finding of the last validation does not count')
    .requiredOption('--reason <text>', 'kept beside the task')
    .option('--reviewer <name>', "who says so (default: git's user.name)")
    .action(handler('dismissFinding'));
  command(program, 'undismiss <task> <finding>', 'make a dismissed finding count again').action(
    handler('undismissFinding'),
  );
  taskCommand(program, 'regrade <task...>', 'grade the stored attempts again after a grader changed')
    .option('--all', "include attempts that already have today's grader's verdict")
    .option('--repeats <n>', 'gradings of each; ones that disagree are flaky', count)
    .option('--workers <n>', 'gradings at once (default: by cores and memory)', count)
    .option('--dry-run', 'only list the attempts that are due')
    .action(handler('regradeTasks'));
  command(program, 'keep <attempt>', "keep an attempt's patch with its task, for validation to grade")
    .addOption(required('--as <kind>', 'whether it must pass or fail', ['known-good', 'known-bad']))
    .option('--name <name>', "the patch file's name (default: the attempt's id)")
    .option('--replace', 'replace a kept patch of that name')
    .action(handler('keep'));
}
