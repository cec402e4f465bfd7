import { readFile } from 'node:fs/promises';
import { connect } from 'node:net';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { isRunning } from '../../host/owner.ts';
import { residentFor, type ResidentReply } from './address.ts';

const START_MS = 2000;
const LOST = {
  code: 'resident-lost',
  message: 'The process that ran the command has ended. The next command records whatever this one changed.',
};

/** While a resident starts, a file with its process id is in its socket's place. */
async function untilStarted(path: string): Promise<void> {
  const isStarting = (): Promise<boolean> =>
    readFile(path, 'latin1').then(
      (pid) => Number(pid) > 0 && isRunning(Number(pid)),
      () => false,
    );
  for (const deadline = Date.now() + START_MS; Date.now() < deadline && (await isStarting());) await sleep(10);
}

/** Has a resident run the command, if one is waiting for it, and says whether it did. */
export async function runInResident(args: string[], dist: string): Promise<boolean> {
  const resident = residentFor(args, dist);
  if (!resident) return false;
  await untilStarted(resident.socket);
  const socket = connect(resident.socket);
  socket.write(`${JSON.stringify(resident.request)}\n`);
  let [hasBegun, exitCode]: [boolean, number | undefined] = [false, undefined];
  const lines = createInterface(socket).on('error', () => {});
  lines.on('line', (line) => {
    const reply = JSON.parse(line) as ResidentReply;
    if ('begun' in reply) {
      hasBegun = true;
      // A second signal finds no listener, and ends the process at once.
      for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(name, () => socket.write('cancel\n'));
      process.stdout.on('error', () => {});
      return;
    }
    if (reply.stderr) process.stderr.write(reply.stderr);
    if (reply.stdout) process.stdout.write(reply.stdout);
    exitCode = reply.exitCode;
  });
  await new Promise((resolve) => socket.on('close', resolve));
  if (!hasBegun) return false;
  if (exitCode === undefined) console.error(LOST.message);
  if (exitCode === undefined && resident.request.json) console.log(JSON.stringify({ error: LOST }));
  process.exitCode = exitCode ?? 3;
  return true;
}
