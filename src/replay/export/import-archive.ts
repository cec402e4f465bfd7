import { open } from 'node:fs/promises';
import * as z from 'zod';
import { hashOf } from '../../host/hash.ts';
import { openZip, safeMemberName, startsLikeZip, type Zip } from '../../host/zip.ts';
import type { AttemptSummary } from '../../model/attempt.ts';
import { badInput, messageOf, TaskReplayError } from '../../model/errors.ts';
import { changedPaths, type FileEntry } from '../../model/files.ts';
import type { ImportStatus } from '../../model/import-report.ts';
import { Step } from '../../model/step.ts';
import type { Checkpoint } from '../../model/text.ts';
import { NO_FILES } from '../../store/checkpoints.ts';
import type { Journal } from '../../store/journal.ts';
import type { Store } from '../../store/store.ts';
import { ARCHIVE_VERSION, MANIFEST, Manifest } from './archive-format.ts';

/** By content, whatever its name. */
export async function isArchive(path: string): Promise<boolean> {
  try {
    const file = await open(path);
    const { buffer } = await file.read(Buffer.alloc(4), 0, 4, 0).finally(() => file.close());
    return startsLikeZip(buffer) && (await openZip(path)).has(MANIFEST);
  } catch {
    return false;
  }
}

async function readJson<Value>(zip: Zip, name: string, schema: z.ZodType<Value>): Promise<Value> {
  const parsed = schema.safeParse(JSON.parse((await zip.read(name)).toString()));
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  throw new Error(`${name} has a bad ${issue?.path.join('.') || 'value'}`);
}

/** Gives each archived checkpoint's id in this store, which is another where a secret was masked. */
async function importCheckpoints(store: Store, zip: Zip, manifest: Manifest): Promise<Map<Checkpoint, Checkpoint>> {
  const { objects } = store.checkpoints;
  const ids = new Map<Checkpoint, Checkpoint>();
  let base = NO_FILES;
  for (const { id, remove, write } of manifest.checkpoints) {
    const unsafe = changedPaths({ remove, write }).find(
      (path) => !safeMemberName(path) || /(^|[\\/])\.git([\\/]|$)/i.test(path),
    );
    if (unsafe !== undefined) throw new Error(`the path ${JSON.stringify(unsafe)} leads outside the working copy`);
    const files = async function* (): AsyncGenerator<FileEntry> {
      for (const { path, mode, object } of write) yield { path, mode, content: await zip.read(`files/${object}`) };
    };
    const changes = { remove, write: await objects.putFiles(files()) };
    base = await objects.editTree(base, (env) => objects.updateIndex(changes, { env }));
    ids.set(id, base);
  }
  return ids;
}

interface ImportedArchive {
  summary: AttemptSummary;
  status: ImportStatus;
}

/** Whether the attempt in the store is the exported one, as it was then or further on. */
async function holds(known: Journal, { header }: Manifest, steps: AsyncIterable<Step>): Promise<boolean> {
  let index = 0;
  for await (const { kind, time } of steps) {
    const outline = known.outlines[index++];
    if (outline?.kind !== kind || outline.time !== time) return false;
  }
  return known.header.createdAt === header.createdAt && (!header.snapshot || known.header.snapshot !== undefined);
}

async function importZip(store: Store, zip: Zip, path: string): Promise<ImportedArchive> {
  const { formatVersion } = await readJson(zip, MANIFEST, z.object({ formatVersion: z.number() }));
  if (formatVersion > ARCHIVE_VERSION) {
    throw badInput(
      'newer-format',
      `${path} has format ${formatVersion}, and this Task Replay reads up to ${ARCHIVE_VERSION}. Update Task Replay.`,
    );
  }
  const manifest = await readJson(zip, MANIFEST, Manifest);
  for (const name of zip.names.filter((member) => member.startsWith('blobs/')))
    await store.blobs.put(await zip.read(name));
  const ids = await importCheckpoints(store, zip, manifest);
  const here = (id: Checkpoint | undefined): Checkpoint | undefined => {
    if (id && !ids.has(id)) throw new Error(`checkpoint ${id} is missing`);
    return id && ids.get(id);
  };
  async function* steps(): AsyncGenerator<Step> {
    for (let file = 0; file < manifest.stepFiles; file++) {
      for (const step of await readJson(zip, `steps/${file}.json`, Step.array())) {
        const grading = step.grading && { ...step.grading, checkpoint: ids.get(String(step.grading.checkpoint)) };
        yield { ...step, grading, checkpoint: here(step.checkpoint) };
      }
    }
  }
  const { id, task, snapshot, run: _run, purpose: _purpose, ...header } = manifest.header;
  const first = /^[a-z0-9][\w.-]{0,119}$/i.test(id) ? id : `task-replay-${hashOf(id).slice(0, 12)}`;
  const annotations = manifest.annotations.map((one) => ({ ...one, key: ids.get(one.key) ?? one.key }));
  let place = first;
  // An attempt that is already here is never replaced. It only gains the notes that it lacks.
  for (let count = 2; store.attempts.has(place); place = `${first}-${count++}`) {
    const known = await store.attempts.open(place);
    if (!(await holds(known, manifest, steps()))) continue;
    const added = annotations.filter(({ topic, key }) => !known.annotations(topic).has(key));
    for (const { topic, key, value } of added) await known.annotate(topic, key, value);
    return { summary: known.summary, status: added.length > 0 ? 'updated' : 'unchanged' };
  }
  const summary = await store.attempts.create(
    {
      ...header,
      id: place,
      // Whoever wrote the file does not choose a folder on this machine to run: the task is found again by its id.
      taskTitle: task?.title ?? header.taskTitle,
      // Nor where its files run. Its isolation gaps still say if that was the local sandbox.
      sandbox: undefined,
      snapshot: here(snapshot),
      ending: header.ending ?? { reason: 'stopped', detail: 'It was still open when it was exported.' },
    },
    steps(),
    { annotations },
  );
  return { summary, status: 'added' };
}

/** Adds the attempt in a file that `exportArchive` wrote. It appears whole or not at all. */
export async function importArchive(store: Store, path: string): Promise<ImportedArchive> {
  const zip = await openZip(path);
  return importZip(store, zip, path).catch((error: unknown) => {
    if (error instanceof TaskReplayError && error.code !== 'no-such-member') throw error;
    throw badInput(
      'bad-archive',
      `${path} is not a whole exported attempt (${zip.missing[0] ?? messageOf(error)}). Export it again.`,
      error,
    );
  });
}
