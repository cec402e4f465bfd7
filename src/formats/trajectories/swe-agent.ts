import { basename } from 'node:path';
import type { Step } from '../../model/step.ts';
import { actorOf } from './chat.ts';
import { contentOf, usageOf } from './content.ts';
import { endingOf, patchIn } from './endings.ts';
import {
  asText,
  at,
  decodedFields,
  fields,
  isFields,
  list,
  millisecondsOf,
  string,
  type Fields,
} from '../../model/loose-json.ts';
import { parseAction, type EditorWindow } from './swe-agent-action.ts';
import type { ReadContext, TrajectoryFormat } from './trajectory-format.ts';
import { Transcript } from './transcript.ts';

/** What SWE-agent's editors say when they leave the file as it was. The record has no other sign of it. */
const REFUSED =
  /^\s*(Your proposed edit has introduced new syntax error|Your edit was not applied|No replacement was performed|No file open|The text .* was not found|File already exists|Error: File .* already exists|The path .* (does not exist|is not an absolute)|Invalid `|Parameter `|Usage: )/;

/** The turns as the conversation has them. */
function turnsOf(history: Fields[], context: ReadContext): Fields[] {
  return history.flatMap((message, index) => {
    if (message.role !== 'assistant') return [];
    const next = history[index + 1];
    const observation = next && next.role !== 'assistant' ? contentOf(next.content, context).text : undefined;
    const thought = message.thought ?? contentOf(message.content, context).text;
    return [{ ...message, thought, observation, id: at(list(message.tool_calls)[0], 'id') }];
  });
}

function stepsOf(document: Fields, context: ReadContext): Step[] {
  const transcript = new Transcript();
  const history = list(document.history)
    .map(fields)
    .filter((message) => !message.is_demo);
  for (const message of history) {
    if (message.role === 'assistant') break;
    transcript.message(actorOf(message.role), contentOf(message.content, context));
  }
  const seen = turnsOf(history, context);
  const window: EditorWindow = {};
  let position = 0;
  for (const turn of list(document.trajectory).length > 0 ? list(document.trajectory) : seen) {
    if (!isFields(turn)) {
      transcript.raw(turn);
      continue;
    }
    const action = asText(turn.action).trim();
    // Call ids repeat, and either list may lack a turn, so they are paired by place and by command.
    const ahead = seen.slice(position, position + 4).findIndex((other) => asText(other.action).trim() === action);
    const twin = ahead < 0 ? undefined : seen[(position += ahead + 1) - 1];
    const thinking = contentOf(turn.thinking_blocks ?? twin?.thinking_blocks, context).reasoning;
    transcript.message('agent', { text: asText(turn.thought), reasoning: thinking ?? string(turn.reasoning_content) });
    const output = turn.observation === undefined || turn.observation === null ? undefined : asText(turn.observation);
    if (!action) {
      transcript.message('system', { text: output ?? '' });
      continue;
    }
    const openFile = string(decodedFields(turn.state).open_file);
    if (openFile && openFile !== 'n/a') window.path = openFile;
    const step = transcript.call(...parseAction(action, window), string(twin?.id));
    const shown = twin?.observation === output ? undefined : string(twin?.observation);
    const failed = (step.kind === 'edit' && REFUSED.test(output ?? '')) || undefined;
    const text = step.kind === 'edit' && action.startsWith('str_replace_editor') ? step.text : action;
    transcript.answer(step, { text, output, shown, failed, durationMs: millisecondsOf(turn.execution_time) });
    const shows = failed
      ? null
      : /\[File: (.+) \(\d+ lines total\)\]\s*(?:\((\d+) more lines above)?/.exec(output ?? '');
    if (shows) [window.path, window.start] = [shows[1], Number(shows[2] ?? 0) + 1];
  }
  return transcript.rest();
}

export const sweAgent: TrajectoryFormat = {
  name: 'swe-agent',
  recognises: ({ document }) =>
    list(at(document, 'trajectory')).some(
      (turn) => typeof at(turn, 'action') === 'string' && 'observation' in fields(turn),
    ) ||
    list(at(document, 'history')).some((message) => at(message, 'role') && at(message, 'agent')) ||
    list(at(document, 'attempts')).some((attempt) => Array.isArray(at(attempt, 'trajectory'))),
  async *read({ document, path }, context) {
    const root = fields(document);
    // The agent that retries keeps each of its tries.
    const tries = list(root.attempts).map(fields);
    for (const [index, run] of (tries.length > 0 ? tries : [root]).entries()) {
      const [info, config] = [fields(run.info), decodedFields(run.replay_config ?? root.replay_config)];
      const stats = fields(info.model_stats);
      const named = /^(.+__.+)\.traj$/.exec(basename(path))?.[1];
      yield {
        key: tries.length > 0 ? `try ${index}` : undefined,
        steps: stepsOf(run, context),
        facts: () => ({
          taskId: string(at(config.problem_statement, 'id') ?? root.instance_id) ?? named,
          attempter: { type: 'agent', harness: 'swe-agent', model: string(at(config.agent, 'model', 'name')) },
          recorded: {
            patch: patchIn(info.submission),
            usage: usageOf({
              inputTokens: stats.tokens_sent,
              outputTokens: stats.tokens_received,
              costUsd: stats.instance_cost,
            }),
          },
          ending: endingOf(string(info.exit_status)),
          agentVersion: string(info.swe_agent_version),
          workdir: string(decodedFields(at(list(run.trajectory)[0], 'state')).working_dir),
        }),
      };
    }
  },
};
