// A stock database spends most of its start on making its files. They are kept in an image, and each start gets a copy.
import { posix } from 'node:path';
import * as z from 'zod';
import { hashOf } from '../host/hash.ts';
import { exec } from '../sandbox/exec.ts';
import { BOOT_LOG } from '../sandbox/group.ts';
import type { Container, ContainerSpec, Image, KeptImages } from '../sandbox/sandbox.ts';
import { shellWords } from '../sandbox/shell.ts';
import type { TaskContext } from './environment.ts';
import { inContainer } from './image-commands.ts';

/** Docker's own images of these start so, and run their first scripts only where they have no data. */
const [ENTRYPOINT, SERVERS] = ['docker-entrypoint.sh', ['postgres', 'mysqld', 'mariadbd']];
const SCRIPTS = '/docker-entrypoint-initdb.d';
/** A row that holds the time at which it was made would be old in later starts. A script that reads another may do so there. */
const CLOCK =
  'now|current_(date|time)|localtime|sysdate|cur(date|time)|_timestamp|utc_|today|tomorrow|yesterday|timeofday|^ *(\\\\i|source )';
const IS_TIMELESS = `[ -d ${SCRIPTS} ] && command -v tar && [ -z "$(find ${SCRIPTS} ! -type d ! -name '*.sql')" ] &&
{ grep -rqiE '(${CLOCK})' ${SCRIPTS}; [ $? = 1 ]; }`;
/** An image holds nothing of a container's volumes. */
const VOLUMES = '/tmp/.task-replay-volumes.tar';
const STOP_MS = 60_000;

/** Flags with no program are for the image's own. MySQL runs an `--init-file` at each start, so it would run twice. */
export function isStockDatabase(
  [entrypoint = '', ...words]: string[],
  { command = [] }: Pick<Image, 'command'>,
): boolean {
  const program = (words[0]?.startsWith('-') ? command[0] : words[0]) ?? '';
  return (
    posix.basename(entrypoint) === ENTRYPOINT &&
    SERVERS.includes(program) &&
    !words.some((word) => word.startsWith('--init'))
  );
}

/** The same stock database, which starts from the files that its first start made, where that makes no difference. */
export async function afterFirstBoot(context: TaskContext, name: string, spec: ContainerSpec): Promise<ContainerSpec> {
  const [{ kept }, { boot }] = [context.sandbox, spec];
  if (!kept || !boot || spec.user !== 'root' || boot.after?.length) return spec;
  const key = hashOf(['first boot', spec]);
  const unsuited = context.store.memo('first-boots', [key], z.literal(true));
  if (await unsuited.read()) return spec;
  const image = (await kept.find(key)) ?? (await keepFirstBoot(context, kept, key, name, spec));
  if (!image) return unsuited.write(true).then(() => spec);
  const command = ['sh', '-c', `tar -xf ${VOLUMES} -C / && exec "$@"`, 'sh', ...boot.command];
  return { ...spec, image, boot: { ...boot, command } };
}

async function keepFirstBoot(
  context: TaskContext,
  kept: KeptImages,
  key: string,
  name: string,
  spec: ContainerSpec,
): Promise<Image | undefined> {
  const { image, user } = spec;
  const plain = { image, user, role: 'first-boot' };
  const { signal } = context;
  const succeeds = async (container: Container, script: string): Promise<boolean> =>
    (await exec(container, script, { cwd: '/', signal, timeoutMs: STOP_MS })).exitCode === 0;
  if (!(await inContainer(context, plain, (container) => succeeds(container, IS_TIMELESS)))) return undefined;
  const volumes = shellWords((image.volumes ?? []).map((folder) => `.${folder}`));
  const stopAndSave = `pid=$(cat ${BOOT_LOG}.pid) && kill $pid && while kill -0 $pid; do sleep 0.05; done &&
[ ! -e ${BOOT_LOG}.failed ] && rm ${BOOT_LOG}* && tar -cf ${VOLUMES} ${volumes || '-T /dev/null'}`;
  return inContainer(context, { ...plain, services: { [name]: spec } }, async (holder) => {
    const service = holder.services?.[name];
    if (service && (await succeeds(service, stopAndSave))) await kept.keep(key, service);
    return kept.find(key);
  });
}
