// Between two jobs, the grader's container is cleared of the first, and then searched for anything else that it left.
// This runs only in a container of its own, on Linux.
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { EVENTS_FILE, RUN_FOLDER } from './run-folder.ts';

const STARTED = join(RUN_FOLDER, 'started');
const OURS = [STARTED, EVENTS_FILE, join(RUN_FOLDER, 'node_modules'), join(RUN_FOLDER, 'package.json')];
const CLEARED = [RUN_FOLDER, '/tmp'];
/** The app's container has the very same files, and the engine touches them as that starts. */
const SHARED = ['/etc/hosts', '/etc/hostname', '/etc/resolv.conf'];

/** Those that something in the container started. The host's own have no parent here. */
function childProcesses(): string[] {
  return readdirSync('/proc').filter((pid) => {
    try {
      return /^\d+$/.test(pid) && /\) [^Z] [1-9][^)]*$/.test(readFileSync(`/proc/${pid}/stat`, 'latin1'));
    } catch {
      return false;
    }
  });
}

/** The app's too, since the network is shared. */
function hasSockets(): boolean {
  const tables = ['tcp', 'tcp6', 'udp', 'udp6'].map((name) => `/proc/net/${name}`).filter(existsSync);
  return tables.some((table) => readFileSync(table, 'latin1').trim().includes('\n'));
}

function sharedFiles(): string {
  const described = SHARED.filter(existsSync).map((path) => {
    const { mode, uid, gid } = statSync(path);
    return [path, mode, uid, gid, readFileSync(path, 'latin1')];
  });
  return JSON.stringify(described);
}

/** Compiled code holds no value of any run. */
function hasChangedFiles(): boolean {
  const skipped = ['/proc', '/sys', '/dev', ...SHARED, EVENTS_FILE, process.env.TASK_REPLAY_CODE_CACHE ?? '/proc'];
  const closed = ['-type', 'd', '!', '-executable'];
  const prune = [...skipped.map((path) => ['-path', path]), closed].flatMap((test) => [...test, '-prune', '-o']);
  const others = CLEARED.flatMap((path) => ['!', '-path', path]);
  // A layered disk touches a folder's change time as it first writes below it.
  const changed = ['(', '-newer', STARTED, '-o', '!', '-type', 'd', '-cnewer', STARTED, ')'];
  const args = ['/', '/dev/shm', '-xdev', ...prune, ...others, ...changed, '-print', '-quit'];
  const { status, stdout } = spawnSync('find', args);
  return status !== 0 || stdout.length > 0;
}

/** Call it once the runner has been started. It gives the function that clears the container, and says whether it is as new. */
export function noteStart(): () => boolean {
  writeFileSync(STARTED, '');
  const [first, shared] = [childProcesses(), sharedFiles()];
  return () => {
    if (childProcesses().some((pid) => !first.includes(pid)) || hasSockets()) return false;
    const paths = CLEARED.flatMap((folder) => readdirSync(folder).map((name) => join(folder, name)));
    for (const path of paths.filter((each) => !OURS.includes(each))) rmSync(path, { recursive: true, force: true });
    return sharedFiles() === shared && !hasChangedFiles();
  };
}
