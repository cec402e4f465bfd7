import type { LiveAttempt } from '../attempt/live-attempt.ts';
import type { Work } from '../model/work.ts';
import type { Outcome } from './command.ts';

/** What `attempt exec` does, in the command line's own process or in a resident. */
export async function runCommand(attempt: LiveAttempt, { signal, progress }: Work, line: string): Promise<Outcome> {
  await attempt.keepContainer();
  const { index, output, exitCode, failed, files = [] } = await attempt.run(line, { signal, progress });
  const text = await attempt.context().store.blobs.getText(output);
  return { json: { step: index, output: text, exitCode, files }, text: text.trimEnd(), exitCode: failed ? 1 : 0 };
}
