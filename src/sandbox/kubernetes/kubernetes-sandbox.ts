import type { V1Pod, V1PodList } from '@kubernetes/client-node';
import { machineFault, messageOf } from '../../model/errors.ts';
import type { AskConsent, Work } from '../../model/work.ts';
import type { DockerSandbox } from '../docker/docker-sandbox.ts';
import { OWNER, ownerIsGone } from '../../host/owner.ts';
import { startNamed } from '../group.ts';
import { RemoteContainer } from '../remote/container.ts';
import { LABELS } from '../remote/transport.ts';
import { Roster } from '../roster.ts';
import type { Container, ContainerGroup, ContainerSpec, Image, ImageSource, Layer, Sandbox } from '../sandbox.ts';
import { Cluster } from './cluster.ts';
import { PodTransport } from './container.ts';
import { ClusterImages } from './images.ts';
import { canReach, ensurePolicy, NOT_ENFORCED } from './network-policy.ts';
import type { KubernetesSettings } from './options.ts';
import { idsOf, podManifest } from './pod-manifest.ts';
import { deletePod, Pod, PODS } from './pod.ts';

const PROBE_WAIT_SECONDS = 60;
/** Time for a live owner to read why its pod ended. */
const ENDED_KEPT_MS = 60_000;

interface Running<Specs extends ContainerSpec[]> {
  containers: { [Index in keyof Specs]: Container };
  address: string;
  remove(): Promise<void>;
}

function isOrphan({ metadata, status }: V1Pod): boolean {
  const owner = metadata?.labels?.[LABELS.owner] ?? '';
  const changes = (status?.conditions ?? []).map(({ lastTransitionTime = 0 }) =>
    new Date(lastTransitionTime).getTime(),
  );
  const endedLongAgo =
    /Succeeded|Failed/.test(status?.phase ?? '') && Date.now() - Math.max(...changes) > ENDED_KEPT_MS;
  return ownerIsGone(owner) || (owner !== OWNER && endedLongAgo);
}

export class KubernetesSandbox implements Sandbox {
  readonly kind = 'kubernetes';
  readonly capabilities = { images: true, isolates: true, ownPorts: true, keepsContainers: false, ownCores: true };
  readonly isolationGaps: string[] = [];
  readonly cluster: Cluster;
  private readonly images: ClusterImages;
  private readonly roster = new Roster();
  private networkGap?: Promise<string | undefined>;
  private agreed?: Promise<boolean>;

  constructor(
    readonly settings: KubernetesSettings,
    private readonly owner: { storeId: string; consent?: AskConsent; onNotice?: (message: string) => void },
    openDocker: () => Promise<DockerSandbox>,
  ) {
    this.cluster = new Cluster(settings);
    this.images = new ClusterImages(settings, openDocker);
  }

  /** Also shows that the cluster answers. */
  async open(): Promise<this> {
    await ensurePolicy(this.cluster);
    return this;
  }

  image(source: ImageSource, work: Work): Promise<Image> {
    return this.images.get(source, work);
  }

  extend(base: Image, layer: Layer, work: Work): Promise<Image> {
    return this.images.extend(base, layer, work);
  }

  async start(spec: ContainerSpec, work: Work): Promise<Container> {
    return (await this.startGroup({ task: spec }, work)).containers.task;
  }

  startGroup<Name extends string>(named: Record<Name, ContainerSpec>, work: Work): Promise<ContainerGroup<Name>> {
    return startNamed(named, work, async (specs) => {
      const pod = await this.launch(specs, work);
      // The last one is the likeliest to be of our own image, which has the tools that the check uses.
      const [container, spec] = [pod.containers.at(-1), specs.at(-1)];
      if (container && spec && !specs.some(({ network }) => network))
        await this.checkNetwork(container, spec.image, work).catch(async (error: unknown) => {
          await pod.remove();
          throw error;
        });
      return pod;
    });
  }

