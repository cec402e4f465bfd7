// A grading with Postgres, against Compose, the seed and plain `playwright test`.
import { cp, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { makePostgresImage, startEngine } from '../scripts/rig/engine.ts';
import { harnessVariables } from '../scripts/rig/harnesses.ts';
import { run } from '../scripts/rig/system.ts';
import { freePort } from '../src/host/free-port.ts';
import { packageFile } from '../src/host/package-files.ts';
import { growth } from './growth.ts';
import { compared, ratioOf, timeMs, type Benchmark } from './harness.ts';
import { measuredCommand, passingRun, timeAndMemory, type Measured } from './peak-memory.ts';
import { playwrightIn } from './plain-playwright.ts';

const TASK = packageFile('examples', 'guestbook');
const ROUNDS = 5;

/** Gives the time of one round. Taking the database down afterwards is no part of it. */
async function composeAndTest(folder: string, engine: string): Promise<() => Promise<number>> {
  const [app, port, variables] = [join(folder, 'app'), await freePort(), await harnessVariables(engine)];
  await cp(join(TASK, 'snapshot'), app, { recursive: true });
  await run(['patch', '-p1', '-d', app, '-i', join(TASK, 'solution.patch')]);
  await run(['npm', 'install', '--prefix', app, '--no-package-lock']);
  // The private engine has no bridge. A check through the socket file would pass while the schema is still loading.
  const onHost = `services: {db: {network_mode: host, ports: !reset [], environment: {PGPORT: '${port}'},
    healthcheck: {test: [CMD, pg_isready, -h, localhost]}}}`;
  await writeFile(join(app, 'compose.override.yaml'), onHost);
  const compose = (...args: string[]): Promise<string> =>
    run(['docker', 'compose', '--project-directory', app, '--project-name', `tr-bench-${port}`, ...args], variables);
  const env = { DATABASE_URL: `postgres://postgres:guestbook@localhost:${port}/postgres` };
  const server = { command: 'node db/seed.js && node server.js', cwd: app, env };
  const test = await playwrightIn(join(folder, 'tests'), join(TASK, 'grader'), server);
  return () => timeMs(() => compose('up', '--wait').then(test)).finally(() => compose('down', '--volumes'));
}

const benchmark: Benchmark = async (scale) => {
  const folder = await mkdtemp(join(tmpdir(), 'tr-bench-'));
  const engine = await startEngine();
  try {
    await makePostgresImage(engine.host);
    const [flags, env] = [['--sandbox=docker', '--store', join(folder, 'store')], { DOCKER_HOST: engine.host }];
    const grade = async (): Promise<number> => (await measuredCommand(['grade', TASK, '--solution', ...flags], env)).ms;
    const runOf = (count: number): Promise<Measured> =>
      passingRun([TASK, '--baseline=solution', `--attempts=${count}`, '--workers=1', ...flags], count, env);
    await grade();
    if (scale > 1) {
      const [few, many] = [await runOf(ROUNDS), await runOf(ROUNDS * scale)];
      return growth(timeAndMemory('a run with Postgres', few), timeAndMemory('a run with Postgres', many), scale);
    }
    const peer = await composeAndTest(folder, engine.host);
    const [ours, theirs]: [number[], number[]] = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      theirs.push(await peer());
      ours.push(await grade());
    }
    const eachMs = (await runOf(ROUNDS)).ms / ROUNDS;
    return [
      ratioOf('grade with Postgres', compared(ours, theirs), 0.5),
      ratioOf(`each of a run of ${ROUNDS}, with one worker`, compared([eachMs], theirs), 0.5),
    ];
  } finally {
    await engine.stop();
    await rm(folder, { recursive: true, force: true });
  }
};

export default benchmark;
