import type Dockerode from 'dockerode';
import { randomBytes } from 'node:crypto';
import type { Duplex } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { pack } from 'tar-stream';
import { codeOf, machineFault, type TaskReplayError } from '../../model/errors.ts';
import { OWNER } from '../../host/owner.ts';
import { LASTING_COMMAND, Lifeline, LIFELINE_COMMAND, MARK_USED } from '../remote/lifeline.ts';
import { DEFAULT_LIMITS, LABELS, type RawProcess, type Transport } from '../remote/transport.ts';
import type { ContainerSpec, SpawnOptions } from '../sandbox.ts';
import { statusOf, type Engine } from './engine.ts';
import { dockerExec, envList } from './exec.ts';

const MB = 2 ** 20;

export interface Placement {
  storeId: string;
  /** As Docker's NetworkMode. */
  network: string;
  /** Names for the loopback. Containers that join this one's network get its /etc/hosts. */
  hostnames?: string[];
  /** Set-up installs packages, so it keeps the capabilities that an image build has, and has no caps. */
  isSetup?: boolean;
  /** Its network serves one group after another, so no closed connection may linger and hold a port. */
  isHost?: boolean;
}

function settingsOf(
  spec: ContainerSpec,
  { storeId, network, hostnames = [], isSetup, isHost }: Placement,
): Dockerode.ContainerCreateOptions {
  const memory = (spec.memoryMb ?? DEFAULT_LIMITS.memoryMb) * MB;
  const hardening = {
    ...(!spec.usualPrivileges && { CapDrop: ['ALL'], SecurityOpt: ['no-new-privileges'] }),
    CapAdd: spec.capabilities,
    PidsLimit: spec.processes ?? DEFAULT_LIMITS.processes,
    Memory: Math.round(memory),
    MemorySwap: Math.round(memory),
    // Unlike NanoCpus, a quota may exceed what the engine has.
    ...(spec.cpus && { CpuPeriod: 100_000, CpuQuota: Math.round(spec.cpus * 100_000) }),
  };
  return {
    Image: spec.image.id,
    Entrypoint: spec.lasting ? LASTING_COMMAND : LIFELINE_COMMAND,
    Cmd: [],
    User: spec.user ?? spec.image.user,
    Env: envList(spec.env),
    Labels: {
      [LABELS.store]: storeId,
      [LABELS.owner]: OWNER,
      [LABELS.role]: spec.role,
      [LABELS.attempt]: spec.attempt ?? '',
      ...(spec.lasting && { [LABELS.lasting]: 'yes', [LABELS.user]: spec.user ?? spec.image.user ?? '' }),
    },
    OpenStdin: true,
    StdinOnce: true,
    AttachStdin: true,
    StopSignal: 'SIGKILL',
    Healthcheck: { Test: ['NONE'] },
    HostConfig: {
      AutoRemove: true,
      Init: false,
      NetworkMode: network,
      ExtraHosts: hostnames.map((name) => `${name}:127.0.0.1`),
      ShmSize: DEFAULT_LIMITS.sharedMemoryMb * MB,
      LogConfig: { Type: 'none', Config: {} },
      ...(isHost && { Sysctls: { 'net.ipv4.tcp_max_tw_buckets': '0' } }),
      ...(!isSetup && hardening),
    },
  };
}

export async function removeContainer(engine: Engine, id: string): Promise<void> {
  try {
    await engine.find('remove a container', (client) => client.getContainer(id).remove({ force: true, v: true }));
  } catch (error) {
    if (statusOf(error) !== 409) throw error;
    // It is already removing itself.
    await engine.find('remove a container', (client) => client.getContainer(id).wait({ condition: 'removed' }));
  }
}

export class DockerTransport implements Transport {
  /** The containers that have joined its network. Podman removes this one only after those. */
  guests: Transport[] = [];
  /** Called when it has been removed, or left. */
  onGone = (): void => {};
  readonly leave?: () => void;
  private readonly lifeline = new Lifeline();
  private socket?: Duplex;
  private removal?: Promise<void>;

  constructor(
    private readonly engine: Engine,
    readonly id: string,
    private readonly lasting = false,
  ) {
    if (!lasting) return;
    this.leave = () => {
      this.lifeline.end();
      this.socket?.destroy();
      this.onGone();
    };
  }

  static async create(engine: Engine, spec: ContainerSpec, placement: Placement): Promise<DockerTransport> {
    const name = `task-replay-${spec.role.replaceAll(/[^\w-]/g, '-')}-${randomBytes(4).toString('hex')}`;
    const request = { _query: { name }, _body: settingsOf(spec, placement) };
    const { id } = await engine.call('make a container', (client) => client.createContainer(request as object));
    return new DockerTransport(engine, id, spec.lasting);
  }

  async start(): Promise<void> {
    await this.attach();
    await this.engine.call('start a container, whose image needs sh', (client) => client.getContainer(this.id).start());
  }

  async attach(): Promise<void> {
    const attach = { hijack: true, stream: true, stdin: !this.lasting, stdout: true };
    const socket = (await this.engine.call('attach to a container', (client) =>
      client.getContainer(this.id).attach(attach),
    )) as Duplex;
    this.socket = socket;
    const closed = new Promise((resolve) =>
      socket.on('end', resolve).on('close', resolve).on('error', resolve).resume(),
    );
    const markUsed = (): void =>
      void this.exec(MARK_USED, {}).then(
        ({ stdin }) => stdin.end(),
        () => {},
      );
    this.lifeline.hold(this.lasting ? markUsed : () => socket.write('\n'), closed, () => this.diagnose());
  }

  exec(argv: string[], options: Omit<SpawnOptions, 'cwd'>): Promise<RawProcess> {
    return this.lifeline.guard(() => dockerExec(this.engine, this.id, argv, options));
  }

  causeOfLoss(waitMs: number): Promise<TaskReplayError | undefined> {
    return this.lifeline.causeOfLoss(waitMs);
  }

  async makeFolder(folder: string, owner: { uid: number; gid: number }): Promise<void> {
    const archive = pack();
    archive.entry({ name: folder.slice(1), type: 'directory', mode: 0o755, ...owner });
    archive.finalize();
    const bytes = await buffer(archive);
    const options = { path: '/', noOverwriteDirNonDir: true };
    await this.engine.call(`make ${folder}`, (client) => client.getContainer(this.id).putArchive(bytes, options));
  }

  remove(): Promise<void> {
    this.lifeline.end();
    const remove = (): Promise<void> => removeContainer(this.engine, this.id);
    this.removal ??= remove()
      .catch((error: unknown) =>
        this.guests.length > 0
          ? Promise.all(this.guests.map((guest) => guest.remove())).then(remove)
          : Promise.reject(error),
      )
      .catch((error: unknown) => {
        // An engine that comes back removes it by itself.
        if (codeOf(error) !== 'engine-died') throw error;
      })
      .finally(() => {
        this.socket?.destroy();
        this.onGone();
      });
    return this.removal;
  }

  private async diagnose(): Promise<TaskReplayError> {
    const message = `The container ${this.id.slice(0, 12)} was stopped from outside, or lost its connection. Try again.`;
    return (await this.engine.death()) ?? machineFault('container-lost', message);
  }
}
