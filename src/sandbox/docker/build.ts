import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import stripAnsi from 'strip-ansi';
import { findProgram } from '../../host/programs.ts';
import { machineFault } from '../../model/errors.ts';
import type { Work } from '../../model/work.ts';
import { DOCKERFILE_NAME } from './build-context.ts';
import type { Endpoint } from './endpoint.ts';
import { LONG_CALL_LIMIT_MS, type Engine } from './engine.ts';
import { follow } from './progress.ts';
import { credentialsFor, type Credentials } from './credentials.ts';
import type { Build } from './image-names.ts';

const LOG_KEPT_CHARACTERS = 3000;
const BUILDKIT_ONLY = [
  /^\s*RUN\s+--(mount|network|security)/im,
  /^\s*(COPY|ADD)\s.*--(link|chmod|parents|exclude|checksum|keep-git-dir)/im,
  /^\s*(RUN|COPY)\s.*<<-?["']?\w/im,
  // The engine's own builder leaves these empty, so the build would fetch for no architecture.
  /^\s*(ARG\s+(TARGET|BUILD)(PLATFORM|OS|ARCH)\s*$|FROM\s.*\$\{?(TARGET|BUILD)(PLATFORM|OS|ARCH)\b)/im,
];

export function needsBuildKit(dockerfile: string): boolean {
  return BUILDKIT_ONLY.some((syntax) => syntax.test(dockerfile));
}

type Builder = (engine: Engine, build: Build, work: Work, log: (text: string) => void) => Promise<string | undefined>;

async function loginsFor(dockerfile: string): Promise<Record<string, Credentials>> {
  const bases = [...dockerfile.matchAll(/^\s*FROM\s+(?:--\S+\s+)*(\S+)/gim)].map(([, name = '']) => name);
  const logins = await Promise.all([...new Set(bases)].map((name) => credentialsFor(name)));
  return Object.fromEntries(logins.map((login) => [login.serveraddress, login]));
}

const withEngine: Builder = async (engine, { name, tag, context, args, target }, work, log) => {
  const options = {
    t: tag,
    dockerfile: DOCKERFILE_NAME,
    buildargs: args ?? {},
    ...(target && { target }),
    forcerm: true,
    networkmode: await engine.outsideNetwork(),
    registryconfig: (await loginsFor(context.dockerfile)) as never,
    abortSignal: work.signal,
  };
  return engine.call(
    `build ${name}`,
    async (client) =>
      follow(await client.buildImage(context.archive(), options), work, ({ stream }) => log(stream ?? '')),
    LONG_CALL_LIMIT_MS,
  );
};

function connectionFlags({ host, tls }: Endpoint): string[] {
  if (!tls) return ['--host', host];
  const files = Object.entries({ tlscacert: 'ca.pem', tlscert: 'cert.pem', tlskey: 'key.pem' })
    .filter(([, file]) => existsSync(join(tls.folder, file)))
    .map(([flag, file]) => `--${flag}=${join(tls.folder, file)}`);
  return ['--host', host, tls.verify ? '--tlsverify' : '--tls', ...files];
}

/** BuildKit needs a session with its client, which the docker command has. */
const withBuildKit: Builder = async (engine, { tag, context, args = {}, target, platform }, { signal }, log) => {
  const docker = findProgram(['docker']);
  if (!docker) return 'it uses BuildKit, so the docker command must be on PATH';
  const flags = [
    ...Object.entries(args).map(([name, value]) => `--build-arg=${name}=${value}`),
    ...(target ? [`--target=${target}`] : []),
    ...(platform ? [`--platform=${platform}`] : []),
    ...((await engine.outsideNetwork()) === 'host' ? ['--network=host'] : []),
  ];
  const argv = [
    ...connectionFlags(engine.endpoint),
    'build',
    '--progress=plain',
    '-t',
    tag,
    '-f',
    DOCKERFILE_NAME,
    ...flags,
    '-',
  ];
  const env = { ...process.env, DOCKER_BUILDKIT: '1', DOCKER_CONTEXT: '', BUILDX_BUILDER: '' };
  const child = spawn(docker, argv, { env, signal, timeout: LONG_CALL_LIMIT_MS, windowsHide: true });
  context
    .archive()
    .on('error', () => child.kill())
    .pipe(child.stdin)
    .on('error', () => {});
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding('utf8').on('data', log);
  await once(child, 'close');
  return child.exitCode === 0 ? undefined : 'docker build failed';
};

export async function buildImage(engine: Engine, build: Build, work: Work): Promise<void> {
  let tail = '';
  const log = (text: string): void => {
    tail = (tail + stripAnsi(text)).slice(-LOG_KEPT_CHARACTERS);
    const step = /^(?:Step |#\d+ \[\D*)(\d+)\/(\d+)/m.exec(text);
    if (step) work.progress?.(`Building ${build.name}: step ${step[1]} of ${step[2]}`);
  };
  work.progress?.(`Building ${build.name}`);
  const builder = build.platform || needsBuildKit(build.context.dockerfile) ? withBuildKit : withEngine;
  const failure = await builder(engine, build, work, log);
  if (!failure) return;
  throw (
    (await engine.death()) ??
    machineFault('build-failed', `Docker could not build ${build.name}: ${failure}\n${tail.trim()}`)
  );
}