  async clearOrphans(): Promise<number> {
    const selector = encodeURIComponent(`${LABELS.store}=${this.owner.storeId}`);
    const orphans = (await this.cluster.request<V1PodList>('GET', `${PODS}?labelSelector=${selector}`)).items.filter(
      isOrphan,
    );
    await Promise.all(orphans.map(({ metadata }) => deletePod(this.cluster, metadata?.name ?? '')));
    return orphans.length;
  }

  async dispose(): Promise<void> {
    await Promise.all([this.roster.close(), this.images.dispose()]);
  }

  /** A pod takes a user's number only, but an image can hold a name. */
  private async withUserInImage(spec: ContainerSpec, work: Work): Promise<ContainerSpec> {
    const user = spec.user ?? spec.image.user;
    if (!user || idsOf(user) || user === this.images.userOf(spec.image.id)) return spec;
    return { ...spec, image: await this.extend({ ...spec.image, user }, { key: 'user', make: async () => {} }, work) };
  }

  private launch<const Specs extends ContainerSpec[]>(
    wanted: Specs,
    work: Work,
    waitSeconds = this.settings.waitSeconds,
  ): Promise<Running<Specs>> {
    return this.roster.admit(work, async (signal) => {
      const specs = await Promise.all(wanted.map((spec) => this.withUserInImage(spec, { ...work, signal })));
      const pod = new Pod(this.cluster, podManifest(specs, this.owner.storeId, this.settings));
      let removal: Promise<void> | undefined;
      const entry = {
        remove(): Promise<void> {
          for (const { transport } of members) transport.letGo();
          return (removal ??= deletePod(pod.cluster, pod.name).finally(forget));
        },
      };
      const forget = (): void => this.roster.delete(entry);
      const members = specs.map((spec, index) => {
        const [name, user] = [pod.manifest.spec?.containers[index]?.name ?? '', spec.user ?? spec.image.user];
        const transport: PodTransport = new PodTransport(pod, name, user, () => entry.remove());
        return { transport, container: new RemoteContainer(`${pod.name}/${name}`, transport, user) };
      });
      this.roster.add(entry);
      try {
        await pod.start(waitSeconds, { ...work, signal });
        await Promise.all(members.map(({ transport }) => transport.attach()));
      } catch (error) {
        await entry.remove().catch(() => {});
        throw error;
      }
      const containers = members.map(({ container }) => container) as Running<Specs>['containers'];
      return { ...entry, containers, address: pod.address ?? '' };
    });
  }

  /** Before any of a task's code has run, the user must agree to a network that the cluster may give it. */
  private async checkNetwork(confined: Container, image: Image, work: Work): Promise<void> {
    const gap = await (this.networkGap ??= this.findNetworkGap(confined, image));
    if (!gap) return;
    const question = `${gap} Run the task with the network?`;
    if (!(await (this.agreed ??= this.owner.consent?.({ about: 'network', question })))) {
      this.agreed = undefined;
      throw machineFault('network-not-denied', `${gap} Allow the network to run the task all the same.`);
    }
    if (this.isolationGaps.includes(gap)) return;
    this.isolationGaps.push(gap);
    (this.owner.onNotice ?? work.progress)?.(gap);
  }

  /** Every start waits for this, so no one start can cancel it. */
  private findNetworkGap(confined: Container, image: Image): Promise<string | undefined> {
    const probe = async (): Promise<string | undefined> => {
      const spec = { image, role: 'probe', network: true, memoryMb: 128, cpus: 0.25, deadlineMs: 600_000 };
      const target = await this.launch([spec], {}, Math.min(PROBE_WAIT_SECONDS, this.settings.waitSeconds));
      const reached = await canReach(confined, target.containers[0], target.address).finally(() => target.remove());
      return reached ? NOT_ENFORCED : undefined;
    };
    return probe().catch(
      (error: unknown) => `Whether this cluster enforces the deny-all NetworkPolicy is unknown: ${messageOf(error)}.`,
    );
  }
}
