import { posix } from 'node:path';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { pack, type Pack } from 'tar-stream';
import { BoundedOutput } from '../../host/bounded-output.ts';
import { hasRawBytes } from '../../host/file-names.ts';
import { machineFault } from '../../model/errors.ts';
import type { FileEntry } from '../../model/files.ts';
import { cutMiddle } from '../../model/wording.ts';
import { checkInside, foldersAbove } from '../paths.ts';
import type { Container } from '../sandbox.ts';
import { inBatches, shellWords } from '../shell.ts';
import type { ControlShells } from './control-shell.ts';

type Entries = Iterable<FileEntry> | AsyncIterable<FileEntry>;

const WRITE_LIMIT_MS = 30 * 60_000;
const [SMALL_BYTES, HEADER_BYTES] = [2 ** 15, 512];
// In Podman and in Red Hat's images / is read-only, even for root when it has no capabilities.
// -o: the container's user owns the files. -m: its own clock dates them, so that a build sees them as new.
const UNPACK = '{ mkdir -p "$0" || chmod u+w /; } 2>/dev/null; mkdir -p "$0" && cd "$0" && tar -xomf -';

/** As git does, it takes away the folders that this empties. */
export async function removeFiles(control: ControlShells, folder: string, paths: string[]): Promise<void> {
  for (const batch of inBatches(paths)) {
    const parents = [...new Set(batch.flatMap((path) => foldersAbove(path).slice(-1)))];
    const said = await control.text(`(cd ${shellWords([folder])} || exit
rm -rf -- ${shellWords(batch)} 2>&1; rmdir -p -- ${shellWords(parents)})`);
    if (said) throw machineFault('cannot-write', `Files in ${folder} cannot be removed: ${said.slice(0, 1000).trim()}`);
  }
}

/** tar-stream writes names as UTF-8 only. A file with any other name travels under a plain one, and joins `renames`. */
async function fill(archive: Pack, entries: Entries, renames: Map<string, string>): Promise<void> {
  for await (const { path, mode, content } of entries) {
    const name = hasRawBytes(checkInside(path)) ? `.task-replay-${renames.size}` : path;
    if (name !== path) renames.set(name, path);
    const bytes = Buffer.from(content.buffer, content.byteOffset, content.byteLength);
    await new Promise<void>((resolve, reject) => {
      const done = (error?: Error | null): void => (error ? reject(error) : resolve());
      if (mode === 'symlink') archive.entry({ name, type: 'symlink', linkname: bytes.toString() }, done);
      else archive.entry({ name, mode: mode === 'executable' ? 0o755 : 0o644 }, bytes, done);
    });
  }
  archive.finalize();
}

const unwritten = (folder: string, said: string): Error =>
  machineFault('cannot-write', `Files cannot be written to ${folder}: ${said.trim()}`);

/** A few small files travel in a line to a shell that is open already, which spares them an exec. */
async function unpackInShell(control: ControlShells, folder: string, archive: Readable): Promise<void> {
  const octal = (byte: string): string => `\\${byte.charCodeAt(0).toString(8).padStart(3, '0')}`;
  const format = (await buffer(archive)).toString('latin1').replace(/[^\w ]/g, octal);
  const unpack = `{ printf '${format}' | ${shellWords(['sh', '-c', UNPACK, folder])}; } 2>&1`;
  const refusal = await control.text(`said=$( ${unpack} ) || printf '%s ' "$said"`);
  if (refusal) throw unwritten(folder, cutMiddle(refusal, 2000));
}

async function unpackInExec(container: Container, folder: string, archive: Readable): Promise<void> {
  const tar = await container.spawn(['sh', '-c', UNPACK, folder]);
  const said = new BoundedOutput(2000);
  tar.stdout.resume();
  tar.stderr.on('data', (chunk: Buffer) => said.add(chunk));
  archive.on('error', () => tar.stdin.end()).pipe(tar.stdin);
  const timer = setTimeout(() => void tar.kill().catch(() => {}), WRITE_LIMIT_MS);
  try {
    if ((await tar.exited) !== 0) throw unwritten(folder, said.toString());
  } finally {
    clearTimeout(timer);
    tar.stdin.end();
  }
}

function isSmall(entries: Entries): boolean {
  if (!Array.isArray(entries)) return false;
  return entries.reduce((sum, { content }: FileEntry) => sum + content.length + HEADER_BYTES, 0) <= SMALL_BYTES;
}

export async function writeFiles(
  container: Container,
  control: ControlShells,
  folder: string,
  entries: Entries,
): Promise<void> {
  const [archive, renames] = [pack(), new Map<string, string>()];
  const bytes = Readable.from(archive, { objectMode: false }).on('error', () => {});
  const unpacked = isSmall(entries) ? unpackInShell(control, folder, bytes) : unpackInExec(container, folder, bytes);
  try {
    await Promise.race([unpacked, fill(archive, entries, renames).then(() => unpacked)]);
  } finally {
    archive.destroy();
  }
  for (const [name, path] of renames) {
    const [parent, move] = [shellWords([posix.dirname(path)]), shellWords([name, path])];
    const refusal = await control.text(
      `(cd ${shellWords([folder])} && mkdir -p -- ${parent} && mv -f -- ${move}) 2>&1`,
    );
    if (refusal) throw unwritten(folder, refusal);
  }
}
