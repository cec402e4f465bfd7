import { posix } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import type { TaskContext } from '../environment/environment.ts';
import { BoundedOutput } from '../host/bounded-output.ts';
import { codeOf, machineFault, messageOf } from '../model/errors.ts';
import { cutMiddle } from '../model/wording.ts';
import type { Work } from '../model/work.ts';
import { exec, OUTPUT_LIMIT_BYTES } from '../sandbox/exec.ts';
import { BOOT_LOG } from '../sandbox/group.ts';
import type { Container, ContainerGroup, HostContainer } from '../sandbox/sandbox.ts';
import type { Command, CommandResult, CommandRole, Phase, Plan, Results, Stop } from './plan.ts';
import { restoreContainer } from './saved-container.ts';
import type { Submission } from './submission.ts';

const MORE_MEMORY = 'If it needs more, raise the task\'s limit: "limits.memoryMb" in a task.json.';

const KILLED_CODE = 137;
const KEEP_BYTES = 128 * 1024;
const USUAL_SECONDS = 600;

/** One run of a plan: its containers, and what its phases have left. Limits and cancelling are handled here. */
export class Execution {
  readonly containers: Record<string, Container> = {};
  readonly results: Results = { commands: new Map(), files: new Map(), serviceLogs: new Map(), warnings: [] };
  /** Settles when what its phases left running in the background has nothing more to load. */
  settled: Promise<unknown> = Promise.resolve();
  /** A phase clears this when a program that it left running has gone, so that the pool does not hand it out. */
  usable = true;
  /** A phase sets this when all is known to have gone well, which spares the check of memory. */
  endedWell = false;
  /** A phase sets this when what it left running in the host could serve another run. */
  hostMayStay = false;
  private readonly cleanUps: (() => unknown)[] = [];

  private constructor(private host?: HostContainer) {}

  /** Starts a plan's containers, but for a host that is given, and runs the phases that may go ahead. */
  static async start(context: TaskContext, plan: Plan<unknown>, host?: HostContainer): Promise<Execution> {
    const { submission, target = '' } = plan;
    const execution = new Execution(host);
    const live = target in plan.containers ? submission.live?.container : undefined;
    if (live) execution.containers[target] = live;
    if (host) execution.containers[plan.ahead?.host?.name ?? ''] = host.container;
    const fresh = Object.entries(plan.containers).filter(([name]) => !execution.containers[name]);
    const onRunning = (containers: Record<string, Container>): void => {
      Object.assign(execution.containers, containers);
      plan.ahead?.first?.(execution);
    };
    try {
      if (fresh.length > 0)
        execution.add(await (host ?? context.sandbox).startGroup(Object.fromEntries(fresh), { ...context, onRunning }));
      await execution.run(context, plan.ahead?.phases ?? [], submission);
      return execution;
    } catch (error) {
      await execution.remove();
      throw error;
    }
  }

  get hasHost(): boolean {
    return this.host !== undefined;
  }

  add(group: ContainerGroup): void {
    Object.assign(this.containers, group.containers);
    this.onRemove(() => group.remove());
  }

  private get services(): Record<string, Container> {
    return Object.assign({}, ...Object.values(this.containers).map(({ services }) => services)) as Record<
      string,
      Container
    >;
  }

  container(name: string): Container {
    const container = this.containers[name] ?? this.services[name];
    if (!container) throw new Error(`The plan has no container named ${name}.`);
    return container;
  }

  /** Runs the rest of a plan, and judges it. The containers stay. */
  async finish<Outcome>(context: TaskContext, plan: Plan<Outcome>): Promise<Outcome> {
    await this.run(context, plan.phases, plan.submission);
    if (!this.endedWell) this.results.outOfMemory = await this.memoryStop();
    const logs = Object.entries(this.services).map(
      async ([name, service]) =>
        [name, (await exec(service, ['cat', BOOT_LOG], { keepBytes: KEEP_BYTES })).stdout] as const,
    );
    this.results.serviceLogs = new Map(await Promise.all(logs));
    return plan.judge(this.results);
  }

  async run(context: TaskContext, phases: Phase[], submission: Submission): Promise<void> {
    for (const phase of phases) {
      context.signal?.throwIfAborted();
      // The kernel may have ended the whole container, and then there is nothing to collect.
      const { stop } = this.results;
      if (stop && (!['collect', 'remove'].includes(phase.do) || stop.cause === 'memory')) continue;
      await this.runPhase(context, phase, submission);
    }
  }

  /** Runs a command to its end, and says whether that stops the run. */
  async command(work: Work, command: Command, role: CommandRole): Promise<Stop | undefined> {
    const { name, doing, seconds = USUAL_SECONDS, keepBytes = KEEP_BYTES, cwd, env, user } = command;
    const container = this.container(command.in);
    const kept = new BoundedOutput(keepBytes);
    const result: CommandResult = {
      get output() {
        return kept.toString();
      },
    };
    this.results.commands.set(name, result);
    if (typeof doing === 'string') work.progress?.(doing);
    const onOutput = (chunk: Buffer): void => {
      kept.add(chunk);
      const step = typeof doing === 'function' && doing(chunk.toString());
      if (step) work.progress?.(step);
    };
    const options = { cwd, env, user, timeoutMs: seconds * 1000, signal: work.signal, keepBytes: 1024, onOutput };
    const { exitCode, ended } = await exec(container, command.command, options).catch((error: unknown) => {
      if (codeOf(error) !== 'out-of-memory') throw error;
      return { exitCode: KILLED_CODE, ended: undefined };
    });
    work.signal?.throwIfAborted();
    Object.assign(result, { exitCode, ended });
    if (exitCode === 0 || (role === 'tests' && !ended && exitCode !== KILLED_CODE)) return undefined;

    const reason = `${name} ${howItEnded(result, seconds)}${ended ? '.' : telling(result.output)}`;
    if (role === 'optional') return void this.results.warnings.push(reason);
    if (role === 'set-up') {
      const said = cutMiddle(result.output.trim(), 2000);
      throw machineFault('image-contract', `${reason} Check the task's image.\n${said}`.trim());
    }
    if (await container.ranOutOfMemory())
      return { cause: 'memory', reason: `${name} ran out of memory. ${MORE_MEMORY}` };
    const timedOut = ended === 'timeout' || undefined;
    if (role !== 'tests') return { cause: role, reason, timedOut };
    return ended && { cause: timedOut ? 'time' : 'output', reason, timedOut };
  }

