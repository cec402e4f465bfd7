// Saves what an attempt did anywhere in its container, step by step, so that a fresh container can be given the same.
import { once } from 'node:events';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import * as z from 'zod';
import type { TaskContext } from '../environment/environment.ts';
import { mustRun } from '../environment/image-commands.ts';
import { messageOf } from '../model/errors.ts';
import { BlobId, type Checkpoint } from '../model/text.ts';
import { exec } from '../sandbox/exec.ts';
import { BOOT_LOG } from '../sandbox/group.ts';
import type { Container } from '../sandbox/sandbox.ts';
import { inBatches } from '../sandbox/shell.ts';
import type { Blobs } from '../store/blobs.ts';
import { NO_FILES } from '../store/checkpoints.ts';
import type { Journal } from '../store/journal.ts';
import { BackgroundProcess, isServing, LIST_PROCESSES, processesIn, startAgain } from './processes.ts';
import { KITS_FOLDER } from './relay/listener.ts';

export const SavedContainer = z.object({
  /** In order. `archive` is a gzipped tar of the files that changed. */
  layers: z.array(z.object({ archive: BlobId.optional(), removed: z.array(z.string()) })),
  processes: z.array(BackgroundProcess),
  /** Set where it has services, or the image starts programs of its own, in which the attempt may have changed something. */
  serving: z.boolean().optional(),
  /** What the layers lack, which the container that they were saved from has. */
  unsaved: z.array(z.string()),
  /** What that container itself lacks, because it was restored. A process is named by its command. */
  missing: z.array(z.string()),
});
export type SavedContainer = z.infer<typeof SavedContainer>;

export const NOTHING_SAVED: SavedContainer = { layers: [], processes: [], unsaved: [], missing: [] };

const LAYER_LIMIT_BYTES = 2 ** 30;
const AS_ROOT = { user: 'root', cwd: '/' };
/** In memory, so that it is no file of the container's. */
const NOTES = '/dev/shm/.task-replay';
/** The engine mounts these, so they cannot be put back. */
const MOUNTED = ['/etc/hosts', '/etc/hostname', '/etc/resolv.conf'];
const TAR = `TAR_OPTIONS='--no-unquote --ignore-failed-read' tar --numeric-owner`;

/** Prints each path with a stamp that changes when it does. Busybox's find has no -printf. */
const LIST_FILES = `export LC_ALL=C; set -- / -mindepth 1 \\( -path /proc -o -path /sys -o -path /dev -o -path ${BOOT_LOG} -o -path ${KITS_FOLDER} \\) -prune -o ! -type s
if find / -maxdepth 0 -printf '' 2>/dev/null; then find "$@" -printf '%p\\t%C@ %s\\n'
else find "$@" -exec stat -c '%n\t%z %s' {} +; fi 2>/dev/null | sort`;

/** Notes how a container is now, so that `saveContainer` finds what changes from here on. Its own processes are those of the first call. */
export async function watchContainer(container: Container): Promise<void> {
  const script = `mkdir -p -m 700 ${NOTES} && cd ${NOTES} || exit; [ -e processes ] || { ${LIST_PROCESSES}; } >processes; { ${LIST_FILES}; } >files`;
  await exec(container, ['sh', '-c', script], AS_ROOT).catch(() => {});
}

/** Adds what has changed since the last look. It never fails: what could not be saved is named in the result. */
export async function saveContainer(
  blobs: Blobs,
  container: Container,
  before: SavedContainer,
): Promise<SavedContainer> {
  try {
    const script = `cd ${NOTES} && { ${LIST_FILES}; } >now && LC_ALL=C comm -3 files now && mv now files || exit
printf '\\0'; cat processes; printf '\\0'; ${LIST_PROCESSES}`;
    const [differences = '', own = '', running = ''] = (await outputOf(container, script))
      .toString('latin1')
      .split('\0');
    const pathsOf = (lines: string[]): string[] => lines.map((line) => line.replace(/^\t|\t[^\t]*$/g, ''));
    const lines = differences.split('\n').filter(Boolean);
    const changed = new Set(pathsOf(lines.filter((line) => line.startsWith('\t'))));
    const removed = pathsOf(lines.filter((line) => !line.startsWith('\t'))).filter((path) => !changed.has(path));
    const beyondReach = [...changed].filter((path) => MOUNTED.includes(path) || !path.startsWith('/'));
    const names = Buffer.from([...changed].filter((path) => !beyondReach.includes(path)).join('\n'), 'latin1');
    const files = names.length > 0 && (await outputOf(container, `${TAR} -cf - --no-recursion -T -`, names));
    const archive = files ? await blobs.put(await promisify(gzip)(files, { level: 1 })) : undefined;
    const layer = { archive, removed: removed.map((path) => Buffer.from(path, 'latin1').toString()) };
    const processes = processesIn(running, own);
    return {
      layers: archive || removed.length > 0 ? [...before.layers, layer] : before.layers,
      processes,
      serving: isServing(running, own) || Object.keys(container.services ?? {}).length > 0,
      unsaved: [...new Set([...before.unsaved, ...beyondReach])],
      missing: before.missing.filter((what) => !processes.some(({ command }) => command.join(' ') === what)),
    };
  } catch (error) {
    const what = `its files outside the working copy (${messageOf(error).replace(/\.$/, '')})`;
    return { ...before, unsaved: [...new Set([...before.unsaved, what])] };
  }
}

