import { addUsage, type Step, type Usage } from '../../model/step.ts';
import { readPythonLiteral } from '../python-literal.ts';
import { actorOf } from './chat.ts';
import { apiUsage, contentOf, usageOf } from './content.ts';
import { endingOf } from './endings.ts';
import {
  asText,
  at,
  fields,
  identifier,
  isFields,
  isoTime,
  list,
  number,
  string,
  type Fields,
} from '../../model/loose-json.ts';
import type { LogReader } from './log-reader.ts';
import type { Facts, ReadContext } from './trajectory-format.ts';
import { Transcript } from './transcript.ts';

const SILENT = /^(null|change_agent_state|agent_state_changed|recall|condensation_request)$/;
const REFUSED = /^(ERROR:|\[(Your proposed edit has introduced|No exact match found))/;
const NOT_ARGUMENTS =
  /^(action|thought|id|timestamp|source|message|kind|is_confirmed|confirmation_state|keep_prompt|kernel_init_code)$/;

export function metricsUsage(metrics: unknown): Usage | undefined {
  const tokens = fields(at(metrics, 'accumulated_token_usage'));
  return usageOf({
    inputTokens: tokens.prompt_tokens,
    outputTokens: tokens.completion_tokens,
    cachedTokens: tokens.cache_read_tokens,
    reasoningTokens: tokens.reasoning_tokens,
    costUsd: at(metrics, 'accumulated_cost'),
  });
}

function argumentsOf(given: Fields): Fields {
  const code = asText(given.translated_ipython_code);
  const start = code.indexOf('file_editor(**');
  try {
    if (start >= 0) return fields(readPythonLiteral(code, start + 'file_editor(**'.length).value);
  } catch {
    // Not a literal: the action's own arguments are all there is.
  }
  return Object.fromEntries(
    Object.entries(given).filter(([name, value]) => !NOT_ARGUMENTS.test(name) && value !== null),
  );
}

/** Reads the events of both generations: the application's, whose `action` is a name, and the SDK's, which have a `kind`. */
export class OpenHandsEvents implements LogReader {
  readonly transcript = new Transcript();
  readonly facts: Facts = { attempter: { type: 'agent', harness: 'openhands' } };
  private readonly calls = new Map<string, Step>();
  private lastReply?: unknown;
  private readonly delegates: string[] = [];

  constructor(private readonly context: ReadContext) {}

  take(event: Fields): boolean {
    const origin = { time: isoTime(event.timestamp), thread: this.delegates.at(-1) };
    if (typeof event.kind === 'string') return this.takeSdkEvent(event, origin);
    const usage = metricsUsage(event.llm_metrics);
    if (usage) this.facts.recorded = { usage };
    if (typeof event.action === 'string') this.takeAction(event, event.action, origin);
    else if (typeof event.observation === 'string') return this.takeObservation(event, event.observation, origin);
    else return false;
    return true;
  }

  private takeAction(event: Fields, action: string, origin: Partial<Step>): void {
    const args = fields(event.args ?? event);
    const metadata = fields(event.tool_call_metadata);
    this.facts.agentVersion ??= string(args.openhands_version);
    if (SILENT.test(action)) return;
    if (action === 'finish' && this.delegates.length === 0) this.facts.ending = { reason: 'submitted' };
    if (action === 'condensation') {
      this.transcript.event('compacted', string(args.summary) ?? 'Context compacted', origin);
    } else if (action === 'message' || action === 'system') {
      const isFirst = this.transcript.last === undefined;
      const source =
        action === 'system' ? 'system' : (event.source ?? (isFirst || !args.wait_for_response ? 'user' : 'agent'));
      const content = contentOf(
        [asText(args.content), { image_urls: list(args.image_urls ?? args.images_urls) }],
        this.context,
      );
      this.facts.workdir ??= /<uploaded_files>\s*(\/\S+)/.exec(content.text)?.[1];
      this.transcript.message(actorOf(source), content, origin);
    } else if (action === 'finish' && !metadata.function_name) {
      const text = string(args.final_thought) ?? string(args.thought) ?? asText(at(args.outputs, 'content'));
      if (!this.transcript.message('agent', { text }, origin))
        this.transcript.event('finished', 'The agent finished', origin);
    } else this.takeCall(event, action, origin);
  }

  private takeCall(event: Fields, action: string, origin: Partial<Step>): void {
    const [args, metadata] = [fields(event.args ?? event), fields(event.tool_call_metadata)];
    const response = fields(metadata.model_response);
    const reply = fields(at(list(response.choices)[0], 'message'));
    const more = { ...origin, model: string(response.model) };
    this.facts.attempter.model ??= more.model;
    // Every call of a reply, and every result, carries the whole reply.
    const isNewReply = response.id === undefined || response.id !== this.lastReply;
    this.lastReply = response.id;
    if (isNewReply) {
      const text = action === 'think' ? contentOf(reply.content, this.context).text : asText(args.thought);
      const content = { text, reasoning: string(reply.reasoning_content) };
      this.transcript.message('agent', content, { ...more, usage: apiUsage(response.usage) });
    }
    const original = list(reply.tool_calls).find((call) => at(call, 'id') === metadata.tool_call_id);
    const given = at(original, 'function', 'arguments');
    const name = given === undefined ? action : (string(metadata.function_name) ?? action);
    const input = given ?? (action === 'think' ? { thought: args.thought } : argumentsOf(args));
    const step = this.transcript.call(name, input, string(metadata.tool_call_id), more);
    const id = identifier(event.id);
    if (action === 'finish') this.transcript.close(step);
    else if (id !== undefined) this.calls.set(id, step);
    if (action === 'delegate') this.delegates.push(`${string(args.agent) ?? 'sub-agent'} ${id ?? ''}`.trim());
  }

  private takeObservation(event: Fields, observation: string, origin: Partial<Step>): boolean {
    const extras = fields(event.extras ?? event);
    if (extras.agent_state === 'error') this.facts.ending = endingOf(string(extras.reason));
    if (SILENT.test(observation)) return observation !== 'recall';
    if (observation === 'delegate') this.delegates.pop();
    const cause = identifier(event.cause);
    const call = cause === undefined ? this.transcript.callOf(undefined) : this.claim(cause);
    const output = asText(event.content);
    if (observation === 'error' && !call) this.transcript.event('error', output, { ...origin, failed: true });
    else {
      const exitCode = number(at(extras.metadata, 'exit_code') ?? extras.exit_code);
      const failed = observation === 'error' || REFUSED.test(output) || extras.error === true || undefined;
      const pictures = [...list(extras.image_urls), ...(string(extras.screenshot) ? [extras.screenshot] : [])];
      const { images } = contentOf([{ image_urls: pictures }], this.context);
      this.transcript.answer(
        call,
        { output, exitCode: exitCode === -1 ? undefined : exitCode, failed, images },
        origin,
      );
    }
    return true;
  }

  private claim(id: string): Step | undefined {
    const call = this.calls.get(id);
    this.calls.delete(id);
    return call;
  }

  private takeSdkEvent(event: Fields, origin: Partial<Step>): boolean {
    const { transcript, context } = this;
    const id = string(event.tool_call_id);
    if (event.kind === 'SystemPromptEvent')
      transcript.message('system', contentOf(event.system_prompt, context), origin);
    else if (event.kind === 'MessageEvent') {
      const message = fields(event.llm_message);
      const content = { ...contentOf(message.content, context), reasoning: string(message.reasoning_content) };
      transcript.message(actorOf(message.role ?? event.source), content, origin);
    } else if (event.kind === 'ActionEvent') {
      const reasoning = string(event.reasoning_content) ?? contentOf(event.thinking_blocks, context).reasoning;
      const { text } = contentOf(event.thought, context);
      transcript.message(
        'agent',
        { text: reasoning ? text.replace(/^<think>[^]*<\/think>/, '') : text, reasoning },
        origin,
      );
      const input = at(event.tool_call, 'arguments') ?? at(event.tool_call, 'function', 'arguments');
      transcript.call(string(event.tool_name) ?? 'unnamed', input ?? argumentsOf(fields(event.action)), id, origin);
      if (event.tool_name === 'finish') this.facts.ending = { reason: 'submitted' };
    } else if (event.kind === 'ObservationEvent') {
      const observation = fields(event.observation);
      const { text, images } = contentOf(observation.content ?? observation.output ?? observation.message, context);
      const exitCode = number(observation.exit_code ?? at(observation.metadata, 'exit_code'));
      const failed = Boolean(observation.is_error ?? observation.error) || undefined;
      transcript.result(id, { output: text, images, exitCode: exitCode === -1 ? undefined : exitCode, failed }, origin);
    } else if (event.kind === 'AgentErrorEvent' || event.kind === 'UserRejectObservation') {
      transcript.result(id, { output: asText(event.error ?? event.rejection_reason), failed: true }, origin);
    } else if (event.kind === 'ConversationErrorEvent') {
      const text = `${asText(event.code)}: ${asText(event.detail)}`;
      transcript.event('error', text, { ...origin, failed: true });
      this.facts.ending = endingOf(text);
    } else if (event.kind === 'Condensation')
      transcript.event('compacted', string(event.summary) ?? 'Context compacted', origin);
    else if (event.kind === 'ConversationStateUpdateEvent')
      this.takeState(event.key === 'stats' ? { stats: event.value } : event.value);
    else return false;
    return true;
  }

  /** The SDK's totals are running ones, for each use of a model. */
  takeState(state: unknown): void {
    const uses = Object.values(fields(at(state, 'stats', 'usage_to_metrics'))).filter(isFields);
    this.facts.attempter.model ??= string(at(state, 'agent', 'llm', 'model') ?? uses[0]?.model_name);
    this.facts.workdir ??= string(at(state, 'workspace', 'working_dir'));
    if (uses.length > 0) this.facts.recorded = { usage: uses.map(metricsUsage).reduce<Usage>(addUsage, {}) };
  }
}
