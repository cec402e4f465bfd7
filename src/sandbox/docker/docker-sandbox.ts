import type { Work } from '../../model/work.ts';
import { ownerIsGone } from '../../host/owner.ts';
import { machineFault } from '../../model/errors.ts';
import { ADD_DEAD_END } from '../dead-end.ts';
import { exec } from '../exec.ts';
import { startNamed, withServices, type Started } from '../group.ts';
import { RemoteContainer } from '../remote/container.ts';
import { MARK_USED } from '../remote/lifeline.ts';
import { LABELS } from '../remote/transport.ts';
import { Roster } from '../roster.ts';
import type {
  Container,
  ContainerGroup,
  ContainerSpec,
  HostContainer,
  Image,
  ImageSource,
  Layer,
  Sandbox,
} from '../sandbox.ts';
import { commit, commitFlattened } from './commit.ts';
import { DockerTransport, removeContainer, type Placement } from './container.ts';
import type { Connection } from './dial.ts';
import { Engine } from './engine.ts';
import { tagFor } from './image-names.ts';
import { DockerImages } from './images.ts';
import { DockerKeptImages } from './kept-images.ts';

/** A container that never started has no lifeline, and its owner may be on another machine. */
const NEVER_STARTED_MS = 60 * 60_000;

/** A lasting container ends by itself when it is idle, unless it holds files to record or code in it keeps it busy. */
const LASTS_AT_MOST_MS = 30 * 24 * 60 * 60_000;

interface Created {
  container: Container;
  transport: DockerTransport;
}

const onNetworkOf = ({ container }: Created): { network: string } => ({ network: `container:${container.id}` });

export class DockerSandbox implements Sandbox {
  readonly kind = 'docker';
  readonly capabilities = { images: true, isolates: true, ownPorts: true, keepsContainers: true };
  readonly engine: Engine;
  readonly images: DockerImages;
  readonly kept: DockerKeptImages;
  private readonly roster = new Roster();

  constructor(
    connection: Connection,
    private readonly storeId: string,
  ) {
    this.engine = new Engine(connection);
    this.images = new DockerImages(this.engine);
    this.kept = new DockerKeptImages(this.engine, this.images);
  }

  image(source: ImageSource, work: Work): Promise<Image> {
    return this.images.get(source, work);
  }

  extend(base: Image, layer: Layer, work: Work): Promise<Image> {
    const name = tagFor('layer', base.id, base.user, layer.key, layer.env, layer.flatten);
    return this.images.cached(name, work, async (shared) => {
      const spec = { image: base, role: 'setup', env: layer.env, network: true };
      const [container] = (await this.launch([spec], shared, { isSetup: true })).containers as [Container];
      shared.signal.addEventListener('abort', () => void container.remove().catch(() => {}));
      try {
        await layer.make(container);
        shared.signal.throwIfAborted();
        shared.progress('Saving the image. With many files, that takes minutes');
        if (layer.flatten) await commitFlattened(this.engine, container.id, name, shared);
        else await commit(this.engine, container.id, name);
      } finally {
        await container.remove();
      }
    });
  }

  async start(spec: ContainerSpec, work: Work): Promise<Container> {
    return (await this.startGroup({ task: spec }, work)).containers.task;
  }

  startGroup<Name extends string>(specs: Record<Name, ContainerSpec>, work: Work): Promise<ContainerGroup<Name>> {
    return startNamed(specs, work, (list) => this.launch(list, work));
  }

  async startHost(spec: ContainerSpec, guests: ContainerSpec[], work: Work): Promise<HostContainer> {
    const all = [spec, ...guests.flatMap((guest) => [guest, ...Object.values(guest.services ?? {})])];
    const hostnames = all.flatMap((each) => each.hostnames ?? []);
    const holder = { ...spec, hostnames, looksOnline: all.some((each) => each.looksOnline) };
    const host = await this.launch([holder], work, { isHost: true });
    const join = (list: ContainerSpec[], given: Work): Promise<Started> =>
      this.roster.admit(given, () => this.join(host.holder, list));
    return {
      container: host.holder.container,
      startGroup: (specs, given) => startNamed(specs, given, (list) => join(list, given)),
    };
  }

