import type { Command } from 'commander';
import { byteSize } from '../../model/text-page.ts';
import { plural, someIds } from '../../model/wording.ts';
import { action, amount, command, type Invocation, type Outcome } from '../command.ts';
import { table } from '../table.ts';

export function register(program: Command): void {
  command(program, 'store', 'say where the store is, and how large').action(action(describe));
  command(program, 'prune [attempt...]', 'preview, or with --yes remove, these attempts and whatever nothing refers to')
    .option('--older-than <days>', 'also ended attempts this old, but for those of a run', amount)
    .option('--gradings', 'also the gradings that validation and test runs made')
    .option('--cache', 'also snapshots and downloads')
    .option(
      '--discard-unrecorded',
      'even those whose working copy has edits, ignored files or commits that no step holds',
    )
    .option('--yes', 'remove them')
    .action(action(prune));
}

async function describe(invocation: Invocation): Promise<Outcome> {
  const [store, { sizeOf }] = await Promise.all([invocation.store(), import('../../store/size.ts')]);
  const [size, attempts] = [await sizeOf(store), store.attempts.ids().length];
  const parts = table(size.parts.map(({ name, bytes }) => [byteSize(bytes), name]));
  return {
    json: { folder: store.folder, attempts, ...size },
    text: `${store.folder}: ${plural(attempts, 'attempt')}, ${byteSize(size.bytes)}\n${parts}`,
  };
}

async function prune(
  invocation: Invocation,
  named: string[],
  {
    olderThan,
    gradings,
    cache,
    discardUnrecorded,
    yes = false,
  }: { olderThan?: number; gradings?: boolean; cache?: boolean; discardUnrecorded?: boolean; yes?: boolean },
): Promise<Outcome> {
  const [store, { planPrune }] = await Promise.all([invocation.store(), import('../../attempt/prune.ts')]);
  const plan = await planPrune(
    store,
    {
      attempts: named,
      olderThanDays: olderThan,
      gradings,
      cache,
      discardUnrecorded,
    },
    invocation,
  );
  const { attempts, inUse, unrecorded, bytes } = plan;
  if (yes) await plan.apply(invocation);
  const what = `${plural(attempts.length, 'attempt')}, and about ${byteSize(bytes)} in all`;
  const lines = [
    ...attempts,
    ...inUse.map((id) => `${id} is in use, and stays.`),
    ...unrecorded.map(
      ({ attempt, workingCopy, files }) =>
        `${attempt} stays: no step holds ${someIds(files)} in ${workingCopy}. Copy what you want, and add --discard-unrecorded.`,
    ),
    yes ? `Removed ${what}.` : `Add --yes to remove ${what}.`,
  ];
  return { json: { removed: yes, attempts, inUse, unrecorded, bytes }, text: lines.join('\n') };
}
