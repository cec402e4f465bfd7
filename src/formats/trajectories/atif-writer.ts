import type { AttemptHeader } from '../../model/attempt.ts';
import type { Step, StepImage, Usage } from '../../model/step.ts';
import { EXTRA_KEY, EXTRA_VERSION, type RootExtra, type StepExtra } from './atif-extra.ts';
import { asText, isFields, isoTime, parseJson, string, type Fields } from '../../model/loose-json.ts';

/** The oldest that has embedded sub-agents, since a validator refuses a version newer than itself. */
export const ATIF_VERSION = 'ATIF-v1.7';

/** Where an image is: a file beside the document, or base64. */
export type ImagePlace = { path: string } | { base64: string };

export interface AtifInput {
  header: AttemptHeader;
  /** With every text as a plain string. */
  steps: Step[];
  usage: Usage;
  recorded: RootExtra['recorded'];
  placeOf: (image: StepImage) => ImagePlace;
}

const whole = (amount: number | undefined): number | undefined =>
  amount === undefined ? undefined : Math.round(amount);

function metricsOf({ inputTokens, outputTokens, cachedTokens, reasoningTokens, costUsd }: Usage): Fields {
  return {
    prompt_tokens: whole(inputTokens),
    completion_tokens: whole(outputTokens),
    cached_tokens: whole(cachedTokens),
    cost_usd: costUsd,
    extra: reasoningTokens === undefined ? undefined : { reasoning_tokens: reasoningTokens },
  };
}

function atifStep(step: Step, index: number, placeOf: AtifInput['placeOf']): Fields {
  const isAgent = step.actor === 'agent';
  const { text, output, images = [], time, reasoning, call, model, usage, ...others } = step;
  // ATIF allows these on an agent's step only.
  const rest: Step = isAgent ? others : { ...others, reasoning, call, model, usage };
  const places = images.map((image) => ({ ...placeOf(image), type: image.mediaType }));
  const parts = places.flatMap((place) =>
    'path' in place ? [{ type: 'image', source: { media_type: place.type, path: place.path } }] : [],
  );
  const inline = places.flatMap((place) => ('base64' in place ? [place.base64] : []));
  const withImages = (words: string): unknown => (parts.length > 0 ? [{ type: 'text', text: words }, ...parts] : words);
  const [own, id] = [isAgent ? call : undefined, call?.id ?? `call_${index}`];
  const parsed = own && parseJson(asText(own.arguments));
  const input = isFields(parsed) ? parsed : { input: parsed ?? own?.arguments };
  if (own && (own.id === undefined || JSON.stringify(input) !== own.arguments)) rest.call = own;
  if (own || text === '') rest.text = text;
  if (isoTime(time) !== time) rest.time = time;
  const extra: StepExtra = { index, step: rest, images: inline.length > 0 ? inline : undefined };
  const message = own ? '' : asText(text);
  return {
    timestamp: isoTime(time),
    source: isAgent ? 'agent' : step.actor === 'system' ? 'system' : 'user',
    message: output === undefined ? withImages(message) : message,
    ...(isAgent && { model_name: model, reasoning_content: reasoning, metrics: usage && metricsOf(usage) }),
    tool_calls: own && [{ tool_call_id: id, function_name: own.name, arguments: input }],
    observation:
      output === undefined
        ? undefined
        : { results: [{ source_call_id: own && id, content: withImages(asText(output)) }] },
    extra: { [EXTRA_KEY]: extra },
  };
}

/** One ATIF step for each of ours. What ATIF has no field for goes in `extra`, so the document reads back to the same steps. */
export function atifDocument({ header, steps, usage, recorded, placeOf }: AtifInput): Fields {
  const threads = new Map<string | undefined, Fields[]>([[undefined, []]]);
  let lastResult: Fields | undefined;
  for (const [index, step] of steps.entries()) {
    const written = atifStep(step, index, placeOf);
    const thread = threads.get(step.thread) ?? [];
    if (!threads.has(step.thread) && lastResult) {
      lastResult.subagent_trajectory_ref = [
        lastResult.subagent_trajectory_ref ?? [],
        { trajectory_id: step.thread },
      ].flat();
    }
    threads.set(step.thread, thread);
    thread.push({ step_id: thread.length + 1, ...written });
    if (step.thread === undefined) lastResult = (written.observation as { results: Fields[] } | undefined)?.results[0];
  }
  const { attempter, source } = header;
  const agent = { name: attempter.harness ?? attempter.type, version: string(source?.agentVersion) ?? 'unknown' };
  const main = threads.get(undefined) ?? [];
  // A trajectory must have a step.
  if (main.length === 0)
    main.push({ step_id: 1, source: 'system', message: '', extra: { [EXTRA_KEY]: 'placeholder' } });
  const subagents = [...threads]
    .slice(1)
    .map(([id, own]) => ({ schema_version: ATIF_VERSION, trajectory_id: id, agent, steps: own }));
  const { extra, ...totals } = metricsOf(usage);
  const root: RootExtra = {
    version: EXTRA_VERSION,
    taskId: header.taskId,
    attempter,
    startedAt: header.createdAt,
    ending: header.ending ?? undefined,
    workdir: string(source?.workdir),
    recorded,
  };
  return {
    schema_version: ATIF_VERSION,
    session_id: header.id,
    agent: { ...agent, model_name: attempter.model },
    steps: main,
    subagent_trajectories: subagents.length > 0 ? subagents : undefined,
    final_metrics: {
      ...Object.fromEntries(Object.entries(totals).map(([name, amount]) => [`total_${name}`, amount])),
      total_steps: main.length,
      extra,
    },
    extra: { [EXTRA_KEY]: root },
  };
}
