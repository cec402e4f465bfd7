import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync, statSync, watch, type Stats } from 'node:fs';
import { mkdir, readdir, rm } from 'node:fs/promises';
import { join, sep } from 'node:path';
import { writeFileAtomically } from '../host/durable-file.ts';
import type { ListedAttempt } from '../model/attempt-row.ts';
import { AttemptHeader, JOURNAL_VERSION, type Annotation, type AttemptSummary } from '../model/attempt.ts';
import { badInput, type Problem } from '../model/errors.ts';
import { isOpen } from '../model/hidden.ts';
import { Summariser } from '../model/outline.ts';
import { Step } from '../model/step.ts';
import type { Work } from '../model/work.ts';
import { LineBatch } from './journal-lines.ts';
import { Journal } from './journal.ts';
import { WRITING } from './leftovers.ts';
import { listedAttempt } from './listed-attempt.ts';
import { SummaryCache } from './summary-cache.ts';

export type NewAttempt = Pick<AttemptHeader, 'attempter'> & Partial<AttemptHeader>;

export interface CreateOptions {
  /** The steps are known to be valid, and have no index. Checking them is a quarter of a large import's time. */
  trusted?: boolean;
  annotations?: Annotation[];
  /** What is known only once the steps have been read. */
  later?: () => Partial<AttemptHeader> | Promise<Partial<AttemptHeader>>;
}

interface ListOptions {
  all?: boolean;
  onProblem?: (problem: Problem) => void;
}

const ID = /^[a-z0-9][\w.-]{0,127}$/i;
const MAY_BE_GONE = { throwIfNoEntry: false };
const HeaderUpdate = AttemptHeader.partial();

/** Sorts by time, and reads well in a list: 20260131-0915-3fa9c2d1. */
export function newId(): string {
  const time = new Date().toISOString().slice(0, 16).replace(/[-:]/g, '').replace('T', '-');
  return `${time}-${randomBytes(4).toString('hex')}`;
}

/** The store's journals. */
export class Attempts {
  private readonly listed: SummaryCache<ListedAttempt>;
  private readonly summaries: SummaryCache<AttemptSummary>;

  constructor(
    readonly folder: string,
    cacheFolder: string,
    private readonly onEnded: (summary: AttemptSummary) => Promise<void>,
    onListing?: Work['progress'],
  ) {
    this.listed = new SummaryCache(join(cacheFolder, 'list.json'), listedAttempt, onListing);
    this.summaries = new SummaryCache(join(cacheFolder, 'summaries.json'), (journal) => journal.summary, onListing);
  }

  pathOf(id: string): string {
    if (!ID.test(id)) throw this.unknown(id);
    // Not `join`, which takes as long as the `stat` that follows it in a listing.
    return `${this.folder}${sep}${id}.jsonl`;
  }

  has(id: string): boolean {
    return ID.test(id) && existsSync(this.pathOf(id));
  }

  ids(): string[] {
    return idsIn(readdirSync(this.folder));
  }

  /** As `ids`, on another thread. */
  async readIds(): Promise<string[]> {
    return idsIn(await readdir(this.folder));
  }

  statsOf(id: string): Stats | undefined {
    return ID.test(id) ? statSync(`${this.folder}${sep}${id}.jsonl`, MAY_BE_GONE) : undefined;
  }

  /** The attempt appears whole or not at all. It replaces one with the same id. */
  async create(
    fields: NewAttempt,
    steps: Iterable<Step> | AsyncIterable<Step> = [],
    options: CreateOptions = {},
  ): Promise<AttemptSummary> {
    const header = AttemptHeader.parse({
      ...fields,
      id: fields.id ?? newId(),
      createdAt: fields.createdAt ?? new Date().toISOString(),
      taskId: fields.taskId ?? fields.task?.id,
    });
    const summariser = new Summariser(header);
    async function* batches(): AsyncGenerator<Buffer> {
      const batch = new LineBatch();
      batch.add({ type: 'attempt', formatVersion: JOURNAL_VERSION, header });
      for await (const given of steps) {
        const step = options.trusted ? given : Step.parse({ ...given, index: undefined });
        summariser.add(step);
        batch.add({ type: 'step', step });
        if (batch.isFull) yield batch.take();
      }
      if (options.later) {
        const later = HeaderUpdate.parse(JSON.parse(JSON.stringify(await options.later())));
        summariser.header = { ...header, ...later };
        batch.add({ type: 'update', header: later });
      }
      for (const annotation of options.annotations ?? []) batch.add({ type: 'annotation', annotation });
      yield batch.take();
      batch.release();
    }
    const partialIn = join(this.folder, WRITING);
    await mkdir(partialIn, { recursive: true });
    await writeFileAtomically(this.pathOf(header.id), batches(), { partialIn });
    const { summary } = summariser;
    if (!isOpen(summary)) await this.onEnded(summary);
    return summary;
  }

  /** Takes a whole id, or a start or an end that only one has. */
  async open(id: string): Promise<Journal> {
    if (this.has(id)) return Journal.open(this.pathOf(id));
    const matches = id.length < 4 ? [] : this.ids().filter((known) => known.startsWith(id) || known.endsWith(id));
    if (matches.length > 1) {
      throw badInput(
        'ambiguous-attempt',
        `"${id}" fits ${matches.length} attempts, such as ${matches[0]}. Give more of the id.`,
      );
    }
    if (!matches[0]) throw this.unknown(id);
    return Journal.open(this.pathOf(matches[0]));
  }

  /** Newest first. Attempts with a `purpose` are left out unless `all` is set. */
  list(options: ListOptions = {}): Promise<ListedAttempt[]> {
    return this.read(this.listed, options);
  }

  /** As `list`, with whole headers. They may be twenty times as long. */
  listWhole(options: ListOptions = {}): Promise<AttemptSummary[]> {
    return this.read(this.summaries, options);
  }

  /** Its blobs and checkpoints stay until the store is pruned, since a fork may share them. */
  async remove(id: string): Promise<void> {
    await rm(this.pathOf(id), { force: true });
  }

  /** Hears of each attempt that any process adds, extends or removes. */
  watch(listener: (id: string) => void): { dispose(): void } {
    const watcher = watch(this.folder, { persistent: false }, (_event, name) => {
      const id = idOf(name ?? '');
      if (id) listener(id);
    });
    watcher.on('error', () => watcher.close());
    return { dispose: () => watcher.close() };
  }

  private async read<Summary extends AttemptSummary>(
    cache: SummaryCache<Summary>,
    { all, onProblem }: ListOptions,
  ): Promise<Summary[]> {
    const summaries = await cache.read(
      this.ids().map((id) => this.pathOf(id)),
      onProblem,
    );
    return summaries
      .filter(({ header }) => all || !header.purpose)
      .sort(
        (a, b) => Number(a.header.createdAt < b.header.createdAt) - Number(a.header.createdAt > b.header.createdAt),
      );
  }

  private unknown(id: string): Error {
    return badInput(
      'no-such-attempt',
      `There is no attempt "${id}" in ${this.folder}. "task-replay attempts" lists them.`,
    );
  }
}

const idsIn = (fileNames: string[]): string[] => fileNames.map(idOf).filter((id) => id !== undefined);

function idOf(fileName: string): string | undefined {
  const id = fileName.slice(0, -'.jsonl'.length);
  return fileName.endsWith('.jsonl') && ID.test(id) ? id : undefined;
}
