import { contentOf } from './content.ts';
import { asText, at, number, string, type Fields } from '../../model/loose-json.ts';
import { commandLineOf, shellWords } from './shell-words.ts';
import type { ReadContext } from './trajectory-format.ts';
import type { Transcript } from './transcript.ts';

function callOf(item: Fields, type: string): [name: string, input: unknown] | undefined {
  if (type === 'file_change') return [type, { changes: item.changes }];
  if (type === 'mcp_tool_call') return [`${asText(item.server)}.${asText(item.tool)}`, item.arguments];
  if (type === 'web_search') return [type, { query: item.query }];
  if (type === 'todo_list') return [type, { items: item.items }];
  if (type === 'collab_tool_call') return [string(item.tool) ?? type, { prompt: item.prompt }];
  if (type !== 'command_execution') return undefined;
  const given = asText(item.command);
  const words = /^\S*sh -\w*c /.test(given) ? shellWords(given) : undefined;
  return [type, { command: words?.length === 3 ? commandLineOf(words) : given }];
}

/** Takes an item of `codex exec --json`, which is written when it starts and again when it ends. Says whether it knew it. */
export function takeExecItem(transcript: Transcript, item: Fields, isDone: boolean, context: ReadContext): boolean {
  const [type, id, text] = [asText(item.type ?? item.item_type), asText(item.id), asText(item.text)];
  const call = callOf(item, type);
  if (call) {
    const step = transcript.callOf(id) ?? transcript.call(...call, id);
    if (!isDone) return true;
    const given = item.aggregated_output ?? at(item.result, 'content') ?? at(item.error, 'message');
    const { text: output, images } = contentOf(given, context);
    const failed = item.status === 'failed' || item.status === 'declined' || undefined;
    const exitCode = number(item.exit_code);
    transcript.answer(step, { output: given === undefined ? undefined : output, images, exitCode, failed });
  } else if (!isDone) return true;
  else if (type === 'reasoning') transcript.message('agent', { text: '', reasoning: string(text) });
  else if (type === 'agent_message' || type === 'assistant_message') transcript.message('agent', { text });
  else if (type === 'error') transcript.event('error', asText(item.message), { failed: true });
  else return false;
  return true;
}
