import OpenAI from 'openai';
import type {
  ChatCompletion,
  ChatCompletionChunk,
  ChatCompletionContentPart,
  ChatCompletionMessageParam,
} from 'openai/resources/chat/completions';
import { Stream } from 'openai/streaming';
import type { ModelSettings } from '../model/agent.ts';
import { anySignal } from '../model/work.ts';
import {
  argumentsOf,
  base64,
  textOf,
  type ChatCall,
  type ChatMessage,
  type ChatReply,
  type ChatRequest,
  type Part,
} from './chat.ts';
import type { Endpoint } from './endpoint.ts';
import { usageOf } from './usage.ts';

/** vLLM, Ollama and OpenRouter add the model's reasoning under one of these names. */
type Delta = ChatCompletionChunk.Choice.Delta & { reasoning?: string; reasoning_content?: string };

/** One request to a Chat Completions endpoint. */
export async function reply(endpoint: Endpoint, settings: ModelSettings, request: ChatRequest): Promise<ChatReply> {
  const client = new OpenAI({ baseURL: endpoint.baseUrl, apiKey: endpoint.key ?? 'none', maxRetries: 0 });
  const tools = request.tools?.map(({ name, description, inputSchema: parameters }) => {
    return { type: 'function' as const, function: { name, description, parameters } };
  });
  const body: OpenAI.ChatCompletionCreateParamsStreaming = {
    model: endpoint.model,
    messages: [{ role: 'system', content: request.system }, ...wireMessages(request.messages)],
    tools: tools?.length ? tools : undefined,
    temperature: settings.temperature,
    reasoning_effort: settings.reasoningEffort as OpenAI.ReasoningEffort | undefined,
    max_completion_tokens: settings.maxOutputTokens,
    stream: true,
    stream_options: { include_usage: true },
  };
  // The client never removes its listener, so each request gets a signal of its own.
  const response = await client.chat.completions.create(body, { signal: anySignal(request.signal) }).asResponse();

  const result: ChatReply = { text: '', calls: [], stop: 'end', usage: {} };
  const growing = new Map<number, ChatCall>();
  let finish: string | undefined;
  for await (const chunk of chunksOf(response)) {
    const choice = chunk.choices?.[0];
    if (choice?.delta) add(result, growing, choice.delta);
    if (chunk.usage) result.usage = usageOf(chunk.usage, settings);
    finish = choice?.finish_reason ?? finish;
  }
  if (!finish || finish === 'error') throw new Error('the reply was cut before its end');
  const stop = finish === 'length' ? 'cut-off' : finish === 'content_filter' ? 'refusal' : result.stop;
  return { ...result, stop };
}

/** Some compatible servers send a whole reply although a stream was asked for. */
async function* chunksOf(response: Response): AsyncGenerator<Partial<ChatCompletionChunk>> {
  if (!response.headers.get('content-type')?.includes('application/json')) {
    yield* Stream.fromSSEResponse<ChatCompletionChunk>(response, new AbortController());
    return;
  }
  const { choices = [], usage } = (await response.json()) as Partial<ChatCompletion>;
  yield {
    usage,
    choices: choices.map(({ index, message, finish_reason }) => {
      const delta = { ...message, tool_calls: message.tool_calls?.map((call, place) => ({ ...call, index: place })) };
      return { index, delta: delta as Delta, finish_reason: finish_reason ?? 'stop' };
    }),
  };
}

/** `growing` has the latest call at each index. */
function add(result: ChatReply, growing: Map<number, ChatCall>, delta: Delta): void {
  result.text += delta.content || delta.refusal || '';
  if (delta.refusal) result.stop = 'refusal';
  const reasoning = delta.reasoning_content ?? delta.reasoning;
  if (typeof reasoning === 'string') result.reasoning = (result.reasoning ?? '') + reasoning;
  for (const { index = 0, id, function: given } of delta.tool_calls ?? []) {
    // Some servers give every call index 0, and tell them apart by id.
    let call = growing.get(index);
    if (!call || (id && call.id && call.id !== id)) {
      growing.set(index, (call = { id: '', name: '', arguments: '' }));
      result.calls.push(call);
    }
    call.id ||= id ?? '';
    call.name ||= given?.name ?? '';
    call.arguments += given?.arguments ?? '';
  }
}

function wireParts(parts: Part[]): string | ChatCompletionContentPart[] {
  if (parts.every(({ type }) => type === 'text')) return textOf(parts);
  return parts.map((part) =>
    part.type === 'text'
      ? part
      : { type: 'image_url', image_url: { url: `data:${part.mediaType};base64,${base64(part.data)}` } },
  );
}

function* wireMessages(messages: ChatMessage[]): Generator<ChatCompletionMessageParam> {
  let images: Part[] = [];
  for (const [index, message] of messages.entries()) {
    if (message.role === 'user') {
      yield { role: 'user', content: wireParts(message.parts) };
    } else if (message.role === 'assistant') {
      const calls = message.calls.map((call) => {
        return {
          id: call.id,
          type: 'function' as const,
          function: { name: call.name, arguments: JSON.stringify(argumentsOf(call)) },
        };
      });
      yield { role: 'assistant', content: message.text || null, tool_calls: calls.length ? calls : undefined };
    } else {
      yield { role: 'tool', tool_call_id: message.callId, content: textOf(message.parts) };
      // A tool message holds text only, and nothing may come between the results of one reply.
      images.push(...message.parts.filter(({ type }) => type === 'image'));
      if (images.length === 0 || messages[index + 1]?.role === 'tool') continue;
      yield {
        role: 'user',
        content: wireParts([{ type: 'text', text: 'The pictures from the result above:' }, ...images]),
      };
      images = [];
    }
  }
}
