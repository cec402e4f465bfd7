import { readOnce, type Environment, type Snapshot, type TaskContext } from '../environment/environment.ts';
import type { CaseResult } from '../model/cases.ts';
import type { TaskNeeds } from '../model/check.ts';
import type { FileChanges, FileEntry } from '../model/files.ts';
import type { Proposal, TaskInfo } from '../model/task.ts';
import type { OpenBrowser } from './browser/browser-plan.ts';
import type { CasesSpec } from './cases/spec.ts';
import type { ActionListener, AppAddress, Judgement, Plan, UserToolResult } from './plan.ts';
import type { Submission } from './submission.ts';

export type Task = FixTask | ChoiceTask;

/** Describes a run of a submission. It may build images, and starts no container of the run. */
export type Planner<Outcome> = (context: TaskContext, submission: Submission) => Promise<Plan<Outcome>>;

export interface TaskHashes {
  task: string;
  grader: string;
  /** Given where `grader` does not cover the snapshot already, as it covers an image's name. */
  snapshot?: string;
}

export interface TaskBase {
  info: TaskInfo;
  /** `mediaFolder` is where the issue's relative links point. It holds hidden material too: serve only what the issue links. */
  issue: { markdown: string; mediaFolder?: string };
  hidden: HiddenMaterial;
  /** The rules of isolation that this format cannot keep, a sentence each. */
  isolationGaps: string[];
  /** `task` covers all of it. `grader` covers what a verdict depends on, beside the submission and the snapshot. */
  hashes(): Promise<TaskHashes>;
  /** The unfixed code's files, where they can be read with nothing fetched or run. */
  filesAtHand?(): AsyncIterable<FileEntry>;
  /** For doctor. Reads files, and runs nothing. */
  needs?(): Promise<TaskNeeds>;
  snapshot(context: TaskContext): Promise<Snapshot>;
  environment(context: TaskContext): Promise<Environment>;
  /** The reference fix, as a patch against the snapshot. */
  solution(context: TaskContext): Promise<Uint8Array | undefined>;
  /** The app, for a person to try. */
  app?: Planner<AppAddress>;
}

export interface FixTask extends TaskBase {
  kind: 'fix';
  grader: Grader | TaskCases;
  /** A task with no browser has none. */
  userTool?: (context: TaskContext, submission: Submission, onAction?: ActionListener) => Promise<Plan<UserToolResult>>;
  /** The app with a browser beside it, for an agent to use. */
  browser?: Planner<OpenBrowser>;
  /** For a reference solution that is a script, which may do more than a patch can. */
  solutionScript?(context: TaskContext): Promise<SolutionScript>;
  /** The harness's own way with a patch that git refuses. Its outcome is undefined if that refuses it too. */
  applyPatch?(context: TaskContext, patch: Buffer): Promise<Plan<FileChanges | undefined>>;
  proposals?: undefined;
}

export interface ChoiceTask extends TaskBase {
  kind: 'choice';
  proposals: Proposal[];
  /** For a benchmark whose agents write their choice in a file. */
  choiceIn?(changes: FileChanges): string | undefined;
  grader?: undefined;
  userTool?: undefined;
  browser?: undefined;
  solutionScript?: undefined;
}

export interface Grader {
  type: 'tests';
  /** The graded run. Nothing watches it. */
  plan: Planner<Judgement>;
  /** Starts what `plan` is likely to need, for a process that grades once. It does not wait for that. */
  startAhead?(context: TaskContext): Promise<void>;
  /** The same tests once more, with a state and a picture for each action. */
  watchedPlan?: Planner<Judgement>;
  /** The watched run, with V8's coverage too. */
  coveragePlan?: Planner<Judgement>;
  /** The graded run, with the pages and their requests slowed. */
  slowedPlan?: Planner<Judgement>;
  /** Set where the tests run among the submission's own files and programs, which can then play tricks on them. */
  besideSubmission?: boolean;
  /** Set where work anywhere in the container counts, and not only that in the working copy. */
  wholeContainer?: boolean;
}

export function judgesWholeContainer({ grader }: Task): boolean {
  return grader?.type === 'tests' && grader.wholeContainer === true;
}

export interface SolutionScript {
  folder: string;
  files: FileEntry[];
  command: string;
  cwd: string;
  env: Record<string, string>;
  seconds: number;
}

/** A grading runs the held-out cases, and nothing else does. */
export interface TaskCases {
  type: 'cases';
  /** How often one attempt may run the visible cases. */
  visibleRuns: number;
  all: Pick<CaseResult, 'id' | 'set'>[];
  /** The models that scoring it calls. */
  models?: { judge: boolean; delivery: boolean };
  spec(context: TaskContext): Promise<CasesSpec>;
}

export function taskCasesOf({ grader }: Task): TaskCases | undefined {
  return grader?.type === 'cases' ? grader : undefined;
}

export interface HiddenMaterial {
  /** The grader's text, for validation, review and "look at the grader". `path` is set where it is a file on the host. */
  grader(): Promise<{ name: string; path?: string; text: string }[]>;
  /** The solution, where it can be had with no container. */
  solutionText?(): Promise<string | undefined>;
  /** Set where the grader's files were taken from the repository, so that the snapshot may hold their earlier versions. */
  fromRepository?: boolean;
  /** What the unfixed app showed when the task was mined. */
  unfixedState?(): Promise<string | undefined>;
  /** Patch files that must pass, and that must not. */
  knownGood?: string[];
  knownBad?: string[];
  /** The proposal that the real manager chose. */
  answer?: string;
}

/** Each takes a walk of the snapshot, so one operation has one. */
export function hashesOf(context: TaskContext, task: Task): Promise<TaskHashes> {
  return readOnce(context, task, 'hashes', () => task.hashes());
}
