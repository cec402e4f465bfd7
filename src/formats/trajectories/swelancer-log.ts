import type { Ending } from '../../model/attempt.ts';
import { messageOf } from '../../model/errors.ts';
import type { Verdict } from '../../model/grading.ts';
import type { Step } from '../../model/step.ts';
import { parsePythonLiteral, readPythonLiteral } from '../python-literal.ts';
import { actorOf } from './chat.ts';
import { contentOf, usageOf } from './content.ts';
import { asText, fields, list, number, parseJson, string, type Fields } from '../../model/loose-json.ts';
import { readLines } from './lines.ts';
import { rowsFor, type ResultRow } from './swelancer-results.ts';
import type { Facts, ReadContext, TrajectoryFormat } from './trajectory-format.ts';
import { Transcript } from './transcript.ts';

const HISTORY = /^Message history on turn (\d+)[^[]*/;
const ROUTINE =
  /^(Loaded generator|Starting computer|Trimming message|(No u|U)ser tool call detected|Agent code timed out|self\.question_id|Running (n=|test)|Ansible playbook output|pytest_exit)/;
const NO_OUTPUT = 'No output or errors from the code.';

function dedent(code: string): string {
  const indents = code.match(/^[ \t]*(?=\S)/gm) ?? [];
  const margin = indents.reduce((least, indent) => Math.min(least, indent.length), Infinity);
  return margin > 0 && margin < Infinity ? code.replace(new RegExp(`^[ \\t]{1,${margin}}`, 'gm'), '') : code;
}

/** The first block, which is the only one that the solver runs. */
function pythonBlock(reply: string): string | undefined {
  const opening = /```python\s*\n/.exec(reply);
  const start = opening ? opening.index + opening[0].length : 0;
  const end = opening ? reply.indexOf('\n```', start) : -1;
  return end < 0 ? undefined : dedent(reply.slice(start, end));
}

class RunLog {
  readonly transcript = new Transcript();
  taskId?: string;
  /** What the grader logged: `earned`, `model_patch`, token counts. */
  grade: Fields = {};
  verdict?: Verdict;
  ending?: Ending;
  pytestOutput?: string;
  private turn?: number;
  private open?: Step;

  constructor(private readonly context: ReadContext) {}

  /** Says whether it knew the record. */
  take(record: Fields): boolean {
    const event = asText(record.event);
    const history = HISTORY.exec(event);
    if (history)
      this.takeHistory(Number(history[1]), list(readPythonLiteral(event, history[0].length).value).map(fields));
    else if (event.startsWith('Evaluating task with ID ')) this.taskId = event.split(' ')[4];
    else if (event.startsWith('Pytest output: ')) this.pytestOutput = event.slice('Pytest output: '.length);
    else if (event.startsWith('Test results: ')) this.verdict = /[[ ]1\.0/.test(event) ? 'pass' : 'fail';
    else if (event.startsWith('Running step ')) this.takeGrade(event);
    else if (/^(RolloutSystemError|Unexpected error in task|Computer startup timed out)/.test(event)) {
      this.verdict = 'error';
      this.ending = { reason: 'stopped', detail: event.slice(0, 500) };
      this.transcript.event('error', event, { output: string(record.exception), failed: true });
    } else return ROUTINE.test(event);
    return true;
  }

  /** Each dump is two messages longer than the last, less the old ones that were dropped to fit the context. */
  private takeHistory(turn: number, messages: Fields[]): void {
    const isContinued = this.turn !== undefined && turn < this.turn;
    if (this.turn !== undefined && !isContinued) {
      this.transcript.event('restarted', 'The run was started again');
      [this.open, this.verdict] = [undefined, undefined];
    }
    const count = isContinued ? 2 * ((this.turn ?? 0) - turn) : Infinity;
    this.turn = turn;
    this.ending = turn === 1 ? { reason: 'limit', detail: 'It used all its turns' } : undefined;
    for (const message of messages.slice(Math.max(messages.length - count, isContinued ? 1 : 0)))
      this.takeMessage(message);
  }

  private takeMessage(message: Fields): void {
    const content = contentOf(message.content, this.context);
    const { text } = content;
    if (this.open && message.role === 'user') {
      const output = text.startsWith(NO_OUTPUT) ? '' : text.replace(/\nTurns left: \d+$/, '');
      const failed = /^(Traceback \(most recent call last\)|Timeout: The code took)/m.test(output) || undefined;
      this.transcript.answer(this.open, { output, shown: text, failed });
      this.open = undefined;
      return;
    }
    this.transcript.message(actorOf(message.role), content);
    if (message.role !== 'assistant') return;
    const code = pythonBlock(text);
    if (text.includes('<user-tool>')) this.open = this.transcript.call('user_tool', {}, undefined);
    else this.open = code === undefined ? undefined : this.transcript.call('python', { code }, undefined);
    if (text.toLowerCase() === 'done') this.ending = { reason: 'submitted' };
  }

  /** The solver's last step is printed with its grade, whose log is JSON inside a Python string. */
  private takeGrade(event: string): void {
    const start = event.indexOf('grader_log=');
    if (start < 0) return;
    const score = Number(/\bscore=(-?[\d.]+)/.exec(event.slice(0, start))?.[1]);
    if (!Number.isNaN(score)) this.verdict = score > 0 ? 'pass' : 'fail';
    this.grade = fields(parseJson(asText(readPythonLiteral(event, start + 'grader_log='.length).value)));
  }
}

/** The table does not say which run a row is for, so with several tries only a row that the log singles out is used. */
function factsOf(log: RunLog, rows: ResultRow[]): Facts {
  const { grade } = log;
  const fitting = rows.filter((row) => rows.length === 1 || row.correct === (log.verdict === 'pass'));
  const row = fitting.length === 1 && (rows.length === 1 || log.verdict) ? fitting[0] : undefined;
  const verdict = log.verdict ?? (row?.correct === undefined ? undefined : row.correct ? 'pass' : 'fail');
  const usage = usageOf({
    inputTokens: grade.input_tokens,
    outputTokens: grade.output_tokens,
    reasoningTokens: grade.reasoning_tokens,
  });
  const reason = `${log.verdict ? 'run.log' : 'results.csv'} records ${verdict === 'error' ? 'a system error' : `a ${verdict}`}.`;
  const earned = verdict === 'error' ? undefined : (number(grade.earned) ?? row?.earned);
  return {
    taskId: log.taskId,
    attempter: { type: 'agent', harness: 'swelancer' },
    recorded: {
      verdict,
      grading: verdict && { verdict, reason, tests: [], earned, log: log.pytestOutput },
      patch: typeof grade.model_patch === 'string' ? grade.model_patch : undefined,
      usage: usage ?? row?.usage,
    },
    ending: log.ending,
    workdir: '/app/expensify',
  };
}

export const sweLancerLog: TrajectoryFormat = {
  name: 'swelancer-log',
  recognises: ({ head }) =>
    /^\{.{0,500}'event': ["'](Evaluating task with ID|Message history on turn|Starting computer)/m.test(head),
  async *read({ path }, context) {
    const log = new RunLog(context);
    for await (const lines of readLines(path, context)) {
      for (const { number: line, text } of lines) {
        try {
          if (!log.take(eventOf(text))) log.transcript.raw(text);
        } catch (error) {
          context.problem(path, `Line ${line} cannot be read: ${messageOf(error)}`);
          log.transcript.raw(text);
        }
      }
    }
    const facts = factsOf(log, await rowsFor(path, log.taskId, context));
    yield { steps: log.transcript.rest(), facts: () => facts };
  },
};

/** A line may hold objects that are no literals, such as an exception, beside its event. */
function eventOf(line: string): Fields {
  try {
    return fields(parsePythonLiteral(line));
  } catch (error) {
    const start = line.indexOf("'event': ");
    if (start < 0) throw error;
    return { event: readPythonLiteral(line, start + "'event': ".length).value };
  }
}
