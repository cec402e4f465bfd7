import { existsSync, readFileSync, statSync, type Stats } from 'node:fs';
import { appendFile, mkdir, open } from 'node:fs/promises';
import { dirname } from 'node:path';
import { writeFileAtomically } from '../host/durable-file.ts';
import type { AttemptSummary } from '../model/attempt.ts';
import { BrowserRun } from '../model/browser.ts';
import { requestLine } from '../model/step-search.ts';
import { BlobId } from '../model/text.ts';
import { plural } from '../model/wording.ts';
import { pacer, type Work } from '../model/work.ts';
import type { Attempts } from './attempts.ts';
import type { Blobs } from './blobs.ts';
import type { Checkpoints } from './checkpoints.ts';
import { filterOf, mayHoldAll, probeFor } from './text-filter.ts';

/** A record is its length, the journal's size and time, the id's length, the id, the filter, and its length again. */
const [SIZE_AT, TIME_AT, ID_LENGTH_AT, ID_AT, TAIL_BYTES] = [4, 12, 20, 21, 4];
/** More than the longest record. */
const CHUNK_BYTES = 2 ** 21;
/** An attempt with more text than this is indexed by the first search, so that writing it stays quick. */
const SMALL_BYTES = 2 ** 22;
/** A longer journal is not read into memory. Every search goes through it. */
const LONGEST_JOURNAL_BYTES = 2 ** 27;
const HAS_FILES = '"snapshot":';
const BLOB_START = Buffer.from('"sha256-');
const SAVE_MS = 50;

/** Records are read in place: a buffer for each would cost as much as the look at its journal. */
const viewOf = (bytes: Buffer): DataView => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
const endOf = (batch: DataView, at: number): number => at + batch.getUint32(at, true);
const idEnd = (batch: DataView, at: number): number => at + ID_AT + batch.getUint8(at + ID_LENGTH_AT);

const isRecordOf = (batch: DataView, at: number, stats?: Stats): boolean =>
  batch.getFloat64(at + SIZE_AT, true) === stats?.size && batch.getFloat64(at + TIME_AT, true) === stats.mtimeMs;

function recordOf(id: string, { size, mtimeMs }: Stats, filter: Uint8Array): Buffer {
  const record = Buffer.concat([Buffer.alloc(ID_AT), Buffer.from(id, 'latin1'), filter, Buffer.alloc(TAIL_BYTES)]);
  for (const at of [0, record.length - TAIL_BYTES]) record.writeUInt32LE(record.length, at);
  record.writeDoubleLE(size, SIZE_AT);
  record.writeDoubleLE(mtimeMs, TIME_AT);
  record[ID_LENGTH_AT] = id.length;
  return record;
}

/** Up to where the last whole record ends. */
function wholePart(chunk: Buffer): Buffer {
  let at = 0;
  while (at + ID_AT <= chunk.length) {
    const length = chunk.readUInt32LE(at);
    const end = at + length;
    if (length < ID_AT + TAIL_BYTES || end > chunk.length || chunk.readUInt32LE(end - TAIL_BYTES) !== length) break;
    at = end;
  }
  return chunk.subarray(0, at);
}

function* recordsIn(batch: Buffer): Generator<Buffer> {
  for (let at = 0; at < batch.length;) yield batch.subarray(at, (at += batch.readUInt32LE(at)));
}

interface StoredText {
  path: string;
  size: number;
  isBrowser: boolean;
}

function* textsOf(first: Buffer[], blobs: StoredText[]): Generator<Buffer> {
  yield* first;
  for (const { path, isBrowser } of blobs) {
    const content = readFileSync(path);
    yield content;
    if (!isBrowser) continue;
    const actions = BrowserRun.array()
      .parse(JSON.parse(content.toString()))
      .flatMap((run) => run.actions);
    yield Buffer.from(actions.flatMap(({ requests }) => requests.map(requestLine)).join('\n'));
  }
}

/**
 * Tells which attempts may hold a phrase, so that a search opens only those. It is one file of filters, to which any
 * process appends. A record counts while its journal is unchanged, so nothing is lost when one is.
 */
export class SearchIndex {
  private isDamaged = false;

  constructor(
    private readonly path: string,
    private readonly store: { attempts: Attempts; blobs: Blobs; checkpoints: Checkpoints },
  ) {}

  /** Indexes an attempt that has just been written. It never fails: the next search does what is left undone. */
  async add(summary: AttemptSummary): Promise<void> {
    if (summary.header.purpose) return;
    await this.index(summary.header.id, summary).then(
      (record) => record && this.append(record),
      () => {},
    );
  }

