import { badInput } from '../model/errors.ts';
import { askOnce } from './ask-once.ts';
import type { TaskContext } from './environment.ts';

/** What `docker run` gives unasked. */
const USUAL =
  'AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE NET_RAW SETFCAP SETGID SETPCAP SETUID SYS_CHROOT'.split(
    ' ',
  );

export function unusualAmong(capabilities: string[] = []): string[] {
  return capabilities.filter((name) => !USUAL.includes(name.toUpperCase().replace(/^CAP_/, '')));
}

/** Refuses a task that wants more than Docker's usual capabilities, unless the user agrees. */
export async function assertCapabilitiesAllowed(
  context: TaskContext,
  id: string,
  wanted: string[] = [],
): Promise<void> {
  const more = unusualAmong(wanted).join(', ');
  if (!more || !context.sandbox.capabilities.images) return;
  const question = `Give the containers of ${id} ${more}? Docker does not by default, since it weakens their isolation.`;
  if (await askOnce(context, { about: 'capabilities', question })) return;
  throw badInput('no-consent', `${id} needs the capabilities ${more}. Allow them to run it.`);
}
