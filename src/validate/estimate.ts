import { loadTask } from '../formats/tasks.ts';
import { proofTime } from '../grading/proof-time.ts';
import type { TaskInfo } from '../model/task.ts';
import type { Validation } from '../model/validation.ts';
import { plural } from '../model/wording.ts';
import type { Store } from '../store/store.ts';
import { hashOfTask, isCurrent, readValidation } from './results.ts';
import { DEFAULT_REPEATS, isGraded, type Thoroughness } from './validate.ts';
import { validationWorkers } from './workers.ts';
import { WRONG_FIX_LIMITS } from './wrong-fixes.ts';

export interface Estimate {
  gradings: number;
  ms: number;
  /** With the image of each task that this store has not graded. */
  diskBytes: number;
  /** The same in words, as a sentence's end. */
  cost: string;
  text: string;
}

/** One grading and one task's image, where this store has not seen the task graded. */
const USUAL: Record<string, { ms: number; imageBytes: number }> = {
  'swe-lancer': { ms: 450_000, imageBytes: 14e9 },
  'swe-bench': { ms: 120_000, imageBytes: 2e9 },
  harbor: { ms: 90_000, imageBytes: 1e9 },
};
const OURS = { ms: 8000, imageBytes: 2e7 };
/** Wrong fixes, renamings, the slowed run and tricks. */
const USUAL_EXPERIMENTS = 6;
/** The same, but for wrong fixes. */
const OTHER_EXPERIMENTS = 2;
/** With more tasks than this, their solutions are not read. */
const MOST_READ = 100;
const EVIDENCE_BYTES = 2e6;

/** A real app's build takes far longer than the examples', so the time is that of the task's proof where this store saw it. */
export async function usualCost(store: Store, { format, id }: TaskInfo): Promise<{ ms: number; imageBytes: number }> {
  const usual = USUAL[format] ?? OURS;
  return { ...usual, ms: (await proofTime(store, id).read()) ?? usual.ms };
}

export async function estimate(
  store: Store,
  tasks: TaskInfo[],
  options: Thoroughness & { workers?: number },
): Promise<Estimate> {
  const { level = 'full', workers = validationWorkers() } = options;
  const graded = level === 'read' ? [] : tasks.filter(isGraded);
  let [gradings, workMs, longestMs, diskBytes] = [0, 0, 0, 0];
  for (const task of graded) {
    const [usual, last] = [await usualCost(store, task), await readValidation(store, task)];
    const experiments = level === 'full' && graded.length <= MOST_READ ? await experimentsFor(task) : USUAL_EXPERIMENTS;
    const known = last && !options.fresh && (await isStillKnown(task, last)) ? gradingsAt(last, experiments) : 0;
    const due = gradingsAt(options, experiments) - known;
    if (due <= 0) continue;
    const lastMs = await durationOf(store, last?.unfixed);
    gradings += due;
    workMs += due * (lastMs ?? usual.ms);
    longestMs = Math.max(longestMs, lastMs ?? usual.ms);
    diskBytes += due * EVIDENCE_BYTES + (lastMs === undefined ? usual.imageBytes : 0);
  }
  const ms = Math.round(Math.max(longestMs, workMs / workers));
  const idle = graded.length > 0 ? 'every grading is already known' : 'nothing is run';
  const cost = gradings
    ? `about ${plural(gradings, 'grading')}, ${roughTime(ms)} and up to ${roughSize(diskBytes)} of disk`
    : idle;
  return { gradings, ms, diskBytes, cost, text: `${plural(tasks.length, 'task')} at level ${level}: ${cost}.` };
}

function gradingsAt({ level = 'full', repeats = DEFAULT_REPEATS }: Thoroughness, experiments: number): number {
  return { read: 0, quick: 2, full: 2 * repeats + experiments }[level];
}

/** Each hunk of the solution is left out once, and about one in three of its lines has a mutant. */
async function experimentsFor(info: TaskInfo): Promise<number> {
  const solution = await loadTask(info)
    .then(({ hidden }) => hidden.solutionText?.())
    .catch(() => undefined);
  if (!solution) return USUAL_EXPERIMENTS;
  const count = (pattern: RegExp): number => solution.match(pattern)?.length ?? 0;
  const [hunks, mutants] = [count(/^@@ /gm), Math.ceil(count(/^\+(?!\+\+ )/gm) / 3)];
  return OTHER_EXPERIMENTS + Math.min(hunks, WRONG_FIX_LIMITS.hunks) + Math.min(mutants, WRONG_FIX_LIMITS.mutants);
}

async function isStillKnown(task: TaskInfo, last: Validation): Promise<boolean> {
  if (!last.unfixed || last.findings.some(({ code }) => code === 'grader-error')) return false;
  return isCurrent(last, await hashOfTask(task).catch(() => ''));
}

async function durationOf({ attempts }: Store, id: string | undefined): Promise<number | undefined> {
  if (!id || !attempts.has(id)) return undefined;
  const journal = await attempts.open(id);
  return (await journal.step(journal.outlines.length - 1)).grading?.durationMs;
}

export function roughTime(ms: number): string {
  if (ms < 90_000) return `${twoDigits(ms / 1000)} s`;
  return ms < 5_400_000 ? `${Math.round(ms / 60_000)} min` : `${twoDigits(ms / 3_600_000)} h`;
}

function roughSize(bytes: number): string {
  return bytes < 1e9 ? `${twoDigits(bytes / 1e6)} MB` : `${twoDigits(bytes / 1e9)} GB`;
}

/** More would claim to know. */
function twoDigits(amount: number): string {
  return amount.toLocaleString('en-US', { maximumSignificantDigits: 2 });
}
