import { IGNORED_TOPIC } from '../../attempt/ignored-files.ts';
import { decodeText } from '../../host/text-file.ts';
import type { Annotation, AttemptHeader } from '../../model/attempt.ts';
import type { BrowserRun } from '../../model/browser.ts';
import { EXPLANATION_TOPIC } from '../../model/explanation.ts';
import { Grading } from '../../model/grading.ts';
import { verdictOnly, withoutGrader } from '../../model/hidden.ts';
import { LABEL_TOPIC, NOTE_TOPIC } from '../../model/notes.ts';
import { textKindOf } from '../../model/secret-rules.ts';
import { SecretMasker } from '../../model/secrets.ts';
import type { IndexedStep, Step } from '../../model/step.ts';
import { plural } from '../../model/wording.ts';
import { pacer, type Work } from '../../model/work.ts';
import type { Journal } from '../../store/journal.ts';
import type { Store } from '../../store/store.ts';
import { CHECKPOINT_GRADING } from '../checkpoint-gradings.ts';
import { beforeShowingWork, lookFrom } from '../looks.ts';

export interface ExportOptions extends Work {
  /** Keeps the tests, their failures, the log and the raw traces. */
  includeGrader?: boolean;
}

export interface Exported {
  /** How many secrets were masked. */
  masked: number;
}

/** These refer to files that no export holds. */
const LOCAL_TOPICS = [EXPLANATION_TOPIC, IGNORED_TOPIC];

/** The parts of an attempt that may leave the machine. Its secrets are not masked yet: `masker` does that. */
export class Shareable {
  readonly masker = new SecretMasker(process.env);

  private constructor(
    readonly journal: Journal,
    readonly withGrader: boolean,
    private readonly work: Work,
  ) {}

  static async of(
    store: Store,
    attempt: string,
    { includeGrader = false, ...work }: ExportOptions,
  ): Promise<Shareable> {
    const journal = await store.attempts.open(attempt);
    if (includeGrader) await lookFrom(store, journal, 'the grader, by exporting it');
    else await beforeShowingWork(store, journal);
    const share = new Shareable(journal, includeGrader, work);
    await share.learnSecrets(store);
    return share;
  }

  /** A secret may show bare before anything names it, so the masker first meets the settings files and every step. */
  private async learnSecrets({ blobs, checkpoints: { objects } }: Store): Promise<void> {
    const { journal, masker } = this;
    for (const tree of new Set([journal.header.snapshot, journal.summary.checkpoint])) {
      const settings = (tree ? await objects.entries(tree) : []).filter(({ path }) => textKindOf(path) === 'settings');
      for (const { path, content } of await objects.getFiles(settings)) masker.learnFrom(decodeText(content), path);
    }
    for await (const { text, call, output } of this.paced('Looking for secrets'))
      for (const each of [text, call?.arguments, output]) masker.learnFrom(await blobs.getText(each));
  }

  private async *paced(doing: string): AsyncGenerator<IndexedStep> {
    const pace = pacer(this.work);
    for await (const step of this.journal.steps()) {
      pace(() => `${doing}: ${plural(this.journal.outlines.length - step.index, 'step')} to go`);
      yield step;
    }
  }

  /** A path on this machine is of no use on another, and names its user. */
  get header(): AttemptHeader {
    const { task, source, recorded, ...rest } = this.journal.header;
    const lastPart = (path: string): string => path.split(/[\\/]/).at(-1) ?? '';
    return {
      ...rest,
      task: task && { ...task, path: lastPart(task.path) },
      source: source && { ...source, path: lastPart(source.path) },
      recorded:
        recorded && !this.withGrader
          ? {
              verdict: recorded.verdict,
              patch: recorded.patch,
              usage: recorded.usage,
              grading: recorded.grading && verdictOnly(recorded.grading),
            }
          : recorded,
    };
  }

  async *steps(): AsyncGenerator<Step> {
    // A saved container may hold any file of it, and none can be masked.
    for await (const { index: _index, container: _container, ...step } of this.paced('Writing'))
      yield this.withGrader ? step : withoutGrader(step);
  }

  /** Other features' annotations may quote the grader, so they go only with it. */
  get annotations(): Annotation[] {
    const topics = this.withGrader
      ? this.journal.annotationTopics.filter((topic) => !LOCAL_TOPICS.includes(topic))
      : [NOTE_TOPIC, LABEL_TOPIC, CHECKPOINT_GRADING];
    return topics.flatMap((topic) =>
      [...this.journal.annotations(topic)].map(([key, value]) => ({
        topic,
        key,
        value: topic === CHECKPOINT_GRADING && !this.withGrader ? verdictOnly(Grading.parse(value)) : value,
      })),
    );
  }

  runs(runs: BrowserRun[]): BrowserRun[] {
    return this.withGrader ? runs : runs.map(({ actions }) => ({ actions }));
  }
}
