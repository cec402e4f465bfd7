import { Transform, type Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { machineFault } from '../../model/errors.ts';
import type { ContainerProcess, SpawnOptions } from '../sandbox.ts';
import type { ControlShells } from './control-shell.ts';
import { Markers } from './markers.ts';
import type { Transport } from './transport.ts';

const KILLED = 137;
const [START_LIMIT_MS, LOOK_MS] = [180_000, 50];
const IN_BEST_SHELL = 'command -v bash >/dev/null 2>&1 && exec bash -c "$1"; exec sh -c "$1"';

/** An exec's own end waits for every child that holds its output, so a wrapper reports the start and the exit code. */
function wrap(command: string | string[], { cwd, terminal }: SpawnOptions, markers: Markers): string[] {
  const tell = (word: string): string => `${markers.send(word)} >&2`;
  const size = terminal ? `stty cols ${terminal.columns} rows ${terminal.rows} 2>/dev/null; ` : '';
  const enter = `${size}cd "$0" 2>/dev/null || { ${tell('no-folder')}; exit 1; }; ${tell('started')}`;
  const become = typeof command === 'string' ? IN_BEST_SHELL : 'exec "$@"';
  const run = terminal ? become : `(${become}); code=$?; ${tell('$code')}; exit $code`;
  return ['sh', '-c', `${enter}; ${run}`, cwd ?? '.', ...[command].flat()];
}

/**
 * Stops, then kills, every process that inherited the mark, with their children and sessions.
 * It uses builtins only, so it works in any image, and when no process can be forked.
 */
function killScript(mark: string): string {
  return `found=' '; grew=1
while [ $grew = 1 ]; do grew=0
  for folder in /proc/[0-9]*; do pid=\${folder#/proc/}
    case "$found 1 $$ " in *" $pid "*) continue;; esac
    read -r line <$folder/stat || continue
    set -- \${line##*) }
    case $found in *" $2 "*|*" $4 "*) ;; *) marked=
      while read -r line || [ -n "$line" ]; do case $line in *${mark}*) marked=1; break;; esac; done <$folder/environ
      [ -n "$marked" ] || continue;;
    esac
    kill -STOP $pid; found="$found$pid "; grew=1
  done
done
kill -KILL $found`;
}

function withoutMarkers(source: Readable, markers: Markers, onMessage: (message: string) => void): Readable {
  const filter = new Transform({
    highWaterMark: 2 ** 18,
    transform(chunk: Buffer, _encoding, done) {
      for (const part of markers.split(chunk)) {
        if (typeof part === 'string') onMessage(part);
        else this.push(part);
      }
      done();
    },
    flush: (done) => done(null, markers.flush()),
  });
  return source.pipe(filter);
}

export async function spawnProcess(
  transport: Pick<Transport, 'exec' | 'causeOfLoss'>,
  control: ControlShells,
  command: string | string[],
  options: SpawnOptions,
): Promise<ContainerProcess> {
  const markers = new Markers();
  const { user, terminal } = options;
  const env = { ...(terminal && { TERM: 'xterm-256color' }), ...options.env, TASK_REPLAY_PROCESS: markers.token };
  const raw = await transport.exec(wrap(command, options, markers), { env, user, terminal });

  let [onStart, onExit] = [(_message: string): void => {}, (_code: number): void => {}];
  const started = new Promise<string>((resolve) => (onStart = resolve));
  const reported = new Promise<number>((resolve) => (onExit = resolve));
  let [killed, hasReported] = [false, false];
  const source = terminal ? raw.stdout : raw.stderr;
  const filtered = withoutMarkers(source, markers, (message) => {
    if (!/^\d+$/.test(message)) return onStart(message);
    hasReported = true;
    onExit(Number(message));
  });
  const [stdout, stderr] = terminal ? [filtered, raw.stderr] : [raw.stdout, filtered];

  const closed = finished(source);
  const timer = setTimeout(() => raw.close(), START_LIMIT_MS);
  // Both streams share one connection. Output that overtakes the marker blocks it until the caller reads, and shows the start too.
  const look = setInterval(() => stdout.readableLength >= stdout.readableHighWaterMark && onStart('started'), LOOK_MS);
  const start = await Promise.race([started, closed]).finally(() => [timer, look].forEach(clearTimeout));
  if (start === 'no-folder')
    throw machineFault('no-such-folder', `The sandbox has no folder ${options.cwd} to run in.`);
  if (start !== 'started') {
    const said = [stdout, stderr].map((stream) => String(stream.read() ?? '')).join('');
    const refusal = machineFault('cannot-spawn', `The container cannot run sh. ${said.slice(0, 500).trim()}`);
    throw (await transport.causeOfLoss(2000)) ?? refusal;
  }

  const unreported = async (): Promise<number> => {
    if (hasReported || killed) return KILLED;
    const code = await raw.exitCode();
    if (code !== undefined && code !== KILLED) return code;
    const cause = await transport.causeOfLoss(2000);
    if (cause?.code === 'container-removed' || (!cause && code === KILLED)) return KILLED;
    throw cause ?? machineFault('connection-lost', 'The connection to a command in the container broke. Try again.');
  };
  const exited = Promise.race([reported, closed.then(unreported)]);
  // Whoever awaits it still gets the failure.
  exited.catch(() => {});
  return {
    stdin: raw.stdin,
    stdout,
    stderr,
    exited,
    resize: (columns, rows) => raw.resize(columns, rows),
    async kill() {
      killed = true;
      await control.text(killScript(markers.token)).catch(async (error: unknown) => {
        if (!(await transport.causeOfLoss(0))) throw error;
      });
      onExit(KILLED);
    },
  };
}
