import Anthropic from '@anthropic-ai/sdk';
import type { ModelSettings } from '../model/agent.ts';
import { anySignal } from '../model/work.ts';
import {
  argumentsOf,
  base64,
  ContextFull,
  type ChatCall,
  type ChatMessage,
  type ChatReply,
  type ChatRequest,
  type Part,
} from './chat.ts';
import type { Endpoint } from './endpoint.ts';
import { usageOf, type WireUsage } from './usage.ts';

const DEFAULT_OUTPUT_TOKENS = 32_000;

/** One request to a Messages endpoint. */
export async function reply(endpoint: Endpoint, settings: ModelSettings, request: ChatRequest): Promise<ChatReply> {
  const client = new Anthropic({
    baseURL: endpoint.baseUrl,
    apiKey: endpoint.key ?? 'none',
    authToken: null,
    maxRetries: 0,
  });
  const effort = settings.reasoningEffort as Anthropic.OutputConfig['effort'];
  const body: Anthropic.MessageCreateParamsStreaming & { temperature?: number } = {
    model: endpoint.model,
    system: request.system,
    messages: request.messages.map(wireMessage),
    tools: request.tools?.map(({ name, description, inputSchema }) => ({
      name,
      description,
      input_schema: inputSchema,
    })),
    max_tokens: settings.maxOutputTokens ?? DEFAULT_OUTPUT_TOKENS,
    temperature: settings.temperature,
    ...(effort && { thinking: { type: 'adaptive', display: 'summarized' }, output_config: { effort } }),
    cache_control: { type: 'ephemeral' },
    stream: true,
  };

  // The client's own accumulator throws on a call's bad JSON, which the model should be told of instead.
  const blocks: Anthropic.ContentBlock[] = [];
  const inputs: string[] = [];
  let usage: WireUsage = {};
  let stop: Anthropic.StopReason | null = null;
  // The client never removes its listener, so each request gets a signal of its own.
  for await (const event of await client.messages.create(body, { signal: anySignal(request.signal) })) {
    if (event.type === 'message_start') usage = event.message.usage;
    if (event.type === 'content_block_start') blocks[event.index] = event.content_block;
    if (event.type === 'content_block_delta') {
      const [block, { delta }] = [blocks[event.index], event];
      if (delta.type === 'input_json_delta') inputs[event.index] = (inputs[event.index] ?? '') + delta.partial_json;
      if (delta.type === 'text_delta' && block?.type === 'text') block.text += delta.text;
      if (delta.type === 'thinking_delta' && block?.type === 'thinking') block.thinking += delta.thinking;
      if (delta.type === 'signature_delta' && block?.type === 'thinking') block.signature = delta.signature;
    }
    if (event.type === 'message_delta') {
      stop = event.delta.stop_reason;
      usage = { ...usage, ...Object.fromEntries(Object.entries(event.usage).filter(([, count]) => count !== null)) };
    }
  }
  if (!stop) throw new Error('the reply was cut before its end');
  if (stop === 'model_context_window_exceeded') throw new ContextFull(stop);

  const thinking = blocks.filter(({ type }) => type === 'thinking' || type === 'redacted_thinking');
  return {
    text: blocks.map((block) => (block.type === 'text' ? block.text : '')).join(''),
    reasoning: blocks.map((block) => (block.type === 'thinking' ? block.thinking : '')).join('') || undefined,
    thinking: thinking.length ? thinking : undefined,
    calls: blocks.flatMap((block, index): ChatCall[] =>
      block.type === 'tool_use'
        ? [{ id: block.id, name: block.name, arguments: inputs[index] || JSON.stringify(block.input) }]
        : [],
    ),
    stop: stop === 'max_tokens' ? 'cut-off' : stop === 'refusal' ? 'refusal' : 'end',
    usage: usageOf(usage, settings),
  };
}

function wirePart(part: Part): Anthropic.TextBlockParam | Anthropic.ImageBlockParam {
  if (part.type === 'text') return { type: 'text', text: part.text.trim() ? part.text : '(empty)' };
  const media_type = part.mediaType as Anthropic.Base64ImageSource['media_type'];
  return { type: 'image', source: { type: 'base64', media_type, data: base64(part.data) } };
}

/** The API joins messages of one role that follow each other, so each result can be a message of its own. */
function wireMessage(message: ChatMessage): Anthropic.MessageParam {
  if (message.role === 'user') return { role: 'user', content: message.parts.map(wirePart) };
  if (message.role === 'tool') {
    const { callId, parts, failed } = message;
    return {
      role: 'user',
      content: [{ type: 'tool_result', tool_use_id: callId, content: parts.map(wirePart), is_error: failed }],
    };
  }
  const content: Anthropic.ContentBlockParam[] = [
    ...((message.thinking ?? []) as Anthropic.ThinkingBlockParam[]),
    ...(message.text.trim() ? [{ type: 'text' as const, text: message.text }] : []),
    ...message.calls.map((call) => ({
      type: 'tool_use' as const,
      id: call.id,
      name: call.name,
      input: argumentsOf(call),
    })),
  ];
  return { role: 'assistant', content };
}
