import { statSync, type Stats } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { setImmediate } from 'node:timers/promises';
import pLimit from 'p-limit';
import { writeFileAtomically } from '../host/durable-file.ts';
import { VERSION } from '../host/package-files.ts';
import { messageOf, type Problem } from '../model/errors.ts';
import { plural } from '../model/wording.ts';
import { pacer, type Work } from '../model/work.ts';
import { Journal } from './journal.ts';

type Entries<Summary> = Map<string, { size: number; time: number; summary: Summary }>;

/** Raise the number when a summary is worked out in another way. */
const CACHE_VERSION = `${VERSION}/4`;
/** Opening a journal costs about as much as reading this many bytes of it. */
const OPEN_COST_BYTES = 20_000;
const SAVE_AFTER_BYTES = 2 ** 20;
const FOLLOWED_JOURNALS = 16;
/** Checking journals blocks, so the editor gets a turn after so many. */
const JOURNALS_A_TURN = 10_000;

/** Keeps listing quick however long the journals are. It holds nothing that they do not. */
export class SummaryCache<Summary> {
  private entries?: Entries<Summary>;
  /** The journals that changed last, so that a live one is read on and not read again. */
  private readonly followed = new Map<string, Journal>();
  private readonly serial = pLimit(1);
  private unsavedBytes = 0;

  constructor(
    private readonly path: string,
    private readonly summaryOf: (journal: Journal) => Summary | Promise<Summary>,
    private readonly progress: Work['progress'],
  ) {}

  read(journals: string[], onProblem?: (problem: Problem) => void): Promise<Summary[]> {
    return this.serial(async () => {
      const known = this.entries ?? (await this.load());
      const entries: Entries<Summary> = new Map();
      const pace = pacer({ progress: this.progress });
      const howFar = (): string => `Listing: ${plural(journals.length - entries.size, 'attempt')} to go`;
      for (const [at, path] of journals.entries()) {
        if (at % JOURNALS_A_TURN === 0) await setImmediate();
        pace(howFar);
        const stats = statSync(path, { throwIfNoEntry: false });
        if (!stats) continue;
        const [{ size, mtimeMs: time }, entry] = [stats, known.get(path)];
        try {
          entries.set(
            path,
            entry?.size === size && entry.time === time
              ? entry
              : { size, time, summary: await this.summarise(path, stats, !!entry) },
          );
        } catch (error) {
          onProblem?.({ path, message: messageOf(error) });
        }
      }
      this.entries = entries;
      if (this.unsavedBytes > SAVE_AFTER_BYTES) await this.save(entries);
      return Array.from(entries.values(), (entry) => entry.summary);
    });
  }

  private async summarise(path: string, stats: Stats, hasChanged: boolean): Promise<Summary> {
    const followed = this.followed.get(path);
    const journal = followed ?? (await Journal.open(path));
    if (followed) await journal.refresh();
    else this.unsavedBytes += stats.size + OPEN_COST_BYTES;
    // Following one keeps its outlines in memory, and most that have ended never change again.
    if (journal.header.ending && !hasChanged) return this.summaryOf(journal);
    this.followed.delete(path);
    this.followed.set(path, journal);
    if (this.followed.size > FOLLOWED_JOURNALS) this.followed.delete(this.followed.keys().next().value ?? '');
    return this.summaryOf(journal);
  }

  private async load(): Promise<Entries<Summary>> {
    try {
      const saved = JSON.parse(await readFile(this.path, 'utf8')) as { version: string; entries: [] };
      return new Map(saved.version === CACHE_VERSION ? saved.entries : []);
    } catch {
      return new Map();
    }
  }

  private async save(entries: Entries<Summary>): Promise<void> {
    this.unsavedBytes = 0;
    const content = JSON.stringify({ version: CACHE_VERSION, entries: [...entries] });
    // A full or read-only disk must not stop a listing.
    await writeFileAtomically(this.path, content, { sync: false }).catch(() => {});
  }
}
