// The Docker engine of the tests and benchmarks. As vitest's global set-up, it names it in TASK_REPLAY_TEST_ENGINE.
import { packageFile } from '../../src/host/package-files.ts';
import { openSandbox } from '../../src/sandbox/open.ts';
import { startDaemon, type Engine } from './engine-daemon.ts';
import { docker, makeBaseImages } from './engine-images.ts';
import { claimFolder, say } from './system.ts';

async function buildDefaultImages(dockerHost: string): Promise<void> {
  const sandbox = await openSandbox({ kind: 'docker', dockerHost, storeId: 'rig' });
  try {
    for (const python of [false, true]) await sandbox.image({ type: 'default', python }, { progress: say });
  } finally {
    await sandbox.dispose();
  }
}

/** Debian's Postgres, under the stock image's name. */
export async function makePostgresImage(dockerHost: string): Promise<void> {
  const sandbox = await openSandbox({ kind: 'docker', dockerHost, storeId: 'rig' });
  const context = packageFile('test', 'fixtures', 'postgres');
  const image = await sandbox
    .image({ type: 'dockerfile', context, dockerfile: 'Dockerfile' }, {})
    .finally(() => sandbox.dispose());
  await docker(dockerHost, 'tag', image.id, 'postgres:15');
}

/** The engine that TASK_REPLAY_TEST_ENGINE names, or else a private one, with the default images built. */
export async function startEngine(): Promise<Engine> {
  const named = process.env.TASK_REPLAY_TEST_ENGINE;
  if (named) {
    await buildDefaultImages(named);
    return { host: named, stop: async () => {} };
  }
  const { folder, release } = await claimFolder('engine');
  const daemon = await startDaemon(folder);
  const stop = (): Promise<void> => daemon.stop().finally(release);
  try {
    await makeBaseImages(daemon.host);
    await buildDefaultImages(daemon.host);
  } catch (error) {
    await stop();
    throw error;
  }
  return { host: daemon.host, stop };
}

export default async function setup(): Promise<() => Promise<void>> {
  const engine = await startEngine();
  process.env.TASK_REPLAY_TEST_ENGINE = engine.host;
  return () => engine.stop();
}
