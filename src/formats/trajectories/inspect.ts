import { decodeText } from '../../host/text-file.ts';
import { openZip } from '../../host/zip.ts';
import type { Ending } from '../../model/attempt.ts';
import { messageOf } from '../../model/errors.ts';
import type { Grading, Verdict } from '../../model/grading.ts';
import { addUsage, type Usage } from '../../model/step.ts';
import { InspectSample, inspectUsage } from './inspect-sample.ts';
import {
  asText,
  at,
  fields,
  identifier,
  isFields,
  isoTime,
  list,
  number,
  parsePythonJson,
  string,
  type Fields,
} from '../../model/loose-json.ts';
import type { ReadContext, Trajectory, TrajectoryFormat } from './trajectory-format.ts';

const HEADERS = ['header.json', '_journal/start.json'];
const LETTERS = new Map([
  ['C', 1],
  ['P', 0.5],
  ['I', 0],
  ['N', 0],
]);

function scoreOf(value: unknown): number | undefined {
  return typeof value === 'boolean' ? Number(value) : (LETTERS.get(asText(value)) ?? number(value));
}

/** Scores give a verdict only when each is wholly right or wholly wrong. */
function recordedOf(sample: Fields): { verdict?: Verdict; grading?: Grading; scores?: Record<string, number> } {
  const given = Object.entries(fields(sample.scores ?? (sample.score ? { score: sample.score } : undefined)));
  const values = given.flatMap(([scorer, score]): [string, unknown][] => {
    const value = at(score, 'value');
    return isFields(value)
      ? Object.entries(value).map(([name, part]) => [`${scorer}.${name}`, part])
      : [[scorer, value]];
  });
  if (values.length === 0) return { verdict: sample.error ? 'error' : undefined };
  const scores: Record<string, number> = {};
  for (const [name, value] of values) {
    const score = scoreOf(value);
    if (score !== undefined) scores[name] = score;
  }
  const areAll = (score: number): boolean => values.every(([, value]) => scoreOf(value) === score);
  const verdict = areAll(1) ? 'pass' : areAll(0) ? 'fail' : undefined;
  if (!verdict) return { scores };
  const reason = `Inspect scored it ${values.map(([name, value]) => `${name}: ${asText(value)}`).join(', ')}.`;
  const log = string(
    given
      .map(([, score]) => asText(at(score, 'explanation')))
      .join('\n')
      .trim(),
  );
  return { verdict, grading: { verdict, reason, tests: [], scores, log } };
}

function endingOf(sample: Fields): Ending {
  const time = isoTime(sample.completed_at);
  const limit = fields(sample.limit);
  if (sample.limit)
    return { reason: 'limit', detail: `The ${asText(limit.type)} limit of ${asText(limit.limit)}`, time };
  if (sample.error) return { reason: 'stopped', detail: asText(at(sample.error, 'message')).slice(0, 500), time };
  return { reason: 'submitted', time };
}

function trajectoryOf(log: Fields, sample: Fields, context: ReadContext): Trajectory {
  const run = fields(log.eval);
  const usages = Object.values(fields(sample.model_usage)).map(inspectUsage);
  const patch = Object.values(fields(sample.scores))
    .map((score) => string(at(score, 'metadata', 'model_patch')))
    .find(Boolean);
  return {
    key: asText([run.task_id ?? run.run_id, sample.id, sample.epoch]),
    steps: new InspectSample(sample, context).steps(),
    facts: () => ({
      taskId: identifier(sample.id),
      attempter: {
        type: 'agent',
        harness: 'inspect',
        model: string(run.model),
        settings: { task: run.task, epoch: sample.epoch },
      },
      startedAt: isoTime(sample.started_at ?? run.created),
      recorded: {
        ...recordedOf(sample),
        patch,
        usage: usages.length > 0 ? usages.reduce<Usage>(addUsage, {}) : undefined,
      },
      ending: endingOf(sample),
      formatVersion: identifier(log.version),
      agentVersion: string(at(run.packages, 'inspect_ai')),
    }),
  };
}

async function* archiveTrajectories(path: string, context: ReadContext): AsyncGenerator<Trajectory> {
  const zip = await openZip(path);
  for (const sentence of zip.missing) context.problem(path, sentence);
  const read = async (name: string): Promise<Fields | undefined> => {
    try {
      return fields(parsePythonJson(decodeText(await zip.read(name))));
    } catch (error) {
      context.problem(path, `${name} cannot be read: ${messageOf(error)}`);
      return undefined;
    }
  };
  let log: Fields | undefined;
  for (const name of HEADERS) log ??= zip.has(name) ? await read(name) : undefined;
  const order = new Intl.Collator('en', { numeric: true });
  const names = zip.names.filter((name) => /^samples\/.*\.json$/.test(name));
  for (const name of names.sort((a, b) => order.compare(a, b))) {
    const sample = await read(name);
    if (sample) yield trajectoryOf(log ?? {}, sample, context);
  }
}

export const inspect: TrajectoryFormat = {
  name: 'inspect',
  async recognises({ path, head, document }) {
    if (!head.startsWith('PK')) return isFields(at(document, 'eval')) && number(at(document, 'version')) !== undefined;
    const zip = await openZip(path);
    return HEADERS.some((name) => zip.has(name));
  },
  async *read({ path, document }, context) {
    if (!isFields(document)) return yield* archiveTrajectories(path, context);
    for (const [index, sample] of list(document.samples).entries()) {
      if (isFields(sample)) yield trajectoryOf(document, sample, context);
      else context.problem(path, `Sample ${index + 1} is not an object, and was left out.`);
    }
  },
};
