import type { IncomingMessage, ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { commandStep } from '../../attempt/command-step.ts';
import { eventStep } from '../../attempt/create.ts';
import type { Shell } from '../../attempt/live-attempt.ts';
import { AGENT_FOLDER } from '../../grading/relay/listener.ts';
import { otherModelNotice, relay, relayVariables } from '../../grading/relay/relay.ts';
import { allowedCalls, modelCallOf, type ModelCall } from '../../grading/relay/routes.ts';
import { openTunnel, refuse, type Tunnel } from '../../grading/relay/tunnel.ts';
import { withSettings } from '../../llm/apis.ts';
import { ContextFull } from '../../llm/chat.ts';
import type { Endpoint } from '../../llm/endpoint.ts';
import { saidInBody } from '../../llm/reply.ts';
import { errorFor } from '../../llm/retry.ts';
import { TaskReplayError } from '../../model/errors.ts';
import { list, parseJson } from '../../model/loose-json.ts';
import { dollars, plural } from '../../model/wording.ts';
import { exec, type ExecResult } from '../../sandbox/exec.ts';
import { shellWords } from '../../sandbox/shell.ts';
import type { Assignment } from '../attempter.ts';
import { Conversation } from '../conversation.ts';
import { givePrompt } from '../give-prompt.ts';
import { nodeForRelay } from '../programs/kit.ts';
import { offersTools, resultsIn, threadOf } from './call-results.ts';
import { copyIssueFiles } from './issue-files.ts';
import { commandsFor, installCommands, MANNERS, runCommand } from './our-commands.ts';
import { faultOf } from './program-fault.ts';
import { ProgramSteps } from './program-steps.ts';

const NO_TIMEOUT_MS = 2 ** 31 - 1;
/** A program can act on a reply's last event before the provider has closed the stream. */
const REPLY_END_MS = 2000;
/** A request can overtake the log's line about the call before it. That matters only for the last calls before the limit. */
const [LOG_LAG_MS, LAST_CALLS] = [1000, 2];

export interface Runnable {
  title: string;
  /** A maker's program. Its steps always come from the relay, which also applies the model's settings for it. */
  isNamed?: boolean;
  log?: string;
  /** `prepare` is lines of shell that run before the command. */
  start(relay: Tunnel, prompt: string): Promise<{ command: string; prepare?: string[]; env?: Record<string, string> }>;
}

interface Exchange {
  call: ModelCall;
  request: IncomingMessage;
  response: ServerResponse;
}

/** One run of a program in the attempt container. Its model calls are where it can be paused, metered and caught up with. */
export class CommandRun {
  private readonly steps: ProgramSteps;
  private readonly serial = pLimit(1);
  /** Each thread's latest model call. */
  private readonly exchanges = new Map<string, Promise<unknown>>();
  private readonly otherModels = new Set<string>();
  private modelReplies = 0;
  private providerFault?: Error;
  private machineFault?: Error;

  constructor(
    private readonly assignment: Assignment,
    private readonly program: Runnable,
    private readonly shell: Shell,
    private readonly endpoint: Endpoint | undefined,
  ) {
    this.steps = new ProgramSteps(assignment.attempt, shell, { ...program, model: assignment.settings.model });
  }

  async run(): Promise<void> {
    const { attempt, supervisor } = this.assignment;
    const { title } = this.program;
    const node = await nodeForRelay(attempt.context(supervisor), this.shell.container);
    const tunnel = await openTunnel(this.shell.container, (...exchange) => this.answer(...exchange), node);
    const { command, result } = await this.execute(tunnel).finally(() => tunnel.close());
    await this.repliesEnded(...this.exchanges.keys());
    const whole = await commandStep(attempt.context().store, command, result);
    await this.serial(() => this.steps.finish(whole));
    supervisor.signal.throwIfAborted();

    const modelReplies = this.endpoint && this.modelReplies;
    const commands = await this.steps.latestCommands();
    const fault =
      this.machineFault ?? faultOf({ title, result, modelReplies, providerFault: this.providerFault, commands });
    if (fault) throw fault;
    const detail =
      result.exitCode === 0 ? undefined : `${title} ended with ${result.ended ?? `exit code ${result.exitCode}`}.`;
    supervisor.end({ ending: { reason: 'submitted', detail }, grade: true });
  }

  private async execute(tunnel: Tunnel): Promise<{ command: string; result: ExecResult }> {
    const { container, workdir } = this.shell;
    const prompt = await this.prompt();
    await container.changeFiles(AGENT_FOLDER, {
      write: [{ path: 'prompt.md', mode: 'file', content: Buffer.from(prompt) }],
    });
    const bin = await installCommands(this.assignment, container, tunnel);
    const { command, prepare = [], env } = await this.program.start(tunnel, prompt);
    const result = await exec(container, [`export PATH=${shellWords([bin])}:"$PATH"`, ...prepare, command].join('\n'), {
      cwd: workdir,
      input: prompt,
      env: {
        TASK_REPLAY_PROMPT_FILE: container.resolve(`${AGENT_FOLDER}/prompt.md`),
        ...(this.endpoint && relayVariables(tunnel, this.endpoint)),
        ...env,
      },
      timeoutMs: NO_TIMEOUT_MS,
      signal: this.assignment.supervisor.signal,
      onOutput: (chunk) => this.steps.printed(chunk),
    });
    return { command, result };
  }

  /** A program starts with no memory, so it is told the task and what people have said and done since. */
  private async prompt(): Promise<string> {
    const { attempt, supervisor } = this.assignment;
    const notes = await copyIssueFiles(attempt.context(supervisor), attempt.task, this.shell.container);
    await givePrompt(this.assignment, MANNERS, notes);
    const told = await new Conversation(attempt, '', false).forNewcomer();
    return [told, ...notes.filter((note) => !told.includes(note))].join('\n\n');
  }

  private async answer(request: IncomingMessage, body: Buffer, response: ServerResponse): Promise<void> {
    try {
      const command = commandsFor(this.assignment).find((name) => request.url === `/${name}`);
      if (command) return await this.runOurs(command, body, response);
      if (!this.endpoint) return refuse(response, 403, 'This attempt has no model.');
      const call = modelCallOf(this.endpoint, request, body);
      if (!call) return refuse(response, 403, allowedCalls(this.endpoint));
      await this.callModel(this.endpoint, { call, request, response });
    } catch (error) {
      if (error instanceof TaskReplayError && error.blame === 'machine') this.machineFault ??= error;
      throw error;
    }
  }

  /** The command prints the answer, and exits with 1 unless its status is 200. */
  private async runOurs(command: string, body: Buffer, response: ServerResponse): Promise<void> {
    await this.repliesEnded(...this.exchanges.keys());
    const words = list(parseJson(body.toString())).map(String);
    try {
      const { step, printed } = await this.serial(async () => {
        await this.steps.beforeOurs(command);
        const made = await runCommand(this.assignment, command, words, this.steps.unwritten);
        await this.steps.afterOurs(made);
        return made;
      });
      response.writeHead(command === 'browser' && step.failed ? 400 : 200).end(`${printed}\n`);
    } catch (error) {
      if (!(error instanceof TaskReplayError && error.blame === 'input')) throw error;
      response.writeHead(400).end(`${error.message}\n`);
    }
  }

  private async callModel(endpoint: Endpoint, exchange: Exchange): Promise<void> {
    const { settings, supervisor } = this.assignment;
    const { call, request } = exchange;
    if (call.countsOnly) {
      await relay(endpoint, { model: settings.model ?? '' }, exchange, supervisor.signal);
      return;
    }
    const thread = threadOf(call, request.headers);
    await this.repliesEnded(thread);
    await this.letLogCatchUp();
    await this.serial(async () => {
      await this.steps.request(thread, resultsIn(call), offersTools(call));
      await this.checkLimits();
      await this.noteOtherModel(endpoint, call);
    });
    // It gave up on this request during a pause, and has sent another.
    if (request.socket.destroyed) return;
    const relaying = this.passOn(endpoint, thread, exchange);
    this.exchanges.set(thread, relaying);
    await relaying;
    await supervisor.stepped();
  }

  private async passOn(endpoint: Endpoint, thread: string, exchange: Exchange): Promise<void> {
    const { settings: all, supervisor } = this.assignment;
    const settings = { ...all, model: all.model ?? '' };
    const { api, body } = exchange.call;
    const call = this.program.isNamed ? { ...exchange.call, body: withSettings(api, body, settings) } : exchange.call;
    const { status, fault, reply, usage } = await relay(endpoint, settings, { ...exchange, call }, supervisor.signal);
    this.steps.bill(usage);
    const failed = (error: unknown): undefined => {
      const cause = errorFor(endpoint, error);
      this.providerFault = cause instanceof ContextFull ? undefined : cause;
    };
    if (reply === undefined) return failed({ statusCode: status, responseBody: fault });
    // A stream can hold an error, although its status was 200.
    const said = await saidInBody(api, endpoint, reply).catch(failed);
    if (!said) return;
    this.providerFault = undefined;
    this.modelReplies++;
    if (offersTools(call) || said.calls.length > 0) await this.serial(() => this.steps.reply(thread, said));
  }

  private async repliesEnded(...threads: string[]): Promise<void> {
    const ended = Promise.allSettled(threads.map(async (thread) => this.exchanges.get(thread)));
    await Promise.race([ended, sleep(REPLY_END_MS, undefined, { ref: false })]);
  }

  private async letLogCatchUp(): Promise<void> {
    const { attempt, settings, supervisor } = this.assignment;
    const callsLeft = settings.limits.toolCalls - attempt.journal.summary.toolCalls;
    if (this.steps.source !== 'relay' && this.modelReplies > 0 && callsLeft <= LAST_CALLS)
      await sleep(LOG_LAG_MS, undefined, { signal: supervisor.signal });
  }

  private async checkLimits(): Promise<void> {
    const { attempt, settings, supervisor } = this.assignment;
    const { toolCalls, costUsd = Infinity } = settings.limits;
    if ((attempt.journal.summary.usage.costUsd ?? 0) + this.steps.unbilledCost >= costUsd)
      supervisor.reachLimit(`${dollars(costUsd)} in cost`);
    // With no steps to count from, each reply is taken for one call.
    if (!this.steps.source && this.modelReplies >= toolCalls) supervisor.reachLimit(plural(toolCalls, 'tool call'));
    await supervisor.allow();
  }

  private async noteOtherModel(endpoint: Endpoint, { otherModel }: ModelCall): Promise<void> {
    if (!otherModel || this.otherModels.has(otherModel)) return;
    this.otherModels.add(otherModel);
    await this.assignment.attempt.append(eventStep('other-model', otherModelNotice(otherModel, endpoint)));
  }
}
