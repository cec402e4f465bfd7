import { resolve } from 'node:path';
import pLimit from 'p-limit';
import { AGENT_FORMATS } from '../formats/trajectories/formats.ts';
import type { Source } from '../formats/trajectories/source.ts';
import { promptTitle } from '../formats/trajectories/title.ts';
import type { Facts, ReadContext, Trajectory } from '../formats/trajectories/trajectory-format.ts';
import { withRewound } from '../formats/trajectories/turns.ts';
import { hashOf } from '../host/hash.ts';
import type { AttemptHeader, AttemptSummary } from '../model/attempt.ts';
import { codeOf, messageOf, TaskReplayError, type Problem } from '../model/errors.ts';
import type { ImportResult } from '../model/import-report.ts';
import { UNKNOWN_ENDING } from '../model/replay-wording.ts';
import type { Step } from '../model/step.ts';
import type { TaskInfo } from '../model/task.ts';
import type { Text } from '../model/text.ts';
import { pacer, type Work } from '../model/work.ts';
import { newId } from '../store/attempts.ts';
import type { Store } from '../store/store.ts';
import { ImportBlobs } from './blobs.ts';
import { joinTries } from './join.ts';
import { linkToTask, taskFinder } from './link.ts';
import { merge } from './merge.ts';
import { taskIdOf } from './parts.ts';
import { TrajectorySearch } from './search.ts';

export interface ImportOptions extends Work {
  /** Each attempt is linked to the one with its task's id, or else to such a task of an attempt in the store. */
  tasks?: TaskInfo[];
  /** Every attempt is linked to this one. */
  task?: TaskInfo;
  /** Imports a file of Task Replay's own, and gives nothing for any other. */
  importOwn?: (path: string) => Promise<Omit<Imported, 'format'> | undefined>;
}

type Imported = ImportResult['attempts'][number];

const OPENING_STEPS = 20;
const WRITES_AT_ONCE = 8;

/** Imports every trajectory at or below these paths. What cannot be read is a problem, and stops nothing else. */
export async function importTrajectories(
  store: Store,
  paths: string[],
  options: ImportOptions = {},
): Promise<ImportResult> {
  const stored = await store.attempts.listWhole();
  const [given, known] = [options.tasks ?? [], stored.flatMap(({ header }) => header.task ?? [])].map(taskFinder);
  return new Import(store, stored, options, (id) => given?.(id) ?? known?.(id)).run(paths);
}

/** The id comes from how the attempt opens, so that a copy of the file, or a longer version of it, has the same one. */
function idOf(format: string, key: string | undefined, opening: Step[]): string {
  return `${format}-${hashOf([key, opening.map(({ time, text, call }) => [time, text, call])]).slice(0, 12)}`;
}

class Import implements ReadContext {
  private readonly attempts = new Map<string, Imported>();
  private readonly problems: Problem[] = [];
  private readonly blobs: ImportBlobs;
  private readonly search: TrajectorySearch;

  /** Attempts that are being written, oldest first, and the latest write for each id. */
  private readonly writes: { path: string; written: Promise<Imported> }[] = [];
  private readonly writesById = new Map<string, Promise<unknown>>();
  private found = 0;
  private readonly pace = pacer({ progress: (message) => this.options.progress?.(message) });
  /** Where each trajectory was found this time, which a moved file's attempt does not say. */
  private readonly paths = new Map<string, string>();
  /** Predictions and results, which wait until every trajectory has been read. */
  private readonly parts: AttemptHeader[] = [];

  constructor(
    private readonly store: Store,
    private readonly before: AttemptSummary[],
    private readonly options: ImportOptions,
    private readonly findTask: ReturnType<typeof taskFinder>,
  ) {
    this.blobs = new ImportBlobs(store.blobs);
    this.search = new TrajectorySearch(this.problem, options.signal, (source) => this.takeOwn(source));
    this.search.skip(store.folder);
  }

  readonly problem = (path: string, message: string): void => void this.problems.push({ path, message });
  readonly image: ReadContext['image'] = (bytes, mediaType) => this.blobs.image(bytes, mediaType);
  readonly used = (path: string): void => this.search.skip(path);

  async run(paths: string[]): Promise<ImportResult> {
    for (const root of new Set(paths.map((path) => resolve(path)))) {
      const before = this.found + this.problems.length;
      for await (const { source, format } of this.search.find(root)) {
        this.found++;
        await this.guarded(source.path, async () => {
          for await (const trajectory of format.read(source, this)) {
            const path = trajectory.path ?? source.path;
            this.tell(path);
            await (format.part ? this.hold(trajectory, format.name, path) : this.start(trajectory, format.name, path));
          }
        });
      }
      await this.settle(0);
      const isCovered = [...this.attempts.values()].some(({ summary }) => summary.header.source?.path.startsWith(root));
      if (this.found + this.problems.length === before && !isCovered)
        this.problem(root, 'It holds no trajectory in a known format.');
    }
    await this.join();
    return { attempts: [...this.attempts.values()], problems: this.problems };
  }

