import { shellWords } from '../shell.ts';
import type { RawProcess, Transport } from './transport.ts';

// A shell's `read` takes one byte at a time, so what follows the line is left for the command.
const WAIT_FOR_COMMAND = `task_replay_newline='\n'; IFS= read -r task_replay_command && eval "$task_replay_command"`;
const SHELL_NAME = /^[A-Za-z_]\w*$/;

type Options = Parameters<Transport['exec']>[1];

function commandLine(argv: string[], env: Record<string, string>): string {
  const exports = Object.entries(env).map(([name, value]) => `export ${name}=${shellWords([value])}; `);
  return `${[...exports, `exec ${shellWords(argv)}`].join('').replaceAll('\n', `'"$task_replay_newline"'`)}\n`;
}

/** Execs that were opened before their command was known, since opening one takes a tenth of a second. */
export class SpareExecs {
  private readonly waiting: RawProcess[] = [];

  constructor(private readonly transport: Transport) {}

  /** Has at least so many waiting. */
  async open(count: number): Promise<void> {
    const openOne = async (): Promise<unknown> =>
      this.waiting.push(await this.transport.exec(['sh', '-c', WAIT_FOR_COMMAND], {}));
    await Promise.all(Array.from({ length: Math.max(0, count - this.waiting.length) }, openOne));
  }

  /** A transport for one command, if an exec is waiting that can run it. */
  take({ env = {}, user, terminal }: Options): Pick<Transport, 'exec' | 'causeOfLoss'> | undefined {
    const plain = !user && !terminal && Object.keys(env).every((name) => SHELL_NAME.test(name));
    const spare = plain ? this.waiting.shift() : undefined;
    return (
      spare && {
        causeOfLoss: (waitMs) => this.transport.causeOfLoss(waitMs),
        async exec(argv, options) {
          spare.stdin.write(commandLine(argv, options.env ?? {}));
          return spare;
        },
      }
    );
  }

  close(): void {
    for (const spare of this.waiting.splice(0)) spare.close();
  }
}
