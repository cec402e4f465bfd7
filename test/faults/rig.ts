// What every scenario of injected faults works with. It needs no test runner, so `npm run faults` shares it.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, readFile, realpath, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { docker } from '../../scripts/rig/engine-images.ts';
import { waitFor } from '../../scripts/rig/system.ts';
import { sha256 } from '../../src/host/hash.ts';
import { packageFile } from '../../src/host/package-files.ts';

/** What a killed editor leaves in the temporary folder by itself. */
const EDITORS_OWN = /^(vscode-|code-|mcp-|node-compile-cache)/;

export interface Round {
  /** The engine's address. Nothing falls back on another. */
  host: string;
  seed: number;
  rounds: number;
}

/** Gives a line that says what happened, or throws. */
export type Scenario = (rig: Rig) => Promise<string>;

/** A store, a temporary folder and a cache of its own, and the built command line to use them with. */
export class Rig {
  readonly store: string;
  readonly rounds: number;
  host: string;
  /** Runs each command in the namespaces of this process. */
  inside?: number;
  private draws = 0;
  private readonly ends: (() => unknown)[] = [];

  private constructor(
    readonly folder: string,
    private readonly round: Round,
  ) {
    this.store = join(folder, 'disk', 'store');
    this.host = round.host;
    this.rounds = round.rounds;
  }

  static async play(scenario: Scenario, round: Round) {
    const rig = new Rig(await realpath(await mkdtemp(join(tmpdir(), 'tr-faults-'))), round);
    try {
      for (const name of ['tmp', 'disk']) await mkdir(join(rig.folder, name));
      const outcome = await scenario(rig);
      await rig.assertNothingLeft();
      return outcome;
    } finally {
      for (const id of await rig.containers().catch(() => [])) await docker(rig.host, 'rm', '--force', id);
      for (const { pid } of await rig.residents()) process.kill(pid);
      for (const end of rig.ends.reverse()) await end();
      await rm(rig.folder, { recursive: true, force: true, maxRetries: 5 });
    }
  }

  get env() {
    return {
      DOCKER_HOST: this.host,
      TASK_REPLAY_STORE: this.store,
      TASK_REPLAY_CACHE: join(this.folder, 'cache'),
      TMPDIR: join(this.folder, 'tmp'),
    };
  }

  /** From 0 up to 1, fixed by the seed. */
  random() {
    return Number.parseInt(sha256(`${this.round.seed} ${this.draws++}`).slice(0, 8), 16) / 2 ** 32;
  }

  atEnd(end: () => unknown) {
    this.ends.push(end);
  }

  /** Where this process finds a path that the commands see. */
  reach(path: string) {
    return this.inside ? `/proc/${this.inside}/root${path}` : path;
  }

  async write(name: string, files: Record<string, string>) {
    for (const [path, text] of Object.entries(files)) {
      await mkdir(dirname(join(this.folder, name, path)), { recursive: true });
      await writeFile(join(this.folder, name, path), text);
    }
    return join(this.folder, name);
  }

  start(...args: string[]) {
    const enter = this.inside ? ['nsenter', '--mount', `--target=${this.inside}`] : [];
    const [program = '', ...words] = [...enter, process.execPath, packageFile('dist', 'cli.js'), ...args];
    const child = spawn(program, words, { env: { ...process.env, ...this.env } });
    const said = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr'] as const)
      child[name].setEncoding('utf8').on('data', (text: string) => (said[name] += text));
    child.stdin.on('error', () => {});
    const ended = once(child, 'close').then(() => ({ ...said, exitCode: child.exitCode }));
    const kill = () => {
      child.kill('SIGKILL');
      return ended;
    };
    this.atEnd(kill);
    const killAfter = async (ms: number) => {
      await Promise.race([ended, sleep(ms, undefined, { ref: false })]);
      return kill();
    };
    return { child, said, ended, kill, killAfter };
  }

  /** A command that may fail, but only by saying why. */
  async try(...args: string[]): Promise<{ exitCode: number | null; json: any }> {
    const { stdout, stderr, exitCode } = await this.start(...args, '--json').ended;
    assert.match(stdout, /^\{/, `${args.join(' ')} gave no JSON:\n${stderr}`);
    return { exitCode, json: JSON.parse(stdout) };
  }

  async must(...args: string[]) {
    const { exitCode, json } = await this.try(...args);
    assert.equal(exitCode, 0, `${args.join(' ')}: ${JSON.stringify(json)}`);
    return json;
  }

  async containers(...filters: string[]) {
    const all = [`label=task-replay.store=${sha256(this.store).slice(0, 16)}`, ...filters];
    const ids = await docker(this.host, 'ps', '--all', '--quiet', ...all.map((filter) => `--filter=${filter}`));
    return ids.split('\n').filter(Boolean);
  }

  /** `attempt exec` leaves each open attempt one running container for its next command. Any other is a stray. */
  async strayContainers() {
    const lasting = await this.containers('label=task-replay.lasting', 'status=running');
    const attemptOf = (id: string) =>
      docker(this.host, 'inspect', '-f', '{{index .Config.Labels "task-replay.attempt"}}', id);
    const kept = new Map(await Promise.all(lasting.map(async (id) => [await attemptOf(id), id] as const)));
    return (await this.containers()).filter((id) => ![...kept.values()].includes(id));
  }

  /** Call it once the product has started again after the last fault. Its ports are its processes', and end with them. */
  async assertNothingLeft() {
    const left = async () => {
      const stored = await readdir(this.reach(this.store), { recursive: true });
      const waiting = await this.residents();
      const partial = stored.filter((name) => name.includes('.partial'));
      return [
        ...(await this.strayContainers()),
        ...(await this.processes()).filter((line) => !waiting.some(({ pid }) => line.startsWith(`${pid} `))),
        ...(await readdir(this.env.TMPDIR)).filter((name) => !EDITORS_OWN.test(name)),
        ...partial,
      ];
    };
    await waitFor('nothing to be left', async () => assert.deepEqual(await left(), []), 30_000);
  }

  /** The processes that wait for the next `attempt exec` of an open attempt. Any other is a stray. */
  async residents() {
    return (await this.processes()).flatMap((line) => {
      const [, pid, start] = /^(\d+) .*resident\.cjs\0(.*)\0$/.exec(line) ?? [];
      const { attempt = '' } = JSON.parse(start ?? '{}') as Record<string, string>;
      return start && existsSync(this.reach(join(this.store, 'leases', attempt))) ? [{ pid: Number(pid) }] : [];
    });
  }

  /** Whatever a command started has its variables. Only Linux shows them. */
  async processes() {
    const found: string[] = [];
    for (const pid of (await readdir('/proc').catch(() => [])).filter((name) => /^\d+$/.test(name))) {
      const read = (name: string) => readFile(`/proc/${pid}/${name}`, 'utf8').catch(() => '');
      if ((await read('environ')).includes(`TASK_REPLAY_STORE=${this.store}\0`))
        found.push(`${pid} ${await read('cmdline')}`);
    }
    return found;
  }
}

export async function timed<Result>(work: () => Promise<Result>): Promise<[result: Result, ms: number]> {
  const start = performance.now();
  return [await work(), performance.now() - start];
}
