// From a failure to its cause, by experiment. Nothing here knows of a store or a container.
import type { Cause } from '../model/explanation.ts';
import type { Grading } from '../model/grading.ts';
import { areNear, editsBetween, isLikelyToMatter, withEdits, type Edit, type Files } from './edits.ts';
import { renamings, unfairNames, type Texts, type UnfairName } from './names.ts';
import { shrink } from './shrink.ts';
import { parses } from './syntax.ts';

export interface Failure {
  base: Files;
  own: Files;
  /** The solution, or a passing attempt. */
  reference?: Files;
  /** The attempt's earlier files, the likeliest to pass first. */
  earlier: { step: number; files: Files }[];
  scratch: ReadonlySet<string>;
  /** A failed grading of `own`. */
  grading: Grading;
  /** An imported result says that it failed too. */
  failedElsewhere?: boolean;
  /** It did work outside its files, in a container that every grading restores. */
  workedElsewhere?: boolean;
  texts: Texts;
}

export interface Lab {
  /** Equal files are graded once for each `repeat`. `what` is a sentence, or the edits that were made to the attempt's files. */
  grade(files: Files, what: string | Edit[], repeat?: number): Promise<Grading>;
  /** The attempt's files, with those of these edits as they were before the step that wrote them. */
  beforeWriting(edits: Edit[]): Promise<Files>;
  /** Hears of each smaller repair. */
  found(files: Files, edits: Edit[]): Promise<void>;
}

export interface Finding {
  cause: Cause;
  /** Files that pass, and the edits that lead to them. */
  repair?: { files: Files; edits: Edit[] };
  /** The attempt's own changes that are at fault. */
  culprits: Edit[];
  /** Its other changes. */
  others: Edit[];
  /** For `unfair-test`. */
  name?: string;
  /** What the repair brings in that the grader uses and the issue never gives, where that is not all it lacks. */
  unstated?: string[];
  referenceFails?: boolean;
}

const MOST_RENAMINGS = 3;
const MOST_SINGLE_HUNKS = 8;
const REPEATS_IN_DOUBT = 5;

const passes = ({ verdict }: Grading): boolean => verdict === 'pass';
const isOwn = ({ kind }: Edit): boolean => kind !== 'put-in';

/** Where no test passes, not even those that passed before, the code under test did not load. */
function runs({ cause, verdict, tests }: Grading): boolean {
  const kept = tests.filter(({ group }) => group === 'pass-to-pass');
  const loads = kept.length < 3 || tests.some(({ status }) => status === 'passed');
  return verdict !== 'error' && cause !== 'build' && cause !== 'start' && loads;
}

export function findCause(failure: Failure, lab: Lab): Promise<Finding> {
  return new Search(failure, lab).run();
}

/** Grades the attempt's own files again, up to the repeat with this number. */
export async function passesAgain({ own }: Failure, lab: Lab, repeats = REPEATS_IN_DOUBT): Promise<boolean> {
  for (let repeat = 1; repeat <= repeats; repeat++) {
    const { verdict } = await lab.grade(own, 'The same files again', repeat);
    if (verdict === 'pass' || verdict === 'flaky') return true;
  }
  return false;
}

export const FLAKY: Finding = { cause: 'flaky', culprits: [], others: [] };

class Search {
  /** The edits that would take the attempt's work out, and those of them that are likely to matter. */
  private readonly written: Edit[];
  private readonly likely: Edit[];

  constructor(
    private readonly failure: Failure,
    private readonly lab: Lab,
  ) {
    this.written = editsBetween(failure.base, failure.own, failure.base);
    this.likely = this.written.filter(this.isLikely);
  }