  /** What the submission's files cannot be written as, such as a name that is too long, fails the submission. */
  async submit(context: TaskContext, name: string, folder: string, submission: Submission): Promise<Stop | undefined> {
    const container = this.container(name);
    if (container === submission.live?.container) return undefined;
    const { saved } = submission;
    if (saved) await restoreContainer(context, container, saved.state, saved.leaveOut);
    const changes = saved?.changes ?? submission.changes;
    try {
      if (changes.remove.length + changes.write.length > 0) await container.changeFiles(folder, changes);
      return undefined;
    } catch (error) {
      if (
        !/File name too long|ENAMETOOLONG|ENOTDIR|EISDIR|ELOOP|EEXIST|File exists|a directory/i.test(messageOf(error))
      )
        throw error;
      return { cause: 'patch', reason: `The patch's files cannot be written: ${cutMiddle(messageOf(error), 400)}` };
    }
  }

  /** They run in the order in which they were added. */
  onRemove(cleanUp: () => unknown): void {
    this.cleanUps.push(cleanUp);
  }

  /** Never fails: what a dead engine leaves behind is cleared as an orphan. A live container stays. */
  async remove(): Promise<void> {
    await (await this.removeGuests())?.container.remove().catch(() => {});
  }

  /** Removes all but the host, and gives that, unless another may still be on its network. */
  async removeGuests(): Promise<HostContainer | undefined> {
    const { host } = this;
    this.usable = false;
    this.host = undefined;
    let allWent = true;
    for (const cleanUp of this.cleanUps.splice(0)) await (async () => cleanUp())().catch(() => (allWent = false));
    if (allWent) return host;
    await host?.container.remove().catch(() => {});
    return undefined;
  }

  /** Asking also makes sure that each container is still there, so that its loss is not blamed on the submission. */
  async memoryStop(): Promise<Stop | undefined> {
    const names = Object.keys({ ...this.containers, ...this.services });
    const starved = await Promise.all(names.map((name) => this.container(name).ranOutOfMemory()));
    const name = names[starved.indexOf(true)];
    return name === undefined
      ? undefined
      : { cause: 'memory', reason: `The ${name} container ran out of memory. ${MORE_MEMORY}` };
  }

  private async runPhase(context: TaskContext, phase: Phase, submission: Submission): Promise<void> {
    if (phase.do === 'call') return phase.call(this, context);
    if (phase.do === 'start') return this.add(await context.sandbox.startGroup(phase.containers, context));
    // A run may have stopped before it started this container.
    if (this.results.stop && !this.containers[phase.in]) return;
    const container = this.container(phase.in);
    if (phase.do === 'submit') this.results.stop = await this.submit(context, phase.in, phase.folder, submission);
    if (phase.do === 'run') this.results.stop = await this.command(context, phase, phase.role);
    if (phase.do === 'write') await container.changeFiles(phase.folder, { write: phase.files, remove: phase.remove });
    if (phase.do === 'remove') await exec(container, ['rm', '-rf', ...phase.paths], { user: 'root', cwd: '/' });
    if (phase.do === 'copy') await copy(container, this.container(phase.to), phase.path, phase.leaveOut);
    if (phase.do !== 'collect') return;
    const names = phase.names ?? [...(await container.listFiles(phase.folder)).keys()].sort();
    for await (const file of container.readFiles(phase.folder, names))
      if (file.mode !== 'symlink') this.results.files.set(posix.join(phase.folder, file.path), file);
  }
}

async function copy(from: Container, to: Container, path: string, leaveOut: (name: string) => boolean): Promise<void> {
  const isFolder = (await exec(from, ['test', '-d', path], { cwd: '/' })).exitCode === 0;
  const folder = isFolder ? path : posix.dirname(path);
  const names = isFolder
    ? [...(await from.listFiles(path)).keys()].filter((name) => !leaveOut(name))
    : [posix.basename(path)];
  await to.changeFiles(folder, from.readFiles(folder, names));
}

export function howItEnded({ ended, exitCode }: CommandResult, seconds?: number): string {
  if (ended === 'too-much-output') return `printed more than ${OUTPUT_LIMIT_BYTES / 2 ** 20} MB`;
  return ended ? `did not end within ${seconds} s` : `exited with code ${exitCode}`;
}

/** The line of a command's output that most likely says what went wrong. */
function telling(output: string): string {
  const lines = stripVTControlCharacters(output)
    .split('\n')
    .map((line) => line.trim())
    .filter(Boolean);
  const line =
    lines.find((text) => /^[\w.]*Error\b.*:/.test(text)) ??
    lines.find((text) => /\berror\b/i.test(text)) ??
    lines.at(-1);
  return line ? `: ${line.slice(0, 200).replace(/\.$/, '')}.` : '.';
}
