// Finding out that a large snapshot is unchanged takes about as long as starting a pair, so the pair of the task's last
// grading starts meanwhile. It is used only if the plan then asks for the very same.
import * as z from 'zod';
import type { TaskContext } from '../../environment/environment.ts';
import { hashOf } from '../../host/hash.ts';
import { VERSION } from '../../host/package-files.ts';
import type { ContainerSpec } from '../../sandbox/sandbox.ts';
import type { Memo } from '../../store/memo.ts';
import type { RunnerOptions } from './runner.ts';

/** All that starting a pair and its runner depends on. */
export interface Pair {
  containers: { app: ContainerSpec; grader: ContainerSpec };
  options: Pick<RunnerOptions, 'runner' | 'fixedPort' | 'codebase' | 'hasRunner'>;
}

const Kept = z.object({ hash: z.string(), pair: z.custom<Pair>() });

function memoOf({ store, sandbox }: TaskContext, graderFolder: string): Memo<z.infer<typeof Kept>> {
  return store.memo('last-pairs', [VERSION, sandbox.kind, graderFolder], Kept);
}

export async function lastPair(context: TaskContext, graderFolder: string): Promise<Pair | undefined> {
  const kept = await memoOf(context, graderFolder).read();
  return kept && kept.hash === hashOf(kept.pair) ? kept.pair : undefined;
}

/** It passes over a pair that runs anything of the task's as it starts, or has a network, or variables, which may be secrets. */
export async function rememberPair(context: TaskContext, graderFolder: string, pair: Pair): Promise<void> {
  const { network, boot, services, env = {} } = pair.containers.app;
  if (!context.sandbox.kept || network || boot || services || Object.keys(env).length > 0) return;
  const hash = hashOf(pair);
  await memoOf(context, graderFolder).get(
    async () => ({ hash, pair }),
    (kept) => kept.hash === hash,
  );
}