  async run(): Promise<Finding> {
    const { failure, lab } = this;
    const { grading, scratch, reference, failedElsewhere, workedElsewhere } = failure;
    if (grading.verdict === 'flaky') return FLAKY;
    const onlyScratch = this.written.every(({ path }) => scratch.has(path) && runs(grading));
    if (onlyScratch && !workedElsewhere) return this.finding('no-change', []);

    const known = failedElsewhere ? 1 : 0;
    if (await passesAgain(failure, lab, 1 - known)) return FLAKY;
    const repair = reference ? await this.repairTowards(reference, failure.base) : await this.repairFromOwnWork();
    const referenceFails = reference !== undefined && !repair;
    // A flaky test makes any edit look like a repair, so both ends are graded once more.
    const holds = repair && passes(await lab.grade(repair.files, 'The repair again', 1));
    const inDoubt = referenceFails || (repair && !holds);
    if (await passesAgain(failure, lab, inDoubt ? REPEATS_IN_DOUBT : 2 - known)) return FLAKY;

    const names = holds ? await unfairNames(repair.edits, failure.own, failure.texts) : [];
    const renamed = holds ? await this.rename(names, repair.edits) : undefined;
    if (renamed) return renamed;
    const breaking = runs(grading)
      ? await this.whatBreaksSyntax(holds ? repair : undefined)
      : await this.whatBreaksIt(repair?.edits);
    if (breaking) return this.finding('does-not-run', breaking, holds ? repair : undefined);
    if (!holds) return { ...this.finding('unknown', []), referenceFails };
    return { ...(await this.classify(repair)), unstated: names.map(({ name }) => name) };
  }

  private readonly isLikely = (edit: Edit): boolean => !this.failure.scratch.has(edit.path) && isLikelyToMatter(edit);

  private finding(cause: Cause, culprits: Edit[], repair?: Finding['repair']): Finding {
    const others = this.likely.filter((edit) => !culprits.some((culprit) => overlap(edit, culprit)));
    return { cause, culprits, others, repair };
  }

  private grade(edits: Edit[]): Promise<Grading> {
    return this.lab.grade(withEdits(this.failure.own, edits), edits);
  }

  private readonly repairs = async (edits: Edit[]): Promise<boolean> => {
    if (!passes(await this.grade(edits))) return false;
    await this.lab.found(withEdits(this.failure.own, edits), edits);
    return true;
  };

  /** What seems not to matter is left as it is, unless nothing passes that way. */
  private async smallest(edits: Edit[], works: (edits: Edit[]) => Promise<boolean>): Promise<Edit[] | undefined> {
    const likely = edits.filter(this.isLikely);
    for (const start of [likely.filter(({ kind }) => kind !== 'take-out'), likely, edits])
      if (start.length > 0 && (await works(start))) return shrink(start, works);
    return undefined;
  }

  private async repairTowards(reference: Files, base: Files): Promise<Finding['repair']> {
    const { own } = this.failure;
    const edits = await this.smallest(editsBetween(base, own, reference), this.repairs);
    return edits && { edits, files: withEdits(own, edits) };
  }

  private async repairFromOwnWork(): Promise<Finding['repair']> {
    for (const { step, files } of this.failure.earlier)
      if (passes(await this.lab.grade(files, `Its files after step ${step}`))) return this.repairTowards(files, files);
    for (const edit of this.likely.slice(0, MOST_SINGLE_HUNKS))
      if (await this.repairs([edit])) return { edits: [edit], files: withEdits(this.failure.own, [edit]) };
    return undefined;
  }

  private async whatBreaksIt(repair: Edit[] = []): Promise<Edit[] | undefined> {
    if (this.failure.grading.cause && repair.length === 1 && repair.every(isOwn)) return repair;
    return this.smallest(this.written, async (edits) => runs(await this.grade(edits)));
  }

  /** Only a script that the repair mends counts, so the grader is known to need it. */
  private async whatBreaksSyntax(repair: Finding['repair']): Promise<Edit[] | undefined> {
    const { base, own } = this.failure;
    if (!repair) return undefined;
    const broken = [...new Set(repair.edits.map(({ path }) => path))].find(
      (path) => parses(own, path) === false && parses(repair.files, path) && parses(base, path) !== false,
    );
    if (!broken) return undefined;
    const written = this.written.filter(({ path }) => path === broken);
    return shrink(written, async (edits) => parses(withEdits(own, edits), broken) !== false);
  }

