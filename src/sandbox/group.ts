import { setTimeout as sleep } from 'node:timers/promises';
import { machineFault } from '../model/errors.ts';
import { cutMiddle } from '../model/wording.ts';
import type { Work } from '../model/work.ts';
import { exec } from './exec.ts';
import type { Container, ContainerGroup, ContainerSpec, GroupWork, HealthCheck } from './sandbox.ts';

/** What a container's `boot` command prints. A service's process id is beside it, in `.pid`, and a failure's code in `.failed`. */
export const BOOT_LOG = '/tmp/.task-replay-boot.log';
/** A check is tried more often than its interval asks, since most containers are healthy within a second or two. */
const POLL_MS = 50;

/** Containers that run, in the order of their specs. */
export interface Started {
  containers: Container[];
  remove(): Promise<void>;
}

/** What every sandbox does with a group: `start` its containers, boot each, and wait until all are healthy. */
export async function startNamed<Name extends string>(
  specs: Record<Name, ContainerSpec>,
  work: GroupWork,
  start: (specs: ContainerSpec[]) => Promise<Started>,
): Promise<ContainerGroup<Name>> {
  const own = Object.entries<ContainerSpec>(specs);
  const [ownerName, owner] = own.find(([, spec]) => spec.services) ?? [];
  const services = Object.entries(owner?.services ?? {}).map(
    ([name, spec]) => [name, { ...spec, attempt: owner?.attempt, lasting: owner?.lasting }] as const,
  );
  const started = await start([...own, ...services].map(([, spec]) => spec));
  const named = (list: typeof services | typeof own, from: number): Record<string, Container> =>
    Object.fromEntries(list.map(([name], index) => [name, started.containers[from + index] as Container]));
  const [containers, running] = [named(own, 0), named(services, own.length)];
  const healthy = new Map<string, Promise<void>>();
  const serviceIsUp = (name: string): Promise<void> => {
    const [spec, container] = [owner?.services?.[name], running[name]];
    if (spec && container && !healthy.has(name))
      healthy.set(
        name,
        Promise.all((spec.boot?.after ?? []).map(serviceIsUp)).then(() => bringUp(name, container, spec, work, true)),
      );
    return healthy.get(name) ?? Promise.resolve();
  };
  try {
    work.onRunning?.(containers);
    if (services.length > 0) work.progress?.(`Starting ${services.map(([name]) => name).join(', ')}`);
    await Promise.all(services.map(([name]) => serviceIsUp(name)));
    await Promise.all(own.map(([name, spec]) => bringUp(name, containers[name] as Container, spec, work)));
  } catch (error) {
    await started.remove().catch(() => {});
    throw error;
  }
  if (ownerName) containers[ownerName] = withServices(containers[ownerName] as Container, running);
  return { containers: containers as Record<Name, Container>, remove: () => started.remove() };
}

/** The same container, but that removing it or leaving it does the same to its services. */
export function withServices(container: Container, services: Record<string, Container>): Container {
  const all = [container, ...Object.values(services)];
  const remove = async (): Promise<void> => {
    await Promise.all(all.map((each) => each.remove()));
  };
  const leave = container.leave && ((): void => all.forEach((each) => each.leave?.()));
  return Object.assign(Object.create(container) as Container, { services, remove, leave });
}

async function bringUp(
  name: string,
  container: Container,
  spec: ContainerSpec,
  { signal }: Work,
  isService = false,
): Promise<void> {
  const { boot, health } = spec;
  if (boot) {
    // In a task's own container, the waiting shell would pass for a program that the task left running.
    const run = isService ? '{ "$@" & echo $! >"$0.pid"; wait $! || echo "$?" >"$0.failed"; }' : '"$@"';
    const inBackground = ['sh', '-c', `${run} >"$0" 2>&1 </dev/null &`, container.resolve(BOOT_LOG), ...boot.command];
    await exec(container, inBackground, { cwd: boot.cwd, user: boot.user, signal });
  }
  const failure = health && (await lastFailure(container, health, isService, signal));
  if (failure === undefined) return;
  const log = boot ? (await exec(container, ['cat', container.resolve(BOOT_LOG)])).stdout : '';
  const said = cutMiddle(`${failure}\n${log}`.trim(), 2000);
  throw machineFault('unhealthy', `The health check of the ${name} container keeps failing. ${said}`.trim());
}

/** What the check printed when it was given up, or nothing if it succeeded. */
async function lastFailure(
  container: Container,
  check: HealthCheck,
  isService: boolean,
  signal?: AbortSignal,
): Promise<string | undefined> {
  const { command, cwd, intervalSeconds, timeoutSeconds, startPeriodSeconds, retries } = check;
  const giveUpAt = Date.now() + (startPeriodSeconds + intervalSeconds * (retries - 1)) * 1000;
  for (let tries = 1; ; tries++) {
    const { exitCode, output } = await exec(container, command, { cwd, signal, timeoutMs: timeoutSeconds * 1000 });
    if (exitCode === 0) return undefined;
    if (tries >= retries && Date.now() >= giveUpAt) return output;
    // A command that ends with 0 may have left a server behind, but one that failed will not get better.
    const ended =
      isService &&
      tries % 4 === 0 &&
      (await exec(container, ['cat', container.resolve(`${BOOT_LOG}.failed`)], { signal }));
    if (ended && ended.exitCode === 0) return `Its command exited with code ${ended.stdout.trim()}.`;
    await sleep(Math.min(POLL_MS * tries, intervalSeconds * 1000), undefined, { signal });
  }
}
