// How a format describes a run of its grader, its user tool or its app. execute.ts runs it.
import type { Sought } from '../../runtime/grader/messages.ts';
import type { TaskContext } from '../environment/environment.ts';
import type { BrowserAction, BrowserRun } from '../model/browser.ts';
import type { FileEntry } from '../model/files.ts';
import type { Grading } from '../model/grading.ts';
import type { ExecResult } from '../sandbox/exec.ts';
import type { Container, ContainerSpec } from '../sandbox/sandbox.ts';
import type { Coverage } from './coverage/lines.ts';
import type { Execution } from './execute.ts';
import type { Submission } from './submission.ts';

export interface Plan<Outcome> {
  submission: Submission;
  /** Started together, on one network. */
  containers: Record<string, ContainerSpec>;
  /** The one of them for which the submission's live container stands in, if it has one. */
  target?: string;
  /** Its tests wait on a browser for a few seconds at most, so a crowded machine may fail them. */
  hasBrowser?: boolean;
  ahead?: Ahead;
  phases: Phase[];
  /** Reads what the phases left. It starts nothing. */
  judge(results: Results): Outcome | Promise<Outcome>;
}

/** What may be done before a plan is needed. Plans with the same key can use each other's. */
export interface Ahead {
  key: string;
  /** Called as soon as the containers run, while their services still start. */
  first?: (execution: Execution) => void;
  phases?: Phase[];
  host?: Host;
  /** The submission's build, which may begin in waiting containers. They then serve only a plan whose build has this key. */
  build?: { key: string; run(execution: Execution, context: TaskContext): Promise<unknown> };
}

/** One of a plan's containers that runs none of the submission's code, and so may serve one run after another. */
export interface Host {
  name: string;
  /** Called once the others have gone. It says whether the container is as new. */
  clear(container: Container): Promise<boolean>;
}

/** `in` names a container, or a service of one. Once a phase has stopped the run, only `collect` and `remove` phases follow. */
export type Phase =
  /** Puts the submission in a container that is fresh. */
  | { do: 'submit'; in: string; folder: string }
  | { do: 'write'; in: string; folder: string; files: FileEntry[]; remove?: string[] }
  | ({ do: 'run' } & Command & { role: CommandRole })
  /** Reads files into `results.files`, by their whole paths, but for symlinks. With no `names`, it reads all below the folder. */
  | { do: 'collect'; in: string; folder: string; names?: string[] }
  /** Takes hidden material out of a container that may live on. */
  | { do: 'remove'; in: string; paths: string[] }
  /** Starts more containers, on a network of their own. */
  | { do: 'start'; containers: Record<string, ContainerSpec> }
  /** Copies a file or a folder to the same path in another container. */
  | { do: 'copy'; in: string; to: string; path: string; leaveOut: (name: string) => boolean }
  /** For the parts of this layer that talk to a program while it runs. Formats do not use it. */
  | { do: 'call'; call: (execution: Execution, context: TaskContext) => Promise<void> };

export interface Command {
  in: string;
  /** Its key in `results.commands`, and the subject of a sentence about it, such as "The build". */
  name: string;
  command: string | string[];
  cwd?: string;
  env?: Record<string, string>;
  user?: string;
  seconds?: number;
  /** Past this, only the start and the end of its output are kept. */
  keepBytes?: number;
  /** The progress to show as it starts, or a way to read that from its output. */
  doing?: string | ((output: string) => string | undefined);
}

/**
 * What it means when a command does not succeed.
 * - `set-up`: the task or the machine is at fault.
 * - `build`, `start`: the submission did not get as far as the tests.
 * - `tests`: only a limit stops the run, and the exit code is for the format to judge.
 * - `optional`: a warning.
 */
export type CommandRole = 'set-up' | 'build' | 'start' | 'tests' | 'optional';

export interface CommandResult extends Pick<ExecResult, 'exitCode' | 'ended'> {
  /** So far, if the command still runs. */
  readonly output: string;
}

/** Why the tests did not start, or did not end. */
export interface Stop {
  cause: NonNullable<Grading['cause']>;
  reason: string;
  timedOut?: boolean;
}

export interface Results {
  commands: Map<string, CommandResult>;
  files: Map<string, FileEntry>;
  /** What each service printed. */
  serviceLogs: Map<string, string>;
  warnings: string[];
  stop?: Stop;
  /** Set where the kernel ended a process for want of memory. The tests may have passed all the same. */
  outOfMemory?: Stop;
}

/** What a format makes of a grader's results. verdict.ts adds what the limits and the lost work mean. */
export interface Judgement {
  grading: Grading;
  log: string;
  /** From a run that was watched. */
  runs?: BrowserRun[];
  coverage?: Coverage;
  /** Taken with the coverage. */
  sought?: Sought[];
}

export interface UserToolResult {
  /** Built from what may be shown, and nothing else. */
  runs: BrowserRun[];
  /** Why the user could not try the app, such as the output of a failed build. */
  obstacle?: string;
}

/** Hears each action as soon as its state is known. `run` counts from 0. */
export type ActionListener = (action: BrowserAction, run: number) => void;

/** Where a running app answers. `path` is the page to open first. */
export interface AppAddress {
  in: string;
  port: number;
  path: string;
  scheme?: 'http' | 'https';
}

export function collectedText({ files }: Pick<Results, 'files'>, path: string): string | undefined {
  const file = files.get(path);
  return file && Buffer.from(file.content).toString();
}
