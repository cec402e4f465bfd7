import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readTextFile } from '../../host/text-file.ts';
import type { Ending } from '../../model/attempt.ts';
import { messageOf } from '../../model/errors.ts';
import type { Grading } from '../../model/grading.ts';
import type { Step, Usage } from '../../model/step.ts';
import { at, fields, isoTime, list, number, string, type Fields } from '../../model/loose-json.ts';
import { trajectoriesIn } from '../trajectories/read-file.ts';
import type { Facts, TrajectoryFormat } from '../trajectories/trajectory-format.ts';
import { gradingOfRewards } from './rewards.ts';

const isTrial = (value: unknown): boolean => 'trial_name' in fields(value) && 'task_name' in fields(value);
const isJob = (value: unknown): boolean => 'n_total_trials' in fields(value);
const optionalText = (path: string): Promise<string | undefined> => readTextFile(path).catch(() => undefined);

/** A trial's result.json, with the folders beside it. A job's own result.json only sums its trials up. */
export const harborTrialsFormat: TrajectoryFormat = {
  name: 'harbor-trial',

  recognises: ({ document }) => isTrial(document) || isJob(document),

  async *read({ path, document }, context) {
    if (!isTrial(document)) return;
    const [folder, result] = [dirname(path), fields(document)];
    const parts = list(result.step_results).flatMap((step) => string(at(step, 'step_name')) ?? []);
    const logs = [
      folder,
      ...parts.filter((name) => !/[\\/]|^\.\.$/.test(name)).map((name) => join(folder, 'steps', name)),
    ]
      .map((part) => join(part, 'agent', 'trajectory.json'))
      .filter((file) => existsSync(file));
    // The agent's folder holds its own log of the same steps too.
    const covered = [...logs.map(dirname), join(folder, 'verifier'), join(folder, 'artifacts')];
    for (const part of covered) context.used?.(part);
    let logged: Facts | undefined;
    async function* steps(): AsyncIterable<Step> {
      for (const log of logs) {
        try {
          for await (const trajectory of trajectoriesIn(log, context)) {
            yield* trajectory.steps;
            logged ??= trajectory.facts();
          }
        } catch (error) {
          context.problem(log, messageOf(error));
        }
      }
    }
    const grading = await gradingOf(result, folder);
    yield {
      key: string(result.id) ?? string(result.trial_name),
      steps: steps(),
      facts: () => factsOf(result, grading, logged),
    };
  },
};

/** A trial can have both a reward and an exception, as when its agent ran out of time. The reward then counts. */
async function gradingOf(result: Fields, folder: string): Promise<Grading | undefined> {
  const [log, ctrf] = await Promise.all(
    ['test-stdout.txt', 'ctrf.json'].map((name) => optionalText(join(folder, 'verifier', name))),
  );
  const rewards = at(result, 'verifier_result', 'rewards');
  if (rewards) return { ...gradingOfRewards(rewards, ctrf), log };
  const exception = exceptionOf(result);
  return exception ? { verdict: 'error', reason: exception, tests: [], log } : undefined;
}

function exceptionOf({ exception_info: info }: Fields): string | undefined {
  const parts = ['exception_type', 'exception_message'].flatMap((key) => string(at(info, key)) ?? []);
  return parts.length > 0 ? parts.join(': ').slice(0, 2000) : undefined;
}

function factsOf(result: Fields, grading: Grading | undefined, logged: Facts | undefined): Facts {
  const agent = fields(result.agent_info);
  const model = string(at(result, 'config', 'agent', 'model_name')) ?? string(at(agent, 'model_info', 'name'));
  const detail = exceptionOf(result);
  const reason: Ending['reason'] = !detail ? 'submitted' : detail.startsWith('AgentTimeout') ? 'limit' : 'stopped';
  return {
    ...logged,
    taskId: string(result.task_name),
    attempter: {
      ...logged?.attempter,
      type: 'agent',
      harness: string(agent.name),
      model: model ?? logged?.attempter.model,
    },
    agentVersion: string(agent.version),
    startedAt: isoTime(result.started_at),
    ending: { reason, detail, time: isoTime(result.finished_at) },
    recorded: {
      ...logged?.recorded,
      verdict: grading?.verdict,
      grading,
      usage: usageOf(result) ?? logged?.recorded?.usage,
    },
  };
}

function usageOf(result: Fields): Usage | undefined {
  const spent = result.agent_result
    ? [result.agent_result]
    : list(result.step_results).map((step) => at(step, 'agent_result'));
  const total = (key: string): number | undefined => {
    const amounts = spent.flatMap((part) => number(at(part, key)) ?? []);
    return amounts.length > 0 ? amounts.reduce((sum, amount) => sum + amount) : undefined;
  };
  const usage = {
    inputTokens: total('n_input_tokens'),
    cachedTokens: total('n_cache_tokens'),
    outputTokens: total('n_output_tokens'),
    costUsd: total('cost_usd'),
  };
  return Object.values(usage).some((amount) => amount !== undefined) ? usage : undefined;
}
