import type { LimitFunction } from 'p-limit';
import type { Sought } from '../../runtime/grader/messages.ts';
import { gradeSolution, type GradingRules } from '../grading/grade.ts';
import { gradePatch, type ReadySubmission } from '../attempt/grade-patch.ts';
import { snapshotOf } from '../grading/snapshot.ts';
import type { TaskContext } from '../environment/environment.ts';
import type { Task } from '../grading/task.ts';
import { reachedTests, withEvidence } from '../grading/verdict.ts';
import { watchGrader } from '../grading/watch.ts';
import { hashOf, sha256 } from '../host/hash.ts';
import { machineFault } from '../model/errors.ts';
import type { Grading } from '../model/grading.ts';
import type { Checkpoint } from '../model/text.ts';
import type { CoveredFile } from '../model/validation.ts';
import { coveredLines } from './coverage.ts';
import { isMachineFault } from './workers.ts';

export interface Trial {
  attempt: string;
  grading: Grading;
}

/** What the solution's watched run showed. */
export interface Observations {
  coverage: CoveredFile[];
  sought: Sought[];
}

export interface TrialRules extends GradingRules {
  /** Tells it from other gradings of the same files. */
  repeat?: number | string;
  /** Stands in place of an ordinary grading. */
  run?: (context: TaskContext) => Promise<Grading>;
}

const OBSERVATIONS_TOPIC = 'observations';

/**
 * Grades deliveries of one task, each as an attempt whose id is the hash of all that its verdict depends on. So a
 * validation that was stopped goes on where it was, and one of an unchanged task grades nothing.
 */
export class Trials {
  private waiting = 0;

  private constructor(
    readonly context: TaskContext,
    readonly task: Task,
    readonly snapshot: Checkpoint,
    readonly solution: Uint8Array | undefined,
    /** The snapshot with the solution, where that is a patch and applies. */
    readonly solved: Checkpoint | undefined,
    /** `basis` is what all the gradings depend on. */
    private readonly options: { basis: unknown; limit: LimitFunction; fresh?: boolean },
  ) {}

  static async prepare(context: TaskContext, task: Task, limit: LimitFunction, fresh?: boolean): Promise<Trials> {
    const { path, id } = task.info;
    context.signal?.throwIfAborted();
    context.progress?.(`${id}: preparing`);
    const { container } = await task.environment(context);
    const [snapshot, solution] = [await snapshotOf(context, task), await task.solution(context)];
    const { grader } = await task.hashes();
    const basis = [path, id, grader, snapshot, container.image.id, context.sandbox.kind, sha256(solution ?? '')];
    const solved = solution && (await context.store.checkpoints.apply(snapshot, solution)).checkpoint;
    return new Trials(context, task, snapshot, solution, solved, { basis, limit, fresh });
  }

  /** `name` says in lists what was graded. */
  async grade(name: string, delivery: ReadySubmission, rules: TrialRules = {}): Promise<Trial> {
    const [{ repeat = 0, run, ...how }, { basis, fresh }] = [rules, this.options];
    const what = delivery.solution ? 'solution' : sha256(delivery.patch ?? '');
    // The last part keeps the ids of stored gradings, so that no task is graded anew.
    const id = `validate-${hashOf([basis, what, repeat, 'full']).slice(0, 20)}`;
    const known = fresh ? undefined : await this.stored(id);
    if (known) return { attempt: id, grading: known };
    this.waiting++;
    const which = typeof repeat === 'number' && repeat > 0 ? `, repeat ${repeat + 1}` : '';
    return this.inTurn(`grading ${name}${which}`, async (context) => {
      // Warm containers are wasted unless another grading is waiting.
      const keepWarm = --this.waiting > 0;
      const header = { id, purpose: 'validate', attempter: { type: 'patch' as const, harness: name } };
      const options = { ...how, keepWarm, header, known: await run?.(context) };
      const { grading } = await gradePatch(context, this.task, delivery, options);
      if (isMachineFault(grading.fault)) throw machineFault(grading.fault, grading.reason);
      return { attempt: id, grading };
    });
  }

  /** Grades the solution. The run that takes its browser states also takes its coverage, and what the tests look for. */
  async observeSolution(repeat: number | string): Promise<Trial & { observed?: Observations }> {
    const { task, snapshot, solved } = this;
    const grade = (rules: TrialRules): Promise<Trial> => this.grade('the solution', { solution: true }, rules);
    if (!solved || task.grader?.type !== 'tests' || !task.grader.coveragePlan) return grade({ repeat });
    let observed: Observations | undefined;
    const run = async (context: TaskContext): Promise<Grading> => {
      const grading = (await gradeSolution(context, task, { evidence: 'none' })) as Grading;
      if (grading.tests.length === 0 || !reachedTests(grading)) return grading;
      const watched = await watchGrader(context, task, { snapshot, checkpoint: solved }, { coverage: true });
      // A run that ended early has left out some of what the tests execute.
      if (watched?.ended === 'pass') {
        const patch = await context.store.checkpoints.patch(snapshot, solved);
        observed = { coverage: coveredLines(patch.toString(), watched.coverage), sought: watched.sought ?? [] };
      }
      return watched ? withEvidence(grading, watched.grading) : grading;
    };
    const trial = await grade({ repeat: `observed ${repeat}`, run });
    const journal = await this.context.store.attempts.open(trial.attempt);
    if (observed) await journal.annotate(OBSERVATIONS_TOPIC, 'solution', observed);
    observed ??= journal.annotations(OBSERVATIONS_TOPIC).get('solution') as Observations | undefined;
    return { ...trial, observed };
  }

  /** Waits for a worker. Several run at once, so each says one line and no more. */
  inTurn<T>(doing: string, work: (context: TaskContext) => Promise<T>): Promise<T> {
    return this.options.limit(() => {
      this.context.signal?.throwIfAborted();
      this.context.progress?.(`${this.task.info.id}: ${doing}`);
      return work({ ...this.context, progress: undefined });
    });
  }

  private async stored(id: string): Promise<Grading | undefined> {
    const { attempts } = this.context.store;
    if (!attempts.has(id)) return undefined;
    const journal = await attempts.open(id);
    const graded = journal.outlines.find(({ verdict }) => verdict);
    return graded && graded.verdict !== 'error' ? (await journal.step(graded.index)).grading : undefined;
  }
}
