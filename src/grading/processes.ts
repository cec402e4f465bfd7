// The programs that an attempt has left running in its container.
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { exec } from '../sandbox/exec.ts';
import type { Container } from '../sandbox/sandbox.ts';

export const BackgroundProcess = z.object({ command: z.array(z.string()), cwd: z.string(), user: z.string() });
export type BackgroundProcess = z.infer<typeof BackgroundProcess>;

/** Nothing tells when a program that was started again is ready. */
const START_MS = 2000;

/** A record for each process: its id, parent, terminal and user, then its folder, then its arguments. */
export const LIST_PROCESSES = `for folder in /proc/[0-9]*; do
  { read -r stat <$folder/stat; } 2>/dev/null || continue; set -- \${stat##*) }
  printf '\\036%s\\037%s\\037' "\${folder#/proc/} $2 $5 $(stat -c %u:%g $folder)" "$(readlink $folder/cwd)"
  tr '\\0' '\\037' <$folder/cmdline
done 2>/dev/null; :`;

/** The container's first process and its children, and our own helpers. */
const OURS = /^sh -c trap '' INT|^sleep 60$|task-replay/;
const SHELL = /^-?(\S*\/)?(ba|da|a|z)?sh( -\w+| --\S+ \S+)*$/;

function parse(listing: string): (BackgroundProcess & { id: string; parent: string; onTerminal: boolean })[] {
  return Buffer.from(listing, 'latin1')
    .toString()
    .split('\x1e')
    .map((record) => {
      const [numbers = '', cwd = '', ...command] = record.replace(/\p{Cc}+$/u, '').split('\x1f');
      const [id = '', parent = '', terminal, user = ''] = numbers.split(' ');
      return { id, parent, onTerminal: terminal !== '0', user, cwd, command };
    })
    .filter(({ command }) => command.length > 0);
}

/** Those that have outlived their command, and those in a terminal, less what the container had running by itself. */
export function processesIn(listing: string, atStart: string): BackgroundProcess[] {
  const all = parse(listing);
  const own = new Set(parse(atStart).map(({ command }) => command.join(' ')));
  const terminals = new Set(all.filter(({ onTerminal, parent }) => onTerminal && parent === '0').map(({ id }) => id));
  return all
    .filter(({ parent }) => parent === '1' || terminals.has(parent))
    .filter(({ command }) => ![OURS, SHELL].some((kind) => kind.test(command.join(' '))) && !own.has(command.join(' ')))
    .map(({ command, cwd, user }) => ({ command, cwd, user }));
}

/** Whether the image's ENTRYPOINT has a program running. One that it started before handing over to our command is that command's child. */
export function isServing(listing: string, atStart: string): boolean {
  const all = parse(listing);
  const isOurs = ({ command }: BackgroundProcess): boolean =>
    [OURS, /^sleep infinity$/].some((kind) => kind.test(command.join(' ')));
  const handedOverTo = new Set(all.filter((each) => each.parent === '1' && isOurs(each)).map(({ id }) => id));
  return processesIn(atStart, '').length > 0 || all.some((each) => handedOverTo.has(each.parent) && !isOurs(each));
}

/** One that cannot be started, such as a server that has rewritten its own command line, stays missing. */
export async function startAgain(
  container: Container,
  processes: BackgroundProcess[],
  signal?: AbortSignal,
): Promise<void> {
  for (const { command, cwd, user } of processes) {
    const inBackground = ['sh', '-c', 'cd "$0"; "$@" >/dev/null 2>&1 </dev/null &', cwd, ...command];
    await exec(container, inBackground, { user, cwd: '/', signal }).catch(() => {});
  }
  if (processes.length > 0) await sleep(START_MS, undefined, { signal });
}