  private async rename(names: UnfairName[], repair: Edit[]): Promise<Finding | undefined> {
    const { own, texts } = this.failure;
    for (const { name, files } of (await renamings(names, own, repair, this.likely, texts)).slice(0, MOST_RENAMINGS)) {
      if (!passes(await this.lab.grade(files, `Only "${name}" put in`))) continue;
      const edits = editsBetween(own, own, files).map((edit): Edit => ({ ...edit, kind: 'replace' }));
      return { ...this.finding('unfair-test', [], { files, edits }), name };
    }
    return undefined;
  }

  private async classify(repair: NonNullable<Finding['repair']>): Promise<Finding> {
    const { own, grading } = this.failure;
    const [undone, putIn] = [repair.edits.filter(isOwn), repair.edits.filter((edit) => !isOwn(edit))];
    if (repair.edits.every(({ kind }) => kind === 'take-out')) return this.finding('regression', undone, repair);
    const isNearPutIn = (edit: Edit, lines?: number): boolean =>
      putIn.some((other) => areNear(edit, other, own, lines));
    const replaced = undone.filter((edit) => edit.kind === 'replace' || isNearPutIn(edit));
    if (replaced.length > 0) return (await this.brokenLater(undone)) ?? this.finding('wrong-logic', undone, repair);
    if (this.likely.length === 0 && undone.length === 0)
      return this.finding(this.failure.workedElsewhere ? 'incomplete' : 'no-change', [], repair);

    // Is the rest of its work needed, now that the reference's hunks are in?
    const rest = this.likely.filter((edit) => !undone.some((other) => overlap(edit, other)));
    const without = [...rest, ...repair.edits].sort(
      (a, b) => a.own[0] - b.own[0] || a.own[1] - b.own[1] || a.base[0] - b.base[0],
    );
    const sharesLines = rest.some((edit) => putIn.some((other) => overlap(edit, other)));
    const fixesSome = grading.tests.some(({ group, status }) => group === 'fail-to-pass' && status === 'passed');
    if (rest.length > 0 && (sharesLines || fixesSome || !passes(await this.grade(without))))
      return this.finding('incomplete', undone, repair);
    const near = rest.filter((edit) => isNearPutIn(edit, 0));
    if (near.length > 0) return this.finding('wrong-logic', near, repair);
    // A new file that makes no difference is more often a try-out than the fix.
    const inOldFiles = rest.filter(({ path }) => this.failure.base.get(path));
    return this.finding('wrong-place', [undone, inOldFiles].find((edits) => edits.length > 0) ?? rest, repair);
  }

  /** It may have had these lines right, in a way of its own, or have had no need to touch them. */
  private async brokenLater(culprits: Edit[]): Promise<Finding | undefined> {
    const { base, own } = this.failure;
    const before = await this.lab.beforeWriting(culprits);
    const undo = editsBetween(before, own, before).filter((edit) => culprits.some((other) => overlap(edit, other)));
    const files = withEdits(own, undo);
    const leavesWork = editsBetween(base, files, base).some(this.isLikely);
    if (undo.length === 0 || !leavesWork || !(await this.repairs(undo))) return undefined;
    const edits = await shrink(undo, this.repairs);
    const blamed = culprits.filter((edit) => edits.some((other) => overlap(edit, other)));
    return this.finding('regression', blamed, { edits, files: withEdits(own, edits) });
  }
}

/** They share a line of the attempt's file, or one has no lines and lies in the other or at its edge. */
function overlap(a: Edit, b: Edit): boolean {
  const shared = Math.min(a.own[1], b.own[1]) - Math.max(a.own[0], b.own[0]);
  const isEmpty = a.own[0] === a.own[1] || b.own[0] === b.own[1];
  const inSnapshot = Math.min(a.base[1], b.base[1]) - Math.max(a.base[0], b.base[0]);
  return (
    a.path === b.path &&
    (shared > 0 || (shared === 0 && isEmpty && (inSnapshot > 0 || a.base.join() === b.base.join())))
  );
}
