import type { Step, Usage } from '../../model/step.ts';
import { actorOf, addReply } from './chat.ts';
import { contentOf, usageOf } from './content.ts';
import {
  asText,
  at,
  fields,
  isFields,
  isoTime,
  list,
  millisecondsOf,
  number,
  string,
  type Fields,
} from '../../model/loose-json.ts';
import type { ReadContext } from './trajectory-format.ts';
import { Transcript } from './transcript.ts';

const ATTACHMENT = /^(attachment|tc):\/\//;
const NESTING_LIMIT = 64;

/** Whether `input_tokens` takes in the cache depends on the provider and the version. The total tells. */
export function inspectUsage(value: unknown): Usage | undefined {
  const usage = fields(value);
  const input = number(usage.input_tokens);
  if (input === undefined) return undefined;
  const cache = (number(usage.input_tokens_cache_read) ?? 0) + (number(usage.input_tokens_cache_write) ?? 0);
  const leavesCacheOut = (number(usage.total_tokens) ?? 0) >= input + cache + (number(usage.output_tokens) ?? 0);
  return usageOf({
    inputTokens: leavesCacheOut ? input + cache : input,
    outputTokens: usage.output_tokens,
    cachedTokens: usage.input_tokens_cache_read,
    reasoningTokens: usage.reasoning_tokens,
    costUsd: usage.total_cost,
  });
}

const replyOf = (event: Fields): Fields => fields(at(list(at(event.output, 'choices'))[0], 'message'));
const isReply = (event: Fields): boolean =>
  event.event === 'model' && !event.error && replyOf(event).role !== undefined;
/** Old logs give messages no id. */
const signatureOf = (message: Fields): string =>
  string(message.id) ?? asText([message.content, list(message.tool_calls).map((call) => at(call, 'id'))]);

/** The conversation gives the steps. The events add times, tokens and what sub-agents did. */
export class InspectSample {
  private readonly transcript = new Transcript();
  private readonly attachments: Fields;
  private readonly events: Fields[];
  private readonly spans = new Map<unknown, Fields>();
  private readonly toolEvents = new Map<unknown, Fields>();
  private readonly replies = new Map<string, Fields[]>();
  private readonly taken = new Set<Fields>();
  private readonly places = new Map<Fields, number>();
  private nextEvent = 0;

  constructor(
    private readonly sample: Fields,
    private readonly context: ReadContext,
  ) {
    this.attachments = fields(sample.attachments ?? at(sample.transcript, 'content'));
    const nested = (events: unknown, tool: string | undefined, depth: number): Fields[] =>
      list(depth < NESTING_LIMIT ? events : [])
        .filter(isFields)
        .flatMap((event) => [
          { ...event, tool },
          ...nested(event.events, string(event.function ?? event.name), depth + 1),
        ]);
    this.events = nested(sample.events ?? at(sample.transcript, 'events') ?? sample.transcript, undefined, 0);
    for (const [place, event] of this.events.entries()) {
      this.places.set(event, place);
      if (event.event === 'span_begin') this.spans.set(event.id, event);
      if (event.event === 'tool') this.toolEvents.set(event.id, event);
      if (!isReply(event)) continue;
      const signature = signatureOf(this.resolved(replyOf(event)));
      this.replies.set(signature, [...(this.replies.get(signature) ?? []), event]);
    }
  }

  steps(): Step[] {
    const given = list(this.sample.messages);
    const input = Array.isArray(this.sample.input) ? this.sample.input : [{ role: 'user', content: this.sample.input }];
    const messages = (given.length > 0 ? given : input).map((message) => this.resolved(message));
    const eventOf = new Map<Fields, Fields | undefined>();
    for (const message of messages.filter(({ role }) => role === 'assistant')) {
      const event = this.replies.get(signatureOf(message))?.shift();
      if (event) this.taken.add(event);
      eventOf.set(message, event);
    }
    for (const message of messages) {
      const event = eventOf.get(message);
      if (event) this.addOtherReplies(this.places.get(event) ?? 0, given.length === 0);
      if (message.role === 'assistant') this.addReply(message, event, undefined);
      else if (message.role === 'tool') this.addResult(message.tool_call_id, message.content, message.error);
      else if (message.role) this.transcript.message(actorOf(message.role), contentOf(message.content, this.context));
      else this.transcript.raw(message);
    }
    this.addOtherReplies(this.events.length, given.length === 0);
    return this.transcript.rest();
  }

  private addReply(message: Fields, event: Fields | undefined, thread: string | undefined): Step[] {
    const [time, usage] = [isoTime(event?.timestamp), inspectUsage(at(event?.output, 'usage'))];
    const calls = addReply(this.transcript, message, this.context, {
      time,
      usage,
      thread,
      model: string(event?.model),
    });
    for (const step of calls) {
      const tool = this.toolEvents.get(step.call?.id);
      [step.time, step.durationMs] = [isoTime(tool?.timestamp) ?? step.time, millisecondsOf(tool?.working_time)];
    }
    return calls;
  }

  private addResult(id: unknown, content: unknown, error: unknown): void {
    const { text, images } = contentOf(content, this.context);
    const output = [text, asText(at(error, 'message') ?? error)].filter(Boolean).join('\n');
    this.transcript.result(string(id), { output, images, failed: error ? true : undefined });
  }

  /** Replies that the conversation lacks: a sub-agent's, or all of them when the sample broke off. A scorer's are left out. */
  private addOtherReplies(before: number, isConversationLost: boolean): void {
    for (const event of this.events.slice(this.nextEvent, before)) {
      if (!isReply(event) || this.taken.has(event)) continue;
      const spans = this.spansOf(event);
      if (spans.some(({ type }) => type === 'scorer' || type === 'scorers')) continue;
      const isInCall = spans.some(({ type }) => type === 'tool' || type === 'handoff' || type === 'subtask');
      const agent = spans.find(({ type }) => type === 'agent') ?? spans[0];
      const thread = string(event.tool) ?? (isInCall || !isConversationLost ? string(agent?.name) : undefined);
      if (thread === undefined && !isConversationLost) continue;
      for (const { call } of this.addReply(this.resolved(replyOf(event)), event, thread)) {
        const tool = this.toolEvents.get(call?.id);
        if (tool) this.addResult(call?.id, this.resolved({ result: tool.result }).result, tool.error);
      }
    }
    this.nextEvent = Math.max(this.nextEvent, before);
  }

  /** Innermost first. */
  private spansOf(event: Fields): Fields[] {
    const spans: Fields[] = [];
    for (
      let span = this.spans.get(event.span_id);
      span && spans.length < NESTING_LIMIT;
      span = this.spans.get(span.parent_id)
    ) {
      spans.push(span);
    }
    return spans;
  }

  private resolved(record: unknown): Fields {
    const resolve = (value: unknown, depth: number): unknown => {
      if (typeof value === 'string') {
        return ATTACHMENT.test(value) ? (string(this.attachments[value.replace(ATTACHMENT, '')]) ?? value) : value;
      }
      if (depth > NESTING_LIMIT) return value;
      if (Array.isArray(value)) return value.map((item) => resolve(item, depth + 1));
      if (!isFields(value)) return value;
      return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, resolve(item, depth + 1)]));
    };
    return fields(resolve(record, 0));
  }
}
