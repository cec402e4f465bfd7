import { connect } from 'node:net';
import { createInterface } from 'node:readline';
import { residentFor, type ResidentReply } from './address.ts';

const LOST = {
  code: 'resident-lost',
  message: 'The process that ran the command has ended. The next command records whatever this one changed.',
};

/** Has a resident run the command, if one is waiting for it, and says whether it did. */
export async function runInResident(args: string[], dist: string): Promise<boolean> {
  const resident = residentFor(args, dist);
  if (!resident) return false;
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