  async adopt(id: string): Promise<Container | undefined> {
    const filters = { label: [`${LABELS.store}=${this.storeId}`, `${LABELS.lasting}=yes`] };
    const all = await this.engine.call('list containers', (client) => client.listContainers({ filters }));
    const found = all.find(({ Id }) => Id === id);
    if (!found) return undefined;
    const takeOver = async ({ Id, Labels }: typeof found): Promise<[string, Container]> => {
      const { container, transport } = this.enlist(new DockerTransport(this.engine, Id, true), {
        user: Labels[LABELS.user] || undefined,
      });
      // Whatever is done in it next reports a container that has gone.
      exec(container, MARK_USED).catch(() => {});
      await transport.attach();
      return [(Labels[LABELS.role] ?? '').replace(/^service-/, ''), container];
    };
    const joined = all.filter(({ HostConfig }) => HostConfig.NetworkMode === `container:${id}`);
    const [[, container], ...services] = await Promise.all([takeOver(found), ...joined.map(takeOver)]);
    return withServices(container, Object.fromEntries(services));
  }

  async clearOrphans(): Promise<number> {
    const filters = { label: [`${LABELS.store}=${this.storeId}`] };
    const all = await this.engine.call('list containers', (client) => client.listContainers({ all: true, filters }));
    const orphans = all.filter(({ Labels, State, Created }) => {
      const age = Date.now() - Created * 1000;
      if (Labels[LABELS.lasting] && State === 'running' && age < LASTS_AT_MOST_MS) return false;
      return ownerIsGone(Labels[LABELS.owner] ?? '') || (State === 'created' && age > NEVER_STARTED_MS);
    });
    await Promise.all(orphans.map(({ Id }) => removeContainer(this.engine, Id)));
    return orphans.length;
  }

  async dispose(): Promise<void> {
    // Closing the connections cuts the lifeline of any that could not be removed.
    await this.roster.close();
    this.engine.close();
  }

  /** The first container holds the network namespace, and the others join it. */
  private launch(
    specs: ContainerSpec[],
    work: Work,
    kind: Pick<Placement, 'isSetup' | 'isHost'> = {},
  ): Promise<Started & { holder: Created }> {
    return this.roster.admit(work, async (signal) => {
      const [first, ...others] = specs as [ContainerSpec, ...ContainerSpec[]];
      const network = specs.some((spec) => spec.network) ? await this.engine.outsideNetwork() : 'none';
      const holder = await this.create(first, {
        network,
        ...kind,
        hostnames: specs.flatMap((spec) => spec.hostnames ?? []),
      });
      let guests: Started | undefined;
      const remove = async (): Promise<void> => {
        await Promise.allSettled([holder.container.remove(), guests?.remove()]);
      };
      try {
        guests = await this.join(holder, others, holder.transport.start());
        if (network === 'none' && specs.some((spec) => spec.looksOnline))
          await this.addDeadEnd(holder, { ...work, signal });
        return { holder, containers: [holder.container, ...guests.containers], remove };
      } catch (error) {
        await remove();
        throw error;
      }
    });
  }

  /** Starts containers on a holder's network, once that runs. Their removal fails if one may still be there. */
  private async join(holder: Created, specs: ContainerSpec[], running?: Promise<void>): Promise<Started> {
    const creating = specs.map((spec) => this.create(spec, onNetworkOf(holder)));
    const remove = async (): Promise<void> => {
      const made = (await Promise.allSettled(creating)).filter((each) => each.status === 'fulfilled');
      await Promise.all(made.map(({ value }) => value.container.remove()));
    };
    try {
      const [guests] = await Promise.all([Promise.all(creating), running]);
      holder.transport.guests = guests.map(({ transport }) => transport);
      await Promise.all(guests.map(({ transport }) => transport.start()));
      return { containers: guests.map(({ container }) => container), remove };
    } catch (error) {
      await remove().catch(() => {});
      throw error;
    }
  }

  /** A short-lived container of ours changes the network, so that the task's own never have the right to. */
  private async addDeadEnd(holder: Created, work: Work): Promise<void> {
    const image = await this.image({ type: 'default' }, work);
    const { container, transport } = await this.create(
      { image, role: 'network', capabilities: ['NET_ADMIN'] },
      onNetworkOf(holder),
    );
    try {
      await transport.start();
      const { exitCode, output } = await exec(container, ADD_DEAD_END, { signal: work.signal });
      if (exitCode !== 0)
        throw machineFault('no-interface', `The container could not get a network interface: ${output}`);
    } finally {
      await container.remove();
    }
  }

  private async create(spec: ContainerSpec, placement: Omit<Placement, 'storeId'>): Promise<Created> {
    const transport = await DockerTransport.create(this.engine, spec, { ...placement, storeId: this.storeId });
    return this.enlist(transport, { user: spec.user ?? spec.image.user });
  }

  private enlist(transport: DockerTransport, { user }: { user?: string }): Created {
    const container: Container = new RemoteContainer(transport.id, transport, user);
    transport.onGone = () => this.roster.delete(container);
    this.roster.add(container);
    return { container, transport };
  }
}
