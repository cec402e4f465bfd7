import type { LimitFunction } from 'p-limit';
import type { TaskContext } from '../environment/environment.ts';
import type { Task } from '../grading/task.ts';
import { loadTask } from '../formats/tasks.ts';
import { codeOf, messageOf } from '../model/errors.ts';
import type { AttemptSummary } from '../model/attempt.ts';
import { patchedFiles } from '../model/patch-changes.ts';
import type { TaskInfo } from '../model/task.ts';
import { FindingCode, VALIDATION_VERSION, type Finding, type Level, type Validation } from '../model/validation.ts';
import type { Store } from '../store/store.ts';
import { attemptFindings } from './attempt-findings.ts';
import { finding } from './finding.ts';
import { withoutSecrets } from './grader-secrets.ts';
import { issueOf, readingFindings } from './read-checks.ts';
import type { GraderFile } from './read-grader.ts';
import { keptHashOf } from './review-folder.ts';
import { runChecks } from './run-checks.ts';
import { partsOf, withDependencies } from './standing.ts';
import { Trials } from './trials.ts';
import { notIn, unconfirmed, unfairNames } from './unfair-names.ts';
import { isMachineFault, isOutOfReach } from './workers.ts';

export interface Thoroughness {
  level?: Level;
  /** Gradings of the snapshot, and as many of the solution. */
  repeats?: number;
  /** Grades again what is already known. */
  fresh?: boolean;
}

/** What the tasks of one queue share. */
interface Shared {
  store: Store;
  signal?: AbortSignal;
  openContext: () => Promise<TaskContext>;
  /** Those of the store, listed once. */
  attempts: () => Promise<AttemptSummary[]>;
  /** Whatever uses a container waits here, so that set-up cannot slow a grading into a time-out. */
  limit: LimitFunction;
  /** One task at a time pulls its image, and asks its questions. */
  preparing: LimitFunction;
}

export const DEFAULT_REPEATS = 5;
const RUN_CHECKS = ['grader-error', 'passes-unfixed', 'solution-fails', 'leak'];
const FULL_CHECKS = ['flaky', 'gameable', 'weak-grader', 'narrow-grader', 'timing-sensitive', 'not-covered'];

export const isGraded = ({ kind, unsupported }: TaskInfo): boolean => kind === 'fix' && !unsupported;

/** Throws only what says nothing of the task. */
export async function validate(shared: Shared, info: TaskInfo, thoroughness: Thoroughness): Promise<Validation> {
  const { level = 'full', repeats = DEFAULT_REPEATS, fresh } = thoroughness;
  const result: Validation = {
    formatVersion: VALIDATION_VERSION,
    id: info.id,
    path: info.path,
    taskHash: '',
    time: new Date().toISOString(),
    level,
    repeats,
    findings: [],
    unchecked: [],
    tests: [],
  };
  // No sandbox at all stops the queue, and is not this task's fault.
  const context = level !== 'read' && isGraded(info) ? await shared.openContext() : undefined;
  let grader: GraderFile[] = [];
  let parts: Awaited<ReturnType<typeof partsOf>> | undefined;
  try {
    const task = await loadTask(info);
    [result.taskHash, result.keptHash] = [(await task.hashes()).task, await keptHashOf(info)];
    result.findings.push(...(await readingFindings(task)));
    if (info.kind === 'choice') return result;
    grader = await task.hidden.grader();
    if (grader.length === 0)
      leaveOut(result, ['secret'], "The grader's text is not on this machine, so it was not read.");
    parts = await partsOf(task);
    let trials: Trials | undefined;
    try {
      trials = context && (await prepare(shared, context, task, fresh));
      if (trials) await runChecks(trials, result);
    } catch (error) {
      if (!isOutOfReach(codeOf(error))) throw error;
      trials = undefined;
      cannotRun(result, messageOf(error));
    }
    if (level === 'read') leaveOut(result, RUN_CHECKS, 'Level read runs nothing.', true);
    else if (info.unsupported) cannotRun(result, info.unsupported);
    if (level !== 'full') leaveOut(result, FULL_CHECKS, `Level ${level} leaves it out.`, true);
    if (!trials) {
      const solution = patchedFiles((await task.hidden.solutionText?.()) ?? '');
      const names = await notIn(task.filesAtHand?.() ?? [], unfairNames(grader, solution, issueOf(task)));
      result.findings.push(...names.flatMap(unconfirmed));
    }
    result.findings.push(...(await attemptFindings(shared.store, task, await shared.attempts())));
  } catch (error) {
    shared.signal?.throwIfAborted();
    if (isMachineFault(codeOf(error))) throw error;
    result.findings.push(finding('grader-error', `The task cannot be graded: ${messageOf(error)}`, {}, ''));
  }
  const findings = result.findings
    .map((each) => withReplay(parts ? withDependencies(each, parts) : { dependsOn: [], ...each }, result))
    .toSorted(worstFirst);
  return withoutSecrets({ ...result, findings }, grader);
}

function leaveOut(result: Validation, checks: string[], reason: string, byLevel?: true): void {
  result.unchecked.push(...checks.map((check) => ({ check, reason, byLevel })));
}

function cannotRun(result: Validation, reason: string): void {
  leaveOut(result, [...RUN_CHECKS, ...(result.level === 'full' ? FULL_CHECKS : [])], reason);
}

function prepare({ preparing, limit }: Shared, context: TaskContext, task: Task, fresh?: boolean): Promise<Trials> {
  return preparing(() => limit(() => Trials.prepare(context, task, limit, fresh)));
}

/** A leak shows in what the attempter gets, and a line of the grader in the run that gets furthest. */
function withReplay(each: Finding, { unfixed, fixed }: Validation): Finding {
  return { ...each, attempt: each.attempt ?? (each.code === 'leak' ? unfixed : (fixed ?? unfixed)) };
}

function worstFirst(a: Finding, b: Finding): number {
  const rank = FindingCode.options;
  return Number(a.warning ?? 0) - Number(b.warning ?? 0) || rank.indexOf(a.code) - rank.indexOf(b.code);
}
