import type { V1SelfSubjectAccessReview, VersionInfo } from '@kubernetes/client-node';
import { failed, passed, type Check } from '../../model/check.ts';
import type { Cluster } from './cluster.ts';
import type { KubernetesSandbox } from './kubernetes-sandbox.ts';

const OLDEST_MINOR = 30;
const RIGHTS = ['create pods', 'get pods', 'list pods', 'delete pods', 'get pods/exec', 'get pods/attach'];
/** From this version on, a WebSocket to a pod needs `create` as well as `get`. */
const STRICTER_MINOR = 35;
const STRICTER_RIGHTS = [...RIGHTS, 'create pods/exec', 'create pods/attach'];

async function isAllowed(cluster: Cluster, right: string): Promise<boolean> {
  const [verb, resource, subresource] = right.split(/[ /]/);
  const review = await cluster.request<V1SelfSubjectAccessReview>(
    'POST',
    '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews',
    {
      apiVersion: 'authorization.k8s.io/v1',
      kind: 'SelfSubjectAccessReview',
      spec: { resourceAttributes: { namespace: cluster.namespace, verb, resource, subresource } },
    },
  );
  return review.status?.allowed ?? false;
}

export async function checkCluster({ cluster, settings }: KubernetesSandbox): Promise<Check[]> {
  const { gitVersion, minor } = await cluster.request<VersionInfo>('GET', '/version');
  const rights = Number.parseInt(minor) >= STRICTER_MINOR ? STRICTER_RIGHTS : RIGHTS;
  const allowed = await Promise.all(rights.map((right) => isAllowed(cluster, right)));
  const lacking = rights.filter((_, index) => !allowed[index]);
  const found = `${gitVersion} at ${cluster.server}, in the namespace ${cluster.namespace}.`;
  return [
    Number.parseInt(minor) >= OLDEST_MINOR
      ? passed('kubernetes', found)
      : failed('kubernetes', found, `Use 1.${OLDEST_MINOR} or later.`),
    lacking.length === 0
      ? passed('rights', 'You may run pods there.')
      : failed('rights', `You may not ${lacking.join(', ')}.`, 'Bind the role of docs/kubernetes.yaml to your user.'),
    settings.registry
      ? passed('registry', `Images go to ${settings.registry}.`)
      : failed(
          'registry',
          'None is named.',
          'Set TASK_REPLAY_REGISTRY to a repository that you can push to and the nodes can pull from.',
        ),
  ];
}
