import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import pLimit from 'p-limit';
import * as z from 'zod';
import { markLook } from '../attempt/create.ts';
import { personKey } from '../attempt/person.ts';
import type { Task } from '../grading/task.ts';
import { hashOf } from '../host/hash.ts';
import type { AttemptSummary } from '../model/attempt.ts';
import { badInput } from '../model/errors.ts';
import { isGraderHidden } from '../model/hidden.ts';
import type { ReviewPage } from '../model/review-view.ts';
import { BlindTry, PartForm, REVIEW_VERSION, type Review } from '../model/review.ts';
import type { TaskInfo } from '../model/task.ts';
import type { Store } from '../store/store.ts';
import { readRecord, writeRecord, type RecordKind } from './record-file.ts';
import { isAttemptAt } from './regrade.ts';
import { evidenceOf } from './review-evidence.ts';
import { readReviews, reviewerKey, saveReview } from './review-files.ts';

const Draft = z.object({
  formatVersion: z.number(),
  form: PartForm.optional(),
  /** Once seen, a task cannot be tried blind again. */
  revealed: z.boolean().optional(),
  blindTry: BlindTry.optional(),
});
type Draft = z.infer<typeof Draft>;
const DRAFT: RecordKind<Draft> = { name: 'draft', version: REVIEW_VERSION, schema: Draft };

/** One person's reviewing: their drafts, which are kept in the store, and what they have seen. */
export class ReviewDesk {
  private readonly serial = pLimit(1);

  constructor(
    private readonly store: Store,
    readonly reviewer: string,
  ) {}

  isMine = (review: Review): boolean => reviewerKey(review) === reviewerKey({ reviewer: this.reviewer });

  /** With `blind`, or while the person has an attempt open, it holds nothing hidden until `reveal`. */
  async page(task: Task, { blind }: { blind: boolean }): Promise<Omit<ReviewPage, 'issue'>> {
    const { id, title, kind, price, unsupported } = task.info;
    const [{ task: taskHash }, { reviews, problems }, attempts] = await Promise.all([
      task.hashes(),
      readReviews(task.info),
      this.attemptsAt(task.info),
    ]);
    const mine = reviews.find(this.isMine);
    let draft = await this.serial(() => this.read(task.info));
    const hidden = attempts.some(isGraderHidden) || (blind && !draft.revealed && !mine);
    if (!hidden && !draft.revealed) draft = await this.markSeen(task.info, attempts);
    const done = mine?.taskHash === taskHash;
    const others = done ? reviews.filter((each) => each !== mine && each.taskHash === taskHash) : [];
    const form = PartForm.parse(draft.form ?? mine ?? {});
    const ids = new Set(task.proposals?.map((each) => each.id).filter((each) => each !== task.hidden.answer));
    const evidence = hidden ? undefined : { ...(await evidenceOf(this.store, task, taskHash)), others };
    return {
      task: { id, title, kind, price, unsupported, draft: task.info.draft },
      taskHash,
      proposals: task.proposals ?? [],
      evidence,
      form: { ...form, equallyGood: form.equallyGood.filter((each) => ids.has(each)) },
      saved: draft.form ? 'draft' : done ? 'yes' : mine ? 'stale' : 'no',
      blindTry: draft.revealed ? (draft.blindTry ?? mine?.blindTry) : this.blindTryOf(attempts),
      problems: [...problems, ...(evidence?.validation?.problems ?? [])].map(({ message }) => message),
    };
  }

  /** The person's open attempts record the look before anything shows. */
  async reveal(task: TaskInfo): Promise<void> {
    const attempts = await this.attemptsAt(task);
    for (const { header } of attempts.filter(isGraderHidden))
      await markLook(await this.store.attempts.open(header.id), 'the solution and the grader');
    await this.markSeen(task, attempts);
  }

  async keepDraft(task: TaskInfo, form: PartForm): Promise<void> {
    await this.change(task, (draft) => ({ ...draft, form }));
  }

  /** `taskHash` is of the version that the person saw. */
  async save(task: Task, form: PartForm, taskHash: string): Promise<void> {
    const { blindTry } = await this.change(task.info, (draft) => ({ ...draft, form }));
    if ((await task.hashes()).task !== taskHash)
      throw badInput(
        'task-changed',
        `${task.info.id} changed while you reviewed it. Look again, then save. Your answers are kept.`,
      );
    await saveReview(task, { reviewer: this.reviewer }, { ...form, blindTry });
    await this.change(task.info, (draft) =>
      draft.form && hashOf(draft.form) === hashOf(PartForm.parse(form)) ? { ...draft, form: undefined } : draft,
    );
  }

  private markSeen(task: TaskInfo, attempts: AttemptSummary[]): Promise<Draft> {
    return this.change(task, (draft) =>
      draft.revealed ? draft : { ...draft, revealed: true, blindTry: this.blindTryOf(attempts) },
    );
  }

  /** This person's, and those that do not say whose they are. */
  private async attemptsAt(task: TaskInfo): Promise<AttemptSummary[]> {
    const [attempts, me] = [await this.store.attempts.list(), personKey(this.reviewer)];
    return attempts.filter(
      ({ header }) =>
        header.attempter.type === 'person' &&
        (header.person ?? me) === me &&
        !header.source &&
        isAttemptAt(header, task),
    );
  }

  /** This person's newest attempt in which no work followed a look. */
  private blindTryOf(attempts: AttemptSummary[]): BlindTry | undefined {
    const attempt = attempts.find(({ header, sawGrader }) => header.person === personKey(this.reviewer) && !sawGrader);
    return attempt && (attempt.verdict ?? 'not-graded');
  }

  /** With no `owner`, it is where a store of format 1 keeps the draft that all its reviewers shared. */
  private pathOf({ path, id }: TaskInfo, ...owner: string[]): string {
    return join(this.store.folder, 'review-drafts', ...owner, `${hashOf([path, id]).slice(0, 24)}.json`);
  }

  private change(task: TaskInfo, edit: (draft: Draft) => Draft): Promise<Draft> {
    return this.serial(async () => {
      const draft = edit(await this.read(task));
      await writeRecord(this.pathOf(task, reviewerKey(this)), DRAFT, draft);
      return draft;
    });
  }

  private async read(task: TaskInfo): Promise<Draft> {
    const [own, shared] = [this.pathOf(task, reviewerKey(this)), this.pathOf(task)];
    if (existsSync(own)) return readRecord(own, DRAFT);
    const people = existsSync(shared) ? (await readReviews(task)).reviews.filter(({ model }) => !model) : undefined;
    // A shared draft goes to the first who opens it, unless somebody else has reviewed the task.
    if (!people?.every(this.isMine)) return { formatVersion: REVIEW_VERSION };
    const draft = await readRecord(shared, DRAFT);
    await writeRecord(own, DRAFT, draft);
    await rm(shared, { force: true });
    return draft;
  }
}
