import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text as readText } from 'node:stream/consumers';

/** One scripted answer. A call's arguments may be text, to script bad JSON. */
export interface Turn {
  text?: string;
  reasoning?: string;
  calls?: [name: string, input: object | string][];
  stop?: 'cut-off' | 'refusal';
  /** Ends the stream halfway. */
  cut?: boolean;
  /** Gives every call index 0, as some compatible servers do. */
  oneIndex?: boolean;
  error?: { status: number; message?: string; code?: string; headers?: Record<string, string> };
}

export interface SeenRequest {
  path: string;
  headers: IncomingHttpHeaders;
  raw: string;
  body: any;
  time: number;
}

export const TURN_USAGE = { input: 1000, output: 50 };

/**
 * Stands in for a paid model service on loopback, speaking Chat Completions and Messages, streamed. A list of turns
 * repeats its last one. The caller closes it.
 */
export async function startModelServer(
  script: Turn[] | ((request: SeenRequest, index: number) => Turn | Promise<Turn>),
) {
  const requests: SeenRequest[] = [];
  const server = createServer((request, response) => {
    void (async () => {
      const raw = await readText(request);
      const seen = {
        path: request.url!,
        headers: request.headers,
        raw,
        body: JSON.parse(raw || '{}'),
        time: Date.now(),
      };
      const index = requests.push(seen) - 1;
      answer(
        response,
        seen,
        index,
        Array.isArray(script) ? (script[index] ?? script.at(-1)!) : await script(seen, index),
      );
    })();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => {
    server.close();
    server.closeAllConnections();
  };
  return { baseUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`, requests, close };
}

function answer(response: ServerResponse, request: SeenRequest, index: number, turn: Turn) {
  const anthropic = request.path.startsWith('/v1/messages');
  const error = turn.error ?? (anthropic || request.path === '/v1/chat/completions' ? undefined : { status: 404 });
  if (error) {
    const body = {
      type: 'error',
      error: { type: 'api_error', message: error.message ?? 'Scripted', code: error.code },
    };
    response
      .writeHead(error.status, { 'content-type': 'application/json', ...error.headers })
      .end(JSON.stringify(body));
    return;
  }
  const calls = (turn.calls ?? []).map(([name, input], place) => {
    return { id: `call_${index}_${place}`, name, json: typeof input === 'string' ? input : JSON.stringify(input) };
  });
  const events = anthropic ? messagesEvents(turn, calls) : chatEvents(turn, calls);
  response
    .writeHead(200, { 'content-type': 'text/event-stream' })
    .end((turn.cut ? events.slice(0, -3) : events).join(''));
}

type Calls = { id: string; name: string; json: string }[];
const halves = (text: string) => [text.slice(0, text.length >> 1), text.slice(text.length >> 1)];

function chatEvents({ text, reasoning, stop, oneIndex }: Turn, calls: Calls) {
  const delta = (value: object, finish_reason: string | null = null) => ({
    choices: [{ index: 0, delta: value, finish_reason }],
  });
  const chunks = [
    delta({ role: 'assistant', reasoning_content: reasoning }),
    ...halves(text ?? '').map((piece) => delta(stop === 'refusal' ? { refusal: piece } : { content: piece })),
    ...calls.flatMap(({ id, name, json }, index) => [
      delta({ tool_calls: [{ index: oneIndex ? 0 : index, id, type: 'function', function: { name, arguments: '' } }] }),
      ...halves(json).map((piece) =>
        delta({ tool_calls: [{ index: oneIndex ? 0 : index, function: { arguments: piece } }] }),
      ),
    ]),
    delta({}, stop === 'cut-off' ? 'length' : calls.length ? 'tool_calls' : 'stop'),
    { choices: [], usage: { prompt_tokens: TURN_USAGE.input, completion_tokens: TURN_USAGE.output } },
  ];
  const head = { id: 'chatcmpl-1', object: 'chat.completion.chunk', created: 0, model: 'scripted' };
  return [...chunks.map((chunk) => `data: ${JSON.stringify({ ...head, ...chunk })}\n\n`), 'data: [DONE]\n\n'];
}

function messagesEvents({ text, reasoning, stop }: Turn, calls: Calls) {
  const blocks: [object, object[]][] = [];
  if (reasoning) {
    const deltas = [
      { type: 'thinking_delta', thinking: reasoning },
      { type: 'signature_delta', signature: 'signed' },
    ];
    blocks.push([{ type: 'thinking', thinking: '', signature: '' }, deltas]);
  }
  if (text)
    blocks.push([{ type: 'text', text: '' }, halves(text).map((piece) => ({ type: 'text_delta', text: piece }))]);
  for (const { id, name, json } of calls) {
    blocks.push([
      { type: 'tool_use', id, name, input: {} },
      halves(json).map((partial_json) => ({ type: 'input_json_delta', partial_json })),
    ]);
  }
  const usage = { input_tokens: TURN_USAGE.input - 400, cache_read_input_tokens: 400, output_tokens: 1 };
  const stop_reason = stop === 'cut-off' ? 'max_tokens' : (stop ?? (calls.length ? 'tool_use' : 'end_turn'));
  return [
    {
      type: 'message_start',
      message: { id: 'msg_1', type: 'message', role: 'assistant', model: 'scripted', content: [], usage },
    },
    ...blocks.flatMap(([content_block, deltas], index) => [
      { type: 'content_block_start', index, content_block },
      ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
      { type: 'content_block_stop', index },
    ]),
    { type: 'message_delta', delta: { stop_reason }, usage: { output_tokens: TURN_USAGE.output } },
    { type: 'message_stop' },
  ].map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
}
