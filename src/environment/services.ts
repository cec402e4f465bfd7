// From services as Compose writes them to containers. All share the app's network, and nothing of this machine is mounted.
import { existsSync, statSync } from 'node:fs';
import { basename, dirname, join, posix, resolve } from 'node:path';
import { hashOf, sha256 } from '../host/hash.ts';
import { badInput } from '../model/errors.ts';
import type { FileEntry } from '../model/files.ts';
import { at, fields } from '../model/loose-json.ts';
import type { Service } from '../model/service.ts';
import type { Container, ContainerSpec, HealthCheck, Image } from '../sandbox/sandbox.ts';
import { shellWords } from '../sandbox/shell.ts';
import { conditionsOf, readEnvFile, variablesOf } from './compose.ts';
import type { TaskContext } from './environment.ts';
import { afterFirstBoot, isStockDatabase } from './first-boot.ts';
import { readFolder } from './folder.ts';
import { namedImage } from './image-snapshot.ts';

const START_SECONDS = 120;
const UNIT_SECONDS: Record<string, number> = { us: 1e-6, ms: 1e-3, s: 1, m: 60, h: 3600 };
/** These would give a service more of this machine. */
const NEVER_GIVEN = ['privileged', 'cap_add', 'devices', 'pid', 'ipc', 'security_opt'];
/** Each argument is FROM:TO. */
const FORWARD = `const net = require('net');
for (const [from, to] of process.argv.slice(1).map((pair) => pair.split(':').map(Number)))
  net.createServer((near) => require('stream').pipeline(near, net.connect(to, '127.0.0.1'), near, () => {})).listen(from);`;

export interface ServiceSource {
  services: Record<string, Service>;
  /** What their relative paths start from. */
  folder: string;
  /** Where a path of theirs is read, or undefined if they may not have it. */
  locate: (path: string) => string | undefined;
}

interface Built {
  spec: ContainerSpec;
  ports: { target: number; published?: number }[];
}

export async function servicesOf(
  context: TaskContext,
  sources: ServiceSource[],
): Promise<{ services?: Record<string, ContainerSpec>; warnings: string[] }> {
  const [built, warnings] = [new Map<string, Built>(), [] as string[]];
  for (const source of sources) {
    assertNoCircle(source.services);
    for (const [name, service] of Object.entries(source.services))
      built.set(name, await build(context, name, service, source, warnings));
  }
  if (built.size === 0) return { warnings };
  const owners = new Map<number, string>();
  for (const [name, { ports }] of built) {
    for (const { target } of ports) {
      const other = owners.get(target) ?? name;
      if (other !== name)
        throw badInput(
          'service-ports',
          `The services ${other} and ${name} both listen on port ${target}, and they share one network. Give one of them another port, or leave it out.`,
        );
      owners.set(target, name);
    }
  }
  const services = Object.fromEntries([...built].map(([name, { spec }]) => [name, spec]));
  const moved = [...built.values()]
    .flatMap(({ ports }) => ports)
    .filter(({ published }) => published && !owners.has(published));
  if (moved.length > 0) {
    const command = ['node', '-e', FORWARD, ...moved.map(({ published, target }) => `${published}:${target}`)];
    const image = await context.sandbox.image({ type: 'default' }, context);
    services['published-ports'] = {
      image,
      role: 'service-published-ports',
      memoryMb: 256,
      boot: { command },
      health: listening([moved.at(-1)?.published ?? 0]),
    };
  }
  return { services, warnings };
}

async function build(
  context: TaskContext,
  name: string,
  service: Service,
  source: ServiceSource,
  warnings: string[],
): Promise<Built> {
  if (!context.sandbox.capabilities.images)
    throw badInput(
      'needs-engine',
      `The service ${name} runs in an image, which the ${context.sandbox.kind} sandbox cannot start. Start Docker, and use the docker sandbox.`,
    );
  const locate = (path: string): string | undefined => source.locate(resolve(source.folder, path));
  const base = await imageOf(context, name, service, locate);
  const refused = NEVER_GIVEN.filter((key) => service[key]);
  const files = await mountedFiles(service, locate, refused);
  if (refused.length > 0) warnings.push(`The service ${name} is not given ${refused.join(', ')}.`);
  const key = hashOf(files.map(({ path, mode, content }) => [path, mode, sha256(content)]));
  const make = (container: Container): Promise<void> => container.changeFiles('/', { write: files });
  const image =
    files.length > 0 ? await context.sandbox.extend({ ...base, user: 'root' }, { key, make }, context) : base;
  const command = [
    ...(wordsOf(service.entrypoint) ?? base.entrypoint ?? []),
    ...(wordsOf(service.command) ?? (service.entrypoint ? [] : (base.command ?? []))),
  ];
  const listed = (service.ports ?? []).flatMap(portOf);
  const ports = listed.length > 0 ? listed : (base.ports ?? []).slice(0, 1).map((target) => ({ target }));
  const aliases = Object.values(fields(service.networks)).flatMap((network) => at(network, 'aliases') ?? []);
  const spec = {
    image,
    role: `service-${name}`,
    env: await serviceVariables(service, source),
    user: service.user === undefined ? (base.user ?? 'root') : String(service.user),
    // Stock images start as root, and then drop it.
    usualPrivileges: true,
    hostnames: [name, service.hostname, service.container_name, ...aliases].filter((each) => typeof each === 'string'),
    boot: { command, cwd: service.working_dir ?? base.workdir, after: dependenciesOf(service) },
    health: healthOf(service, [...listed.map(({ target }) => target), ...(base.ports ?? [])]),
  };
  return { spec: isStockDatabase(command, base) ? await afterFirstBoot(context, name, spec) : spec, ports };
}

