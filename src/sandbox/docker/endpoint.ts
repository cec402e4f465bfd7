import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import * as z from 'zod';
import { sha256 } from '../../host/hash.ts';
import { decodeText } from '../../host/text-file.ts';
import { badInput, messageOf } from '../../model/errors.ts';

export interface Endpoint {
  /** As DOCKER_HOST. */
  host: string;
  /** Who named it. A usual place has none. */
  source?: string;
  tls?: { folder: string; verify: boolean };
}

export interface Surroundings {
  env: NodeJS.ProcessEnv;
  home: string;
  platform: NodeJS.Platform;
}

export const thisMachine = (): Surroundings => ({ env: process.env, home: homedir(), platform: process.platform });

const DockerConfig = z.object({
  currentContext: z.string().nullish(),
  auths: z
    .record(z.string(), z.object({ auth: z.string().optional(), identitytoken: z.string().optional() }))
    .nullish(),
  credsStore: z.string().nullish(),
  credHelpers: z.record(z.string(), z.string()).nullish(),
});
const Context = z.object({
  Endpoints: z.object({ docker: z.object({ Host: z.string(), SkipTLSVerify: z.boolean().optional() }) }),
});

function readJson<Value>(path: string, schema: z.ZodType<Value>): Value {
  try {
    return schema.parse(JSON.parse(decodeText(readFileSync(path)).trim() || '{}'));
  } catch (error) {
    const cause = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error);
    throw badInput('bad-docker-config', `${path} cannot be read (${cause}). Mend it, or set DOCKER_HOST.`, error);
  }
}

const configFolder = ({ env, home }: Surroundings): string => env.DOCKER_CONFIG || join(home, '.docker');

export function readDockerConfig(where: Surroundings): z.infer<typeof DockerConfig> {
  const path = join(configFolder(where), 'config.json');
  return existsSync(path) ? readJson(path, DockerConfig) : {};
}

function fromHost(host: string, source: string, where: Surroundings): Endpoint {
  const { DOCKER_TLS_VERIFY, DOCKER_TLS, DOCKER_CERT_PATH } = where.env;
  const address = host.includes('://') ? host.trim() : `tcp://${host.trim()}`;
  if (!address.startsWith('tcp://') || !(DOCKER_TLS_VERIFY || DOCKER_TLS)) return { host: address, source };
  return {
    host: address,
    source,
    tls: { folder: DOCKER_CERT_PATH || configFolder(where), verify: !!DOCKER_TLS_VERIFY },
  };
}

function fromContext(name: string, where: Surroundings): Endpoint {
  const folderOf = (kind: string): string => join(configFolder(where), 'contexts', kind, sha256(name));
  const [meta, certificates] = [join(folderOf('meta'), 'meta.json'), join(folderOf('tls'), 'docker')];
  if (!existsSync(meta)) {
    throw badInput(
      'no-such-context',
      `The Docker context ${name} does not exist. Choose one with \`docker context use\`.`,
    );
  }
  const { Host: host, SkipTLSVerify: skip } = readJson(meta, Context).Endpoints.docker;
  const secure = host.startsWith('tcp://') && (skip || existsSync(certificates));
  return {
    host,
    source: `the Docker context ${name}`,
    ...(secure && { tls: { folder: certificates, verify: !skip } }),
  };
}

function usualPlaces({ env, home, platform }: Surroundings): string[] {
  if (platform === 'win32') {
    const pipes = ['docker_engine', 'dockerDesktopLinuxEngine', 'podman-machine-default'];
    return pipes.map((name) => `npipe:////./pipe/${name}`);
  }
  const below = (folder: string | undefined, ...paths: string[]): string[] =>
    folder ? paths.map((path) => join(folder, path)) : [];
  return [
    '/var/run/docker.sock',
    ...below(env.XDG_RUNTIME_DIR, 'docker.sock'),
    ...below(home, '.docker/run/docker.sock', '.docker/desktop/docker.sock', '.orbstack/run/docker.sock'),
    ...below(home, '.colima/default/docker.sock', '.config/colima/default/docker.sock', '.rd/docker.sock'),
    ...below(env.XDG_RUNTIME_DIR, 'podman/podman.sock'),
    ...below(platform === 'darwin' ? env.TMPDIR : undefined, 'podman/podman-machine-default-api.sock'),
    ...below(home, '.local/share/containers/podman/machine/podman.sock'),
    '/run/podman/podman.sock',
  ].map((path) => `unix://${path}`);
}

/** Where to look for an engine, in the docker command's order. An engine that the user named is the only one tried. */
export function findEndpoints(setting: string | undefined, where: Surroundings = thisMachine()): Endpoint[] {
  if (setting) return [fromHost(setting, 'the Docker host setting', where)];
  if (where.env.DOCKER_HOST) return [fromHost(where.env.DOCKER_HOST, 'DOCKER_HOST', where)];
  const context = where.env.DOCKER_CONTEXT || readDockerConfig(where).currentContext;
  if (context && context !== 'default') return [fromContext(context, where)];
  return usualPlaces(where).map((host) => ({ host }));
}
