import { once } from 'node:events';
import { Duplex } from 'node:stream';
import { machineFault } from '../../model/errors.ts';
import type { Container } from '../sandbox.ts';

const NO_TOOL = 69;

// Each prints one byte once it has connected, and then copies both ways.
const NODE = `const attempt = (host, ...others) => {
  const socket = require('net').connect({ host, port: +process.argv[1], allowHalfOpen: true, noDelay: true });
  socket.on('error', () => (others.length ? attempt(...others) : process.exit(1))).on('connect', () => {
    others = [];
    process.stdout.write('+');
    process.stdin.pipe(socket).on('end', () => process.stdout.write('', () => process.exit())).pipe(process.stdout);
  });
};
attempt('127.0.0.1', '::1');`;
const BASH = `exec 3<>/dev/tcp/127.0.0.1/$0 || exec 3<>/dev/tcp/::1/$0 || exit 1
printf +; exec 4<&0; cat <&4 >&3 2>/dev/null & cat <&3; kill $!`;
const CHOOSE = `has() { command -v "$1" >/dev/null 2>&1; }
node=\${TASK_REPLAY_NODE:-node}
has "$node" && NODE_OPTIONS= exec "$node" -e "$1" "$0"
has bash && exec bash -c "$2" "$0"
has nc || exit ${NO_TOOL}
nc 127.0.0.1 "$0" </dev/null >/dev/null && printf + && exec nc 127.0.0.1 "$0"`;

/** Reaches a port over an exec stream, which needs no published port and works on a remote engine. */
export async function connectThrough(container: Container, port: number): Promise<Duplex> {
  const relay = await container.spawn(['sh', '-c', CHOOSE, String(port), NODE, BASH]);
  relay.stderr.resume();
  // A stream that has already ended, empty, is never said to be readable.
  await Promise.race([once(relay.stdout, 'readable'), once(relay.stdout, 'end')]);
  if (relay.stdout.read(1) === null) {
    throw (await relay.exited) === NO_TOOL
      ? machineFault('cannot-forward', 'To reach a port, the image needs node, bash or nc. Add one to it.')
      : machineFault('connection-refused', `Nothing listens on port ${port} in the sandbox.`);
  }
  const socket = new Duplex({
    read: () => void relay.stdout.resume(),
    write: (chunk: Buffer, _encoding, done) => void relay.stdin.write(chunk, () => done()),
    final(done) {
      relay.stdin.end();
      done();
    },
    destroy(error, done) {
      if (!relay.stdout.readableEnded) relay.kill().catch(() => {});
      relay.stdout.resume();
      done(error);
    },
  });
  relay.stdout.on('end', () => socket.push(null));
  relay.stdout.on('data', (chunk: Buffer) => {
    if (!socket.destroyed && !socket.push(chunk)) relay.stdout.pause();
  });
  return socket;
}