/** Gives a fresh container the saved files, and starts the saved processes again. The result is that container's state. */
export async function restoreContainer(
  { store, signal, progress }: TaskContext,
  container: Container,
  saved: SavedContainer,
  leaveOut: string[] = [],
): Promise<SavedContainer> {
  if (saved.layers.length > 0) progress?.("Restoring the attempt's container");
  const excluded = leaveOut.map((path) => `--exclude=${path.slice(1)}`);
  for (const { archive, removed } of saved.layers) {
    for (const paths of inBatches(removed))
      await mustRun(container, 'remove what the attempt removed', ['rm', '-rf', '--', ...paths], {
        ...AS_ROOT,
        signal,
      });
    if (!archive) continue;
    const input = await promisify(gunzip)(await store.blobs.get(archive));
    const unpack = ['tar', '--numeric-owner', '-xpf', '-', ...excluded];
    await mustRun(container, "restore the attempt's files", unpack, { ...AS_ROOT, input, signal });
  }
  await startAgain(container, saved.processes, signal);
  const stopped = saved.processes.map(({ command }) => command.join(' '));
  return { ...saved, unsaved: [], missing: [...new Set([...saved.missing, ...saved.unsaved, ...stopped])] };
}

/** What a grading would not find. A process that is started again has lost all that it held in memory. */
export function lostWork(
  { missing, unsaved, processes, serving }: SavedContainer,
  { restored }: { restored: boolean },
): string | undefined {
  const lost = [...missing, ...(restored ? [...unsaved, ...processes.map(({ command }) => command.join(' '))] : [])];
  if (restored && serving) lost.push("the state of its services, or of what the image's ENTRYPOINT started");
  return [...new Set(lost)].map((what) => what.slice(0, 200)).join('; ') || undefined;
}

/** Every saved version of the files whose whole paths are wanted. */
export async function* savedFiles(
  blobs: Blobs,
  saved: SavedContainer | undefined,
  wanted: (path: string) => boolean,
): AsyncIterable<{ path: string; content: Buffer }> {
  for (const { archive } of saved?.layers ?? []) {
    if (!archive) continue;
    const entries = (await import('tar-stream')).default.extract();
    Readable.from([await promisify(gunzip)(await blobs.get(archive))]).pipe(entries);
    for await (const entry of entries) {
      const path = `/${entry.header.name}`;
      if (entry.header.type === 'file' && wanted(path)) yield { path, content: await buffer(entry) };
      else entry.resume();
    }
  }
}

async function outputOf(container: Container, script: string, input?: Buffer): Promise<Buffer> {
  const child = await container.spawn(['sh', '-c', script], AS_ROOT);
  const ended = once(child.stdout, 'end');
  const chunks: Buffer[] = [];
  let bytes = 0;
  child.stdin.end(input);
  child.stderr.resume();
  child.stdout.on('data', (chunk: Buffer) => {
    if (bytes > LAYER_LIMIT_BYTES) return;
    chunks.push(chunk);
    if ((bytes += chunk.length) > LAYER_LIMIT_BYTES) child.kill().catch(() => {});
  });
  const exitCode = await child.exited;
  if (bytes > LAYER_LIMIT_BYTES) throw new Error('one step changed more than 1 GB');
  await ended;
  // Tar gives 1 for a file that a running program changed meanwhile.
  if (exitCode > 1 || bytes === 0) throw new Error("the image's sh, find, comm or tar failed");
  return Buffer.concat(chunks);
}

/** The container as an attempt had it after a step. A command that ran since it was last saved has left work behind. */
export async function savedAt(
  blobs: Blobs,
  { header, outlines }: Journal,
  step = outlines.length - 1,
): Promise<{ state: SavedContainer; checkpoint: Checkpoint }> {
  const saved = outlines[step]?.saved;
  const state = saved ? SavedContainer.parse(await blobs.getJson(saved.container)) : NOTHING_SAVED;
  const since = outlines.slice((saved?.step ?? -1) + 1, step + 1).some(({ kind }) => kind === 'command');
  const unsaved = since ? [...state.unsaved, 'what its commands did outside the working copy'] : state.unsaved;
  return {
    state: { ...state, unsaved },
    checkpoint: outlines[saved?.step ?? -1]?.checkpoint ?? header.snapshot ?? NO_FILES,
  };
}
