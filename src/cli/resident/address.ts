// The launcher loads this before anything else, so it imports little.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { ownCachePath } from '../../host/cache-folder.ts';
import { hashOf } from '../../host/hash.ts';

/** A socket's path has room for this much on macOS, and a longer one is cut short without a word. */
const LONGEST_PATH = 103;
/** What chooses the store and the engine. */
const SETTINGS = /^(TASK_REPLAY_|DOCKER_|CONTAINER_|XDG_)/;
const OPTIONS = {
  json: { type: 'boolean' },
  store: { type: 'string' },
  sandbox: { type: 'string' },
  allow: { type: 'string', multiple: true },
} as const;

export interface ExecRequest {
  command: string;
  json: boolean;
}

/** What a resident answers, as JSON lines. One that hangs up before `begun` has done nothing. */
export type ResidentReply = { begun: true } | { stdout?: string; stderr?: string; exitCode?: number };

/** For a plain `attempt exec`: where the resident for that attempt, build and settings listens, if there is one. */
export function residentFor(args: string[], dist: string): { socket: string; request: ExecRequest } | undefined {
  if (args[0] !== 'attempt' || args[1] !== 'exec' || process.platform === 'win32') return undefined;
  const { values, positionals } = parseArgs({ args: args.slice(2), options: OPTIONS, strict: false });
  const [{ json, ...options }, [attempt, command, ...more]] = [values, positionals];
  if (command === undefined || more.length > 0 || typeof json === 'string') return undefined;
  const program = join(dist, 'resident.cjs');
  const settings = Object.keys(process.env).flatMap((name) =>
    SETTINGS.test(name) ? `${name}=${process.env[name]}` : [],
  );
  const build = [program, statSync(program, { throwIfNoEntry: false })?.ctimeMs];
  const name = hashOf([build, process.cwd(), settings.sort(), attempt, options]).slice(0, 20);
  const socket = ownCachePath('residents', name);
  return Buffer.byteLength(socket) > LONGEST_PATH ? undefined : { socket, request: { command, json: json === true } };
}