  private tell(path: string): void {
    this.pace(() => `Importing ${path} (${this.attempts.size} so far)`);
  }

  /** A fault of the store would hit every file, so it ends the import. */
  private async guarded(path: string, work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch (error) {
      this.options.signal?.throwIfAborted();
      if (
        (error instanceof TaskReplayError && error.blame === 'machine') ||
        /^(ENOSPC|EROFS|EDQUOT)$/.test(codeOf(error) ?? '')
      )
        throw error;
      this.problem(
        path,
        error instanceof RangeError ? `It is nested too deeply or is too large (${error.message}).` : messageOf(error),
      );
    }
  }

  private async takeOwn({ path, head }: Source): Promise<boolean> {
    const imported = head.startsWith('PK') ? await this.options.importOwn?.(path) : undefined;
    if (!imported) return false;
    this.found++;
    const { id, task, taskId } = imported.summary.header;
    const wanted = this.options.task ?? this.findTask(taskId);
    // Its files are those of the task that it names, so another task would not fit them.
    const fits = wanted && (wanted.id === taskId || !imported.summary.header.snapshot);
    const summary = !task && fits ? await linkToTask(this.store, id, wanted) : imported.summary;
    if (!task && wanted && !fits)
      this.problem(path, `It has the files of ${taskId}, and was not linked to ${wanted.id}.`);
    this.note({ ...imported, summary, format: 'task-replay' });
    return true;
  }

  /** An attempt that several files tell of keeps the status that says most. */
  private note(imported: Imported): void {
    const { id } = imported.summary.header;
    const earlier = this.attempts.get(id)?.status;
    this.attempts.set(id, { ...imported, status: earlier && earlier !== 'unchanged' ? earlier : imported.status });
  }

  private async hold(trajectory: Trajectory, format: string, path: string): Promise<void> {
    const header = await this.headerOf(trajectory, format, path, []);
    const [id, createdAt] = [idOf(format, trajectory.key, []), new Date().toISOString()];
    this.parts.push({ attempter: { type: 'agent' }, ...header, id, createdAt });
  }

  private async join(): Promise<void> {
    const tasks = new Map<string, { stored: AttemptSummary[]; fresh: AttemptHeader[] }>();
    const keyOf = (header: AttemptHeader): string => taskIdOf(header)?.toLowerCase() ?? '';
    const read = [...this.attempts.values()].map(({ summary }) => summary);
    for (const header of [...read.map((summary) => summary.header), ...this.parts])
      if (keyOf(header)) tasks.set(keyOf(header), { stored: [], fresh: [] });
    for (const summary of [...read, ...this.before.filter(({ header }) => !this.attempts.has(header.id))])
      tasks.get(keyOf(summary.header))?.stored.push(summary);
    for (const header of this.parts) tasks.get(keyOf(header))?.fresh.push(header);
    const joined = await pLimit(WRITES_AT_ONCE).map(tasks.values(), (records) => {
      this.options.signal?.throwIfAborted();
      return joinTries(this.store, { ...records, found: this.paths });
    });
    for (const { summary, status } of joined.flatMap(({ attempts }) => attempts))
      this.note({
        summary,
        status,
        format: this.attempts.get(summary.header.id)?.format ?? summary.header.source?.format ?? '',
      });
    for (const path of new Set(joined.flatMap(({ ambiguous }) => ambiguous)))
      this.problem(path, 'It fits several attempts at its task, and joined none. Give each run a folder of its own.');
  }

  /** An attempt that is already in memory is written while the next is read, since each write waits for the disk. */
  private async start(given: Trajectory, format: string, path: string): Promise<void> {
    const facts = Array.isArray(given.steps) ? given.facts() : undefined;
    const written = this.add(facts ? { ...given, facts: () => facts } : given, format, path);
    written.catch(() => {});
    this.writes.push({ path, written });
    await this.settle(facts ? WRITES_AT_ONCE : 0);
  }

  private async settle(left: number): Promise<void> {
    for (const { path, written } of this.writes.splice(0, Math.max(this.writes.length - left, 0))) {
      await this.guarded(path, async () => {
        const imported = await written;
        this.note(imported);
        this.paths.set(imported.summary.header.id, path);
      });
    }
  }

  /** An export of ours, back in the store that has its attempt. */
  private originalOf(trajectory: Trajectory): AttemptSummary | undefined {
    if (!Array.isArray(trajectory.steps)) return undefined;
    const { exportedId, startedAt } = trajectory.facts();
    const original = exportedId === undefined ? undefined : this.before.find(({ header }) => header.id === exportedId);
    return original && original.header.createdAt === startedAt && original.steps >= trajectory.steps.length
      ? original
      : undefined;
  }

