import { failed, passed, type Check, type TaskNeeds } from '../../model/check.ts';
import { byteSize } from '../../model/text-page.ts';
import { DEFAULT_LIMITS } from '../remote/transport.ts';
import { credentialsFor } from './credentials.ts';
import type { DockerSandbox } from './docker-sandbox.ts';
import { checkImageName, planBuild } from './image-names.ts';
import { lookUpImage } from './registry.ts';

interface EngineInfo {
  MemTotal: number;
  NCPU: number;
  MemoryLimit: boolean;
  PidsLimit: boolean;
}

const OPTIONAL = { optional: true };

async function checkImage({ images }: DockerSandbox, name: string, platform: string, own: string): Promise<Check[]> {
  const emulated = platform.startsWith(own)
    ? []
    : [
        failed(
          'architecture',
          `${name} is for ${platform}, so it is emulated here, several times slower.`,
          'Use an engine or a cluster of that architecture.',
          OPTIONAL,
        ),
      ];
  if (await images.inspect(checkImageName(name))) return [passed('image', `The engine has ${name}.`), ...emulated];
  const found = await lookUpImage(name, platform, await credentialsFor(name));
  const check = found
    ? passed('image', `${name} is a download of ${byteSize(found.bytes)}, on first use.`)
    : failed(
        'image',
        `The engine lacks ${name}, and its registry does not offer it.`,
        `Check the name and \`docker login\`, or run \`docker pull ${name}\`.`,
      );
  return [check, ...emulated];
}

export async function checkEngine(sandbox: DockerSandbox, needs: TaskNeeds): Promise<Check[]> {
  const { engine, images } = sandbox;
  const { Version, Arch } = await engine.call('tell its version', (client) => client.version());
  const info = await engine.call('describe itself', (client) => client.info() as Promise<EngineInfo>);
  const [hasMb, wantsMb] = [Math.floor(info.MemTotal / 2 ** 20), needs.memoryMb ?? DEFAULT_LIMITS.memoryMb];
  const own = `linux/${Arch}`;
  const checks = [
    passed('docker', `${Version} for ${own}, at ${engine.endpoint.host}.`),
    hasMb >= wantsMb
      ? passed('memory', `The engine has ${hasMb} MB and ${info.NCPU} CPUs.`)
      : failed(
          'memory',
          `The engine has ${hasMb} MB, and a container may take ${wantsMb} MB.`,
          "Give it more, in Docker Desktop's settings or its virtual machine's.",
          OPTIONAL,
        ),
    info.MemoryLimit && info.PidsLimit
      ? passed('limits', 'The engine caps memory and processes.')
      : failed(
          'limits',
          'The engine cannot cap memory and processes.',
          'A rootless engine needs cgroup v2, with both delegated.',
          OPTIONAL,
        ),
  ];
  for (const { name, platform = own } of needs.images ?? [])
    checks.push(...(await checkImage(sandbox, name, platform, own)));
  if (needs.engine) return checks;
  const built = await images.inspect((await planBuild({ type: 'default', python: needs.python })).tag);
  return [
    ...checks,
    passed('default image', built ? 'It is built.' : 'It is built on first use, with a network, in a few minutes.'),
  ];
}