export async function serviceVariables(service: Service, source: ServiceSource): Promise<Record<string, string>> {
  const env: Record<string, string> = {};
  for (const file of [service.env_file ?? []].flat()) {
    const path = source.locate(resolve(source.folder, typeof file === 'string' ? file : file.path));
    Object.assign(env, path && (await readEnvFile(path)));
  }
  return { ...env, ...variablesOf(service.environment) };
}

async function imageOf(
  context: TaskContext,
  name: string,
  { image, build: given }: Service,
  locate: ServiceSource['locate'],
): Promise<Image> {
  if (image && given === undefined) return namedImage(context, image);
  const {
    context: folder = '.',
    dockerfile = 'Dockerfile',
    args,
    target,
  } = typeof given === 'string' ? { context: given } : (given ?? {});
  const [source, file] = [locate(folder), locate(join(folder, dockerfile))];
  if (given === undefined || !source || !file)
    throw badInput(
      'bad-service',
      `The service ${name} needs an "image", or a "build" folder that holds nothing hidden. Add one.`,
    );
  return context.sandbox.image(
    { type: 'dockerfile', context: source, dockerfile: file, args: variablesOf(args), target },
    context,
  );
}

/** A bind mount becomes a copy. A named volume, and a folder that is not there, start empty. */
async function mountedFiles(
  { volumes = [] }: Service,
  locate: ServiceSource['locate'],
  refused: string[],
): Promise<FileEntry[]> {
  const files: FileEntry[] = [];
  for (const volume of volumes) {
    const [source = '', target] = typeof volume === 'string' ? volume.split(':') : [volume.source, volume.target];
    if (!target || !/^[./~]/.test(source)) continue;
    const path = source.startsWith('.') ? locate(source) : undefined;
    if (!path) refused.push(source);
    if (!path || !existsSync(path)) continue;
    const isFolder = statSync(path).isDirectory();
    for await (const file of isFolder ? readFolder(path) : readFolder(dirname(path), [basename(path)]))
      files.push({ ...file, path: posix.resolve('/', target, isFolder ? file.path : '').slice(1) });
  }
  return files;
}

/** Compose splits a text into words as a shell would, and expands nothing. */
function wordsOf(command: Service['command']): string[] | undefined {
  if (typeof command !== 'string') return command?.map(String);
  const unquote = (word: string): string =>
    word.replace(
      /'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)/gs,
      (_all, single?: string, double?: string, escaped?: string) =>
        single ?? double?.replace(/\\(["\\])/g, '$1') ?? escaped ?? '',
    );
  return (command.match(/(?:'[^']*'|"(?:[^"\\]|\\.)*"|\\.|[^\s'"\\])+/gs) ?? []).map(unquote);
}

function portOf(port: NonNullable<Service['ports']>[number]): Built['ports'] {
  const [target, published] =
    typeof port === 'object' ? [port.target, port.published] : String(port).split(':').toReversed();
  const numberOf = (text: unknown): number => Number.parseInt(String(text), 10);
  return String(target).endsWith('/udp')
    ? []
    : [{ target: numberOf(target), published: numberOf(published) || undefined }];
}

/** With no check of its own, a service is up once one of its ports listens. Databases open theirs only after they are seeded. */
function healthOf({ healthcheck: check = {} }: Service, ports: number[]): HealthCheck | undefined {
  const [kind, ...words] =
    typeof check.test === 'string' ? ['CMD-SHELL', check.test] : (check.test ?? ['NONE']).map(String);
  const byPort = ports.length > 0 ? listening(ports) : undefined;
  if (kind === 'NONE' || check.disable) return byPort;
  const own = kind === 'CMD' ? shellWords(words) : words.join(' ');
  return {
    // A check through a socket file can pass while the server is still being seeded.
    command: ['sh', '-c', byPort ? `${String(byPort.command)} && { ${own}\n}` : own],
    intervalSeconds: secondsOf(check.interval) ?? 30,
    timeoutSeconds: Math.max(secondsOf(check.timeout) ?? 30, 10),
    startPeriodSeconds: Math.max(secondsOf(check.start_period) ?? 0, START_SECONDS),
    retries: Number(check.retries ?? 3),
  };
}

function listening(ports: number[]): HealthCheck {
  const anyOf = ports.map((port) => port.toString(16).toUpperCase().padStart(4, '0')).join('|');
  const listens = `cat /proc/net/tcp* | grep -qE ':(${anyOf}) [0:]+ 0A'`;
  // Each try costs an exec, so it waits for half a second by itself.
  const command = `{ for try in 1 2 3 4 5 6 7 8 9 10; do ${listens} && break; sleep 0.05; done; ${listens}; }`;
  return { command, intervalSeconds: 1, timeoutSeconds: 30, startPeriodSeconds: START_SECONDS, retries: 1 };
}

function secondsOf(duration: string | number | undefined): number | undefined {
  if (typeof duration !== 'string') return duration;
  return [...duration.matchAll(/([\d.]+)(\D+)/g)].reduce(
    (sum, [, amount, unit = '']) => sum + Number(amount) * (UNIT_SECONDS[unit] ?? 1),
    0,
  );
}

export function dependenciesOf(service: Service): string[] {
  return Object.keys(conditionsOf(service));
}

function assertNoCircle(services: Record<string, Service>, path: string[] = [], names = Object.keys(services)): void {
  for (const name of names) {
    if (path.includes(name))
      throw badInput(
        'bad-service',
        `The services wait for each other: ${[...path, name].join(', ')}. Remove one "depends_on".`,
      );
    assertNoCircle(services, [...path, name], dependenciesOf(services[name] ?? {}));
  }
}