  /** The ids of the attempts that may hold all these phrases. */
  async candidates(phrases: string[], work: Work = {}): Promise<Set<string>> {
    const { attempts } = this.store;
    const [probe, pace] = [probeFor(phrases), pacer(work)];
    const mayHold = (batch: Buffer, view: DataView, at: number): boolean =>
      probe(batch, idEnd(view, at), endOf(view, at) - TAIL_BYTES);
    const listing = attempts.readIds();
    listing.catch(() => {});
    const [found, current] = [new Set<string>(), new Map<string, number>()];
    let count = 0;
    for await (const batch of this.batches()) {
      pace(() => `Checking the index: ${plural(current.size, 'attempt')} so far`);
      for (let at = 0, view = viewOf(batch); at < batch.length; at = endOf(view, at), count++) {
        const id = batch.toString('latin1', at + ID_AT, idEnd(view, at));
        if (!isRecordOf(view, at, attempts.statsOf(id))) continue;
        current.set(id, count);
        if (mayHold(batch, view, at)) found.add(id);
      }
    }
    const stale = (await listing).filter((id) => !current.has(id));
    if (this.isDamaged || count > 2 * current.size + 100) await this.keepOnly(new Set(current.values()));
    let savedAt = Date.now();
    const unsaved: Buffer[] = [];
    for (const [done, id] of stale.entries()) {
      pace(() => `Indexing: ${plural(stale.length - done, 'attempt')} to go`);
      const record = await this.index(id).catch(() => undefined);
      if (record) unsaved.push(record);
      if (!record || mayHold(record, viewOf(record), 0)) found.add(id);
      // Saving is also the editor's turn to draw, and to cancel.
      if (done < stale.length - 1 && Date.now() - savedAt < SAVE_MS) continue;
      await this.append(Buffer.concat(unsaved.splice(0)));
      savedAt = Date.now();
    }
    return found;
  }

  /** A closer look at a candidate, at its bytes. One with checkpoints always passes, since its patch needs git. */
  mayHold(id: string, phrases: string[]): boolean {
    const path = this.store.attempts.pathOf(id);
    try {
      if (statSync(path).size > SMALL_BYTES) return true;
      const journal = readFileSync(path);
      const blobs = this.blobsIn(journal);
      if (journal.includes(HAS_FILES) || blobs.some(({ size }) => size > SMALL_BYTES)) return true;
      return mayHoldAll(textsOf([journal], blobs), phrases);
    } catch {
      // Opening it will say what is wrong.
      return true;
    }
  }

  /** The records, many at a time. Each batch holds until the next is asked for.
   * They end at a record that a killed process left half-written. */
  private async *batches(): AsyncGenerator<Buffer> {
    this.isDamaged = false;
    if (!existsSync(this.path)) return;
    const file = await open(this.path);
    const read = async (room: Buffer, position: number): Promise<Buffer> =>
      room.subarray(0, (await file.read(room, 0, room.length, position)).bytesRead);
    try {
      let [room, spare] = [Buffer.allocUnsafe(CHUNK_BYTES), Buffer.allocUnsafe(CHUNK_BYTES)];
      for (let position = 0, chunk = await read(room, 0); chunk.length > 0; [room, spare] = [spare, room]) {
        const batch = wholePart(chunk);
        this.isDamaged = batch.length === 0;
        if (this.isDamaged) return;
        position += batch.length;
        // The next is read on another thread while this one is used.
        const next = read(spare, position);
        next.catch(() => {});
        yield batch;
        chunk = await next;
      }
    } finally {
      await file.close();
    }
  }

  private async keepOnly(places: Set<number>): Promise<void> {
    async function* kept(batches: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
      let place = 0;
      for await (const batch of batches) yield Buffer.concat([...recordsIn(batch)].filter(() => places.has(place++)));
    }
    await writeFileAtomically(this.path, kept(this.batches()), { sync: false }).catch(() => {});
  }

  /** A full or read-only disk must not stop a search or an import. */
  private async append(record: Buffer): Promise<void> {
    const write = (): Promise<void> => appendFile(this.path, record);
    await write()
      .catch(() => mkdir(dirname(this.path), { recursive: true }).then(write))
      .catch(() => {});
  }

  /** `written` is given for an attempt that is being written, and gives nothing if it is large. */
  private async index(id: string, written?: AttemptSummary): Promise<Buffer | undefined> {
    const { attempts, checkpoints } = this.store;
    const stats = statSync(attempts.pathOf(id));
    if (written && stats.size > SMALL_BYTES) return undefined;
    if (stats.size > LONGEST_JOURNAL_BYTES) return recordOf(id, stats, new Uint8Array());
    const journal = readFileSync(attempts.pathOf(id));
    const blobs = this.blobsIn(journal);
    const bytes = blobs.reduce((sum, { size }) => sum + size, journal.length);
    if (written && bytes > SMALL_BYTES) return undefined;
    const summary = written ?? (journal.includes(HAS_FILES) ? (await attempts.open(id)).summary : undefined);
    const [from, to] = [summary?.header.snapshot, summary?.checkpoint];
    const patch = from && to ? await checkpoints.patch(from, to, { binary: false }) : Buffer.alloc(0);
    return recordOf(id, stats, filterOf(textsOf([journal, patch], blobs), bytes + patch.length));
  }

  /** The long texts and browser runs that a journal refers to, found without parsing it. */
  private blobsIn(journal: Buffer): StoredText[] {
    const found = new Map<string, StoredText>();
    for (let at = journal.indexOf(BLOB_START); at >= 0; at = journal.indexOf(BLOB_START, at + 1)) {
      const around = journal.toString('latin1', Math.max(0, at - 10), at + 90);
      const [, field, id = ''] = /"(blob|browser)":"(sha256-\w{64})"(?!,"mediaType")/.exec(around) ?? [];
      if (!BlobId.safeParse(id).success) continue;
      const path = this.store.blobs.pathOf(id);
      const stats = statSync(path, { throwIfNoEntry: false });
      if (stats) found.set(id, { path, size: stats.size, isBrowser: field === 'browser' });
    }
    return [...found.values()];
  }
}
