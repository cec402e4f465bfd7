import * as vscode from 'vscode';
import { byteSize } from '../../model/text-page.ts';
import { plural, someIds } from '../../model/wording.ts';
import { planPrune, type PruneChoice } from '../../attempt/prune.ts';
import { sizeOf } from '../../store/size.ts';
import { confirm, picked } from '../services/dialogs.ts';
import type { Services } from '../services/services.ts';

const OLD_DAYS = 30;
const LISTED = 8;
const CHOICES: (vscode.QuickPickItem & { choice: PruneChoice })[] = [
  { label: 'Snapshots and downloads', description: 'made again when needed', choice: { cache: true }, picked: true },
  {
    label: 'Gradings of validation and test runs',
    description: 'their findings then open no replay',
    choice: { gradings: true },
  },
  {
    label: `Attempts that ended over ${OLD_DAYS} days ago`,
    description: "but not a run's",
    choice: { olderThanDays: OLD_DAYS },
  },
];

export async function pruneStore(services: Services): Promise<void> {
  const store = await services.store();
  const { bytes, parts } = await services.withProgress('Measuring the store', (work) => sizeOf(store, work));
  const largest = parts.slice(0, 3).map(({ name, bytes: size }) => `${name} ${byteSize(size)}`);
  const title = `The store holds ${byteSize(bytes)}: ${largest.join('; ')}`;
  const chosen = picked(
    await vscode.window.showQuickPick(CHOICES, {
      title,
      placeHolder: 'Pick what to remove. Files that nothing uses go anyway',
      canPickMany: true,
      ignoreFocusOut: true,
    }),
  );
  const choice = chosen.reduce<PruneChoice>((all, item) => ({ ...all, ...item.choice }), {});
  const plan = await services.withProgress('Working out what can go', (work) => planPrune(store, choice, work));
  const more = plan.attempts.length > LISTED ? [`and ${plan.attempts.length - LISTED} more`] : [];
  const detail = [
    plan.attempts.length > 0
      ? `${plural(plan.attempts.length, 'attempt')} will be removed. Forks keep all their steps and files.`
      : 'No attempt will be removed.',
    ...plan.attempts.slice(0, LISTED),
    ...more,
    ...plan.unrecorded
      .slice(0, LISTED)
      .map(({ attempt, files }) => `${attempt} stays: no step holds its ${someIds(files)}.`),
  ];
  if (!(await confirm(`Free about ${byteSize(plan.bytes)}?`, detail.join('\n'), 'Prune'))) return;
  const { bytes: left } = await services.withProgress('Pruning the store', async (work) => {
    await plan.apply(work);
    return sizeOf(store, work);
  });
  void vscode.window.showInformationMessage(`Pruned the store from ${byteSize(bytes)} to ${byteSize(left)}.`);
}
