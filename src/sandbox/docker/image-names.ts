import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import manifest from '../../../package.json' with { type: 'json' };
import { hashOf } from '../../host/hash.ts';
import { packageFile } from '../../host/package-files.ts';
import { badInput } from '../../model/errors.ts';
import { LIFELINE_COMMAND } from '../remote/lifeline.ts';
import type { Image, ImageSource } from '../sandbox.ts';
import type { BuildContext } from './build-context.ts';

export const HUB = 'docker.io';

const IMAGE_NAME = /^[a-z\d][\w.-]*(:\d+(?=\/))?(\/[a-z\d][\w.-]*)*(:\w[\w.-]*)?(@sha256:[a-f\d]{64})?$/i;

export interface Build {
  /** What to call it in a message. */
  name: string;
  tag: string;
  context: BuildContext;
  args?: Record<string, string>;
  target?: string;
  /** Set only where it is not the engine's own. */
  platform?: string;
}

/** Everything that we build is named so, and can be removed at any time. */
export const tagFor = (kind: string, ...content: unknown[]): string =>
  `task-replay/${kind}:${hashOf(content).slice(0, 24)}`;

/** A name becomes part of a URL. */
export function checkImageName(name: string): string {
  if (name.length < 512 && IMAGE_NAME.test(name)) return name;
  throw badInput(
    'bad-image-name',
    `${JSON.stringify(name.slice(0, 200))} is not an image's name. Write it as NAME:TAG.`,
  );
}

/** `version` is a tag or a digest. */
export function parseImageName(name: string): { registry: string; repository: string; version: string } {
  const [tagged = '', digest] = name.split('@');
  const [, path = tagged, tag = 'latest'] = /^(.*):([^/:]+)$/.exec(tagged) ?? [];
  const [first = '', ...rest] = path.split('/');
  const hasRegistry = rest.length > 0 && (/[.:]/.test(first) || first === 'localhost');
  const [registry, repository] = hasRegistry
    ? [first.replace(/^index\.(?=docker\.io$)/, ''), rest.join('/')]
    : [HUB, path];
  const isOfficial = registry === HUB && !repository.includes('/');
  return { registry, repository: isOfficial ? `library/${repository}` : repository, version: digest ?? tag };
}

/** In full, and without its version. */
export function repositoryOf(name: string): string {
  const { registry, repository } = parseImageName(name);
  return `${registry}/${repository}`;
}

interface ImageConfig {
  WorkingDir?: string;
  User?: string;
  Entrypoint?: string | string[] | null;
  Cmd?: string[] | null;
  ExposedPorts?: object | null;
  Volumes?: object | null;
  Labels?: Record<string, string> | null;
}

export function imageOf(id: string, config?: ImageConfig | null): Image {
  const { WorkingDir: workdir, User: user, Entrypoint, Cmd: command } = config ?? {};
  // An image that we saved from a container has that container's first process, in place of its base's.
  const entrypoint = [Entrypoint ?? []].flat();
  const ports = Object.keys(config?.ExposedPorts ?? {})
    .filter((port) => !port.endsWith('/udp'))
    .map((port) => Number.parseInt(port, 10));
  const volumes = Object.keys(config?.Volumes ?? {});
  const devcontainerLabel = config?.Labels?.['devcontainer.metadata'];
  const isOurs = entrypoint.at(-1) === LIFELINE_COMMAND.at(-1);
  return {
    id,
    ...(workdir && { workdir }),
    ...(user && { user }),
    ...(!isOurs && entrypoint.length > 0 && { entrypoint }),
    ...(!isOurs && command?.length && { command }),
    ...(ports.length > 0 && { ports }),
    ...(volumes.length > 0 && { volumes }),
    ...(devcontainerLabel && { devcontainerLabel }),
  };
}

/** Reads what a build depends on, and names its result. It needs no engine. */
export async function planBuild(source: Exclude<ImageSource, { type: 'named' }>): Promise<Build> {
  const { readBuildContext } = await import('./build-context.ts');
  if (source.type === 'dockerfile') {
    const { args, target } = source;
    const name = resolve(source.context, source.dockerfile);
    const context = await readBuildContext(source.context, name);
    return { name, context, args, target, tag: tagFor('build', context.hash, args, target) };
  }
  const inCheckout = packageFile('runtime', 'image');
  const folder = existsSync(inCheckout) ? inCheckout : packageFile('dist', 'runtime', 'image');
  const context = await readBuildContext(folder, join(folder, 'Dockerfile'));
  const args = { PLAYWRIGHT_VERSION: manifest.dependencies['@playwright/test'] };
  const target = source.python ? 'python' : 'default';
  return { name: 'the default image', context, args, target, tag: tagFor(target, context.dockerfile, args) };
}