  private async add(trajectory: Trajectory, format: string, path: string): Promise<Imported> {
    const original = this.originalOf(trajectory);
    if (original) return { summary: original, format, status: 'unchanged' };
    const { steps } = trajectory;
    const rest = Symbol.asyncIterator in steps ? steps[Symbol.asyncIterator]() : steps[Symbol.iterator]();
    const opening: Step[] = [];
    while (opening.length < OPENING_STEPS && opening.at(-1)?.actor !== 'agent') {
      const next = await rest.next();
      if (next.done) break;
      opening.push(next.value);
    }
    const id = idOf(format, trajectory.key, trajectory.key === undefined ? opening : opening.slice(0, 1));
    const later = async (): Promise<Partial<AttemptHeader>> => {
      await this.blobs.flush();
      return this.headerOf(trajectory, format, path, opening);
    };
    const write = async (): Promise<Imported> => {
      const { attempts } = this.store;
      // One that may be there already is read into a draft that lists leave out.
      const place = attempts.has(id) ? { id: newId(), purpose: 'import' } : { id };
      const header = { ...place, attempter: { type: 'agent' as const }, source: { format, path } };
      const options = { later, trusted: AGENT_FORMATS.some(({ name }) => name === format) };
      const created = await attempts.create(header, this.stored(opening, rest, path), options);
      const summary = await this.markRewound(created, trajectory.facts().rewound);
      if (place.id === id) return { summary, format, status: 'added' };
      const merged = await merge(this.store, id, await attempts.open(place.id)).finally(() =>
        attempts.remove(place.id),
      );
      return { ...merged, format };
    };
    const written = (this.writesById.get(id) ?? Promise.resolve()).then(write, write);
    this.writesById.set(id, written);
    return written;
  }

  private async markRewound(summary: AttemptSummary, ranges: Facts['rewound']): Promise<AttemptSummary> {
    if (!ranges?.length) return summary;
    const journal = await this.store.attempts.open(summary.header.id);
    async function* marked(): AsyncGenerator<Step> {
      for await (const step of journal.steps()) yield withRewound(step, step.index, ranges);
    }
    return this.store.attempts.create(summary.header, marked());
  }

  private async *stored(
    opening: Step[],
    rest: Iterator<Step> | AsyncIterator<Step>,
    path: string,
  ): AsyncGenerator<Step> {
    let [steps, unknown] = [opening.length, opening.filter(({ kind }) => kind === 'raw').length];
    try {
      for (const step of opening) yield await this.blobs.stored(step);
      for (let next = await rest.next(); !next.done; next = await rest.next()) {
        this.options.signal?.throwIfAborted();
        steps++;
        if (next.value.kind === 'raw') unknown++;
        yield this.blobs.needsWork(next.value) ? await this.blobs.stored(next.value) : next.value;
      }
      if (unknown > steps / 2) {
        const cause = `${unknown} of its ${steps} steps are records that Task Replay does not know, and were kept raw`;
        this.problem(path, `${cause}. A newer program may have written it: update Task Replay.`);
      }
    } finally {
      await rest.return?.();
    }
  }

  private async headerOf(
    trajectory: Trajectory,
    format: string,
    path: string,
    opening: Step[],
  ): Promise<Partial<AttemptHeader>> {
    const facts: Facts = trajectory.facts();
    const { taskId, attempter, recorded, ending, formatVersion, agentVersion, workdir } = facts;
    const keep = async (text: Text | undefined): Promise<Text | undefined> =>
      typeof text === 'string' ? this.store.blobs.putText(text) : text;
    const grading = recorded?.grading && { ...recorded.grading, log: await keep(recorded.grading.log) };
    // Harnesses name a run's file or folder after its task.
    const names = path
      .split(/[\\/]/)
      .slice(-3)
      .reverse()
      .map((name) => name.replace(/(\.traj)?\.(traj|jsonl?|eval|log)$/, ''));
    const task =
      this.options.task ?? (taskId === undefined ? names.map(this.findTask).find(Boolean) : this.findTask(taskId));
    // A session can be taken up again after it has ended.
    const finished =
      (ending !== undefined && !/^(claude-code|codex|gemini-cli|opencode|cline)$/.test(format)) || undefined;
    return {
      createdAt: facts.startedAt ?? opening.find(({ time }) => time)?.time,
      task,
      taskId: task?.id ?? taskId,
      taskTitle: facts.title ?? (taskId === undefined ? promptTitle(opening) : undefined),
      attempter,
      source: { format, path, formatVersion, agentVersion, workdir, taskId, finished },
      recorded: { ...recorded, patch: await keep(recorded?.patch), grading },
      ending: ending ?? { reason: 'stopped', detail: UNKNOWN_ENDING },
    };
  }
}
