import type { V1NetworkPolicy } from '@kubernetes/client-node';
import { once } from 'node:events';
import { exec } from '../exec.ts';
import type { Container } from '../sandbox.ts';
import { Refusal, type Cluster } from './cluster.ts';
import { NETWORK_LABEL } from './pod-manifest.ts';

const POLICIES = '/apis/networking.k8s.io/v1/namespaces/{namespace}/networkpolicies';
const PORT = 8642;
const NO_TOOL = 69;
/** A call also fails when a busy node starves either pod, and that must not pass for a policy at work. */
const CALLS = 3;

export const DENY_ALL = {
  apiVersion: 'networking.k8s.io/v1',
  kind: 'NetworkPolicy',
  metadata: { name: 'task-replay-deny-all' },
  spec: { podSelector: { matchLabels: { [NETWORK_LABEL]: 'none' } }, policyTypes: ['Ingress', 'Egress'] },
} satisfies V1NetworkPolicy;

export const NOT_ENFORCED =
  'This cluster does not enforce the deny-all NetworkPolicy, so code in a pod can reach the network. Install a network plug-in that does.';

/** Makes the policy, unless an administrator has. */
export async function ensurePolicy(cluster: Cluster): Promise<void> {
  if (await cluster.find('GET', `${POLICIES}/${DENY_ALL.metadata.name}`)) return;
  await cluster.request('POST', POLICIES, DENY_ALL).catch((error: unknown) => {
    if (!(error instanceof Refusal && error.status === 409)) throw error;
  });
}

const withFirstOf = (ways: Record<string, string>): string =>
  Object.entries(ways)
    .map(([tool, how]) => `command -v ${tool} >/dev/null 2>&1 && { ${how}; exit; }\n`)
    .join('') + `exit ${NO_TOOL}`;

/** nc does not say when it listens, and the kernel's table of sockets does. */
const IS_LISTENING = `grep -qsi ':${PORT.toString(16)} 0*:0000 0A' /proc/net/tcp /proc/net/tcp6`;
const LISTEN = withFirstOf({
  node: `node -e "require('net').createServer((s) => s.destroy()).listen(${PORT}, () => console.log('up'))"`,
  python3: `python3 -uc "import socket; s = socket.socket(); s.bind(('', ${PORT})); s.listen(1); print('up'); s.accept()"`,
  nc: `nc -l -p ${PORT} </dev/null & until ${IS_LISTENING}; do kill -0 $! || exit; sleep 1; done; echo up; wait`,
});
const CALL = withFirstOf({
  node: `node -e "require('net').connect({ host: '$0', port: ${PORT}, timeout: 3000 }, () => process.exit()).on('timeout', () => process.exit(1))"`,
  python3: `python3 -c "import socket; socket.create_connection(('$0', ${PORT}), 3)"`,
  nc: `nc -w 3 "$0" ${PORT} </dev/null`,
});

/** A cluster accepts a policy whether or not it enforces it, so a pod under it tries to call a pod that is not. */
export async function canReach(
  confined: Container,
  target: Pick<Container, 'spawn'>,
  address: string,
): Promise<boolean> {
  const listener = await target.spawn(LISTEN);
  const up = await Promise.race([once(listener.stdout, 'data').then(() => true), listener.exited.then(() => false)]);
  if (!up) throw new Error('the image has no node, python3 or nc to listen with');
  for (let call = 0; call < CALLS; call++) {
    const { exitCode } = await exec(confined, ['sh', '-c', CALL, address], { timeoutMs: 60_000 });
    if (exitCode === 0) return true;
    if (exitCode !== 1) throw new Error('the call did not finish');
  }
  return false;
}
