import { dirname, join } from 'node:path';
import { readTextFile } from '../../host/text-file.ts';
import { messageOf } from '../../model/errors.ts';
import { endingOf } from './endings.ts';
import {
  asText,
  at,
  fields,
  identifier,
  isFields,
  isoTime,
  list,
  parseJson,
  string,
  type Fields,
} from '../../model/loose-json.ts';
import { readJsonLines } from './lines.ts';
import { firstRecords, streamSteps } from './log-reader.ts';
import { metricsUsage, OpenHandsEvents } from './openhands-events.ts';
import type { Source } from './source.ts';
import type { Facts, ReadContext, Trajectory, TrajectoryFormat } from './trajectory-format.ts';

const EVENT_FILE = /^(?:event-)?(\d+)(?:-[\w-]+)?\.json$/;

function isEvent(value: unknown): boolean {
  const event = fields(value);
  if (typeof event.kind === 'string') return event.kind.endsWith('Event') && 'source' in event;
  if (typeof event.action === 'string')
    return isFields(event.args) || (event.action === 'message' && 'content' in event);
  return typeof event.observation === 'string' && 'content' in event;
}

/** A line of an evaluation's output. One whose run failed at the start has no history. */
function isRun(value: unknown): boolean {
  const run = fields(value);
  return list(run.history).flat().some(isEvent) || ('history' in run && ('test_result' in run || 'git_patch' in run));
}

function factsOf(run: Fields, fromEvents: Facts): Facts {
  const [metadata, result, issue] = [fields(run.metadata), fields(run.test_result), fields(run.issue)];
  const passed = [
    at(run.report, 'resolved'),
    at(result.report, 'resolved'),
    result.resolved,
    result.result,
    run.success,
  ].find((value) => typeof value === 'boolean');
  const patch = result.git_patch ?? run.git_patch;
  const model = string(at(metadata.llm_config, 'model') ?? at(metadata.llm, 'model') ?? metadata.model_name);
  const issueId = issue.repo ? `${asText(issue.owner)}__${asText(issue.repo)}-${asText(issue.number)}` : undefined;
  return {
    ...fromEvents,
    taskId: identifier(run.instance_id ?? run.id ?? run.task_id) ?? issueId,
    attempter: { ...fromEvents.attempter, model: model ?? fromEvents.attempter.model },
    startedAt: list(run.history).length > 0 ? undefined : isoTime(metadata.start_time),
    recorded: {
      verdict: passed === undefined ? undefined : passed ? 'pass' : 'fail',
      patch: typeof patch === 'string' ? patch : undefined,
      usage: metricsUsage(run.metrics) ?? fromEvents.recorded?.usage,
    },
    ending: endingOf(string(run.error)) ?? fromEvents.ending ?? { reason: 'stopped' },
    workdir: fromEvents.workdir ?? (issueId && '/workspace'),
  };
}

function runTrajectory(run: Fields, context: ReadContext): Trajectory {
  const events = new OpenHandsEvents(context);
  for (const event of list(run.history).flat()) {
    if (event !== null && !(isFields(event) && events.take(event))) events.transcript.raw(event);
  }
  if (!events.transcript.last) events.transcript.message('user', { text: asText(run.instruction) });
  const facts = factsOf(run, events.facts);
  return { key: facts.taskId, steps: events.transcript.rest(), facts: () => facts };
}

function eventFiles({ entries = [] }: Source): string[] {
  const place = (name: string): number => Number(EVENT_FILE.exec(name)?.[1]);
  return entries.filter((name) => EVENT_FILE.test(name)).sort((a, b) => place(a) - place(b));
}

const readJson = async (path: string): Promise<unknown> => parseJson(await readTextFile(path).catch(() => ''));

/** A saved conversation keeps each event in a file of its own. */
async function folderTrajectory(source: Source, context: ReadContext): Promise<Trajectory> {
  const events = new OpenHandsEvents(context);
  for (const path of eventFiles(source).map((name) => join(source.path, name))) {
    try {
      const event: unknown = JSON.parse(await readTextFile(path));
      if (!(isFields(event) && events.take(event))) events.transcript.raw(event);
    } catch (error) {
      context.problem(path, `This event cannot be read (${messageOf(error)}).`);
    }
  }
  events.takeState(await readJson(join(dirname(source.path), 'base_state.json')));
  return { steps: events.transcript.rest(), facts: () => events.facts };
}

export const openHands: TrajectoryFormat = {
  name: 'openhands',
  async recognises(source) {
    const [firstFile] = eventFiles(source);
    if (firstFile) return isEvent(await readJson(join(source.path, firstFile)));
    return isRun(source.document) || firstRecords(source).some((record) => isEvent(record) || isRun(record));
  },
  async *read(source, context) {
    if (source.entries) yield await folderTrajectory(source, context);
    else if (isRun(source.document)) yield runTrajectory(fields(source.document), context);
    else if (!firstRecords(source).some(isRun)) {
      const events = new OpenHandsEvents(context);
      yield { steps: streamSteps(source, events, context), facts: () => events.facts };
    } else if (Array.isArray(source.document)) {
      for (const run of source.document.filter(isFields)) yield runTrajectory(run, context);
    } else {
      // A file is one evaluation, whose settings may be on its first line only.
      const metadata = source.records[0]?.metadata;
      for await (const lines of readJsonLines(source.path, context)) {
        for (const { number, value } of lines) {
          if (isFields(value) && ('history' in value || 'instance_id' in value))
            yield runTrajectory({ metadata, ...value }, context);
          else if (value !== undefined)
            context.problem(source.path, `Line ${number} has no history, and was left out.`);
        }
      }
    }
  },
};
