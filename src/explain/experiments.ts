import type { TaskContext } from '../environment/environment.ts';
import { gradeCheckpoint, type StoredSubmission } from '../grading/grade.ts';
import { savedAt } from '../grading/saved-container.ts';
import { judgesWholeContainer, type Task } from '../grading/task.ts';
import type { Experiment } from '../model/explanation.ts';
import { Grading } from '../model/grading.ts';
import { workKey } from '../model/outline.ts';
import type { Checkpoint } from '../model/text.ts';
import { plural } from '../model/wording.ts';
import { filesAt } from '../replay/access.ts';
import { anySignal } from '../model/work.ts';
import type { Journal } from '../store/journal.ts';

/** Each is kept as it comes, so an explanation that was cancelled goes on from there. */
const EXPERIMENT_TOPIC = 'experiment';
const ERRORS_IN_A_ROW = 3;
const KEPT_TESTS = 5;
/** Half of a change can loop for ever. It is given up after this many times as long as a pass took, and not at the task's own limit. */
const PATIENCE = 10;
const LEAST_PATIENCE_SECONDS = 120;

/** The experiments ended before they had decided. Its message says why. */
export class Undecided extends Error {}

export interface ExperimentRules {
  maxGradings: number;
  /** Ignores the gradings that an earlier explanation kept. */
  fresh?: boolean;
  leastPatienceSeconds?: number;
  onGraded(): void;
}

/** Grades variations of one attempt's files. */
export class Experiments {
  readonly log: Experiment[] = [];
  private readonly known = new Map<string, Grading>();
  private graded = 0;

  constructor(
    private readonly context: TaskContext,
    private readonly task: Task,
    private readonly journal: Journal,
    private readonly rules: ExperimentRules,
  ) {}

  async submission(checkpoint: Checkpoint): Promise<StoredSubmission> {
    const { context, task, journal } = this;
    const last = journal.outlines.length - 1;
    const saved = judgesWholeContainer(task) ? await savedAt(context.store.blobs, journal, last) : undefined;
    return { snapshot: filesAt(journal).snapshot, checkpoint, saved };
  }

  async grade(checkpoint: Checkpoint, what: string, repeat = 0): Promise<Grading> {
    this.context.signal?.throwIfAborted();
    const key = `${workKey({ checkpoint, saved: this.journal.outlines.at(-1)?.saved })} ${repeat}`;
    const known = this.known.get(key);
    if (known) return known;
    const grading = (await this.kept(key)) ?? (await this.run(key, checkpoint, what));
    this.known.set(key, grading);
    this.log.push({ what, verdict: grading.verdict, reason: grading.reason });
    this.rules.onGraded();
    const errors = this.log.slice(-ERRORS_IN_A_ROW).filter(({ verdict }) => verdict === 'error').length;
    if (errors === ERRORS_IN_A_ROW)
      throw new Undecided(`${errors} gradings in a row gave no result. ${grading.reason}`);
    return grading;
  }

  private async kept(key: string): Promise<Grading | undefined> {
    const kept = Grading.safeParse(this.journal.annotations(EXPERIMENT_TOPIC).get(key)).data;
    return !this.rules.fresh && kept?.graderHash === (await this.task.hashes()).grader ? kept : undefined;
  }

  /** Undefined until a pass has shown how long a grading takes. */
  private patienceSeconds(): number | undefined {
    const { leastPatienceSeconds = LEAST_PATIENCE_SECONDS } = this.rules;
    const passes = [...this.known.values()].filter(({ verdict }) => verdict === 'pass');
    const longestMs = Math.max(0, ...passes.map(({ durationMs = 0 }) => durationMs));
    return longestMs > 0 ? Math.ceil(Math.max(leastPatienceSeconds, (PATIENCE * longestMs) / 1000)) : undefined;
  }

  private async run(key: string, checkpoint: Checkpoint, what: string): Promise<Grading> {
    const { context, task, journal, rules } = this;
    if (this.graded++ >= rules.maxGradings)
      throw new Undecided(
        `It stopped at its limit of ${plural(rules.maxGradings, 'grading')}. Explain again to go on.`,
      );
    context.progress?.(`Grading ${this.log.length + 1}: ${what}`);
    const options = { evidence: 'none', keepWarm: true } as const;
    const seconds = this.patienceSeconds();
    const overdue = seconds ? AbortSignal.timeout(seconds * 1000) : undefined;
    const quiet = { ...context, progress: undefined, signal: anySignal(context.signal, overdue) };
    try {
      const grading = await gradeCheckpoint(quiet, task, await this.submission(checkpoint), options);
      if (grading.verdict !== 'error') await journal.annotate(EXPERIMENT_TOPIC, key, shortened(grading));
      return grading;
    } catch (error) {
      if (!overdue?.aborted || context.signal?.aborted) throw error;
      return {
        verdict: 'fail',
        cause: 'time',
        reason: `It was given up after ${seconds} s, far longer than a pass takes.`,
        tests: [],
      };
    }
  }
}

/** A grader may have thousands of tests. A few of each outcome tell the search as much. */
function shortened({ verdict, reason, cause, graderHash, durationMs, tests }: Grading): Grading {
  const counts = new Map<string, number>();
  const kept = tests.filter(({ group, status }) => {
    const count = (counts.get(`${group} ${status}`) ?? 0) + 1;
    counts.set(`${group} ${status}`, count);
    return count <= KEPT_TESTS;
  });
  return {
    verdict,
    reason,
    cause,
    graderHash,
    durationMs,
    tests: kept.map(({ name, status, group }) => ({ name, status, group })),
  };
}
