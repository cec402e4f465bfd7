import { basename } from 'node:path';
import * as vscode from 'vscode';
import type { AttemptHeader } from '../../model/attempt.ts';
import { codeOf } from '../../model/errors.ts';
import { plural } from '../../model/wording.ts';
import { keepPatch } from '../../validate/regrade-keep.ts';
import { moveText, planRegrade, regrade, regradeText, type RegradePlan } from '../../validate/regrade.ts';
import type { KnownAs } from '../../validate/review-folder.ts';
import { agreeToLookAt, agreeToSeeWork } from '../attempt/look.ts';
import { attempterName, verdictIcon } from '../trees/attempt-labels.ts';
import { confirm, plainText, withoutIcons, picked } from '../services/dialogs.ts';
import { pickAttempt, pickTasks, type AttemptArgument, type TaskArgument } from '../services/pick.ts';
import type { Services } from '../services/services.ts';
import { openVerdict } from './open-verdict.ts';

export async function regradeTasks(
  services: Services,
  argument: TaskArgument,
  selection?: TaskArgument[],
): Promise<void> {
  const tasks = await pickTasks(services, argument, selection, 'Pick tasks whose attempts to regrade');
  await services.saveFirst();
  const plan = await planRegrade(await services.store(), tasks);
  const detail = 'Each gets a verdict from the grader as it is today. Its old verdict stays in its replay.';
  if (plan.due.length > 0 && !(await confirm(`Regrade ${plural(plan.due.length, 'attempt')}?`, detail, 'Regrade')))
    return;
  await regradeAndShow(services, plan);
}

export async function regradeAndShow(services: Services, plan: RegradePlan): Promise<void> {
  await agreeToLookAt(
    services,
    plan.due.map(({ task }) => task.info),
    "the grader's results",
  );
  const results =
    plan.due.length > 0
      ? await services.withContext('Regrading', (context) => regrade(context, plan), { sandbox: plan.sandbox })
      : [];
  const headers = new Map((await services.attempts.list()).map(({ header }) => [header.id, header]));
  const whose = (header?: AttemptHeader): string => (header ? `${header.taskId} · ${attempterName(header)} · ` : '');
  const item = (id: string, label: string, why: string): vscode.QuickPickItem & { id?: string } => ({
    id,
    label: withoutIcons(label),
    description: withoutIcons(whose(headers.get(id)) + id),
    detail: withoutIcons(why),
  });
  const graded = (moved: boolean): ReturnType<typeof item>[] =>
    results
      .filter((each) => each.moved === moved)
      .map((each) => ({
        ...item(each.attempt, moveText(each), each.after.reason),
        iconPath: verdictIcon(each.after.verdict),
      }));
  const groups = {
    Moved: graded(true),
    'Not moved': graded(false),
    'Not regraded': plan.skipped.map(({ attempt, reason }) => item(attempt, 'Skipped', reason)),
  };
  const items = Object.entries(groups).flatMap(([label, rows]): ReturnType<typeof item>[] =>
    rows.length > 0 ? [{ label, kind: vscode.QuickPickItemKind.Separator }, ...rows] : [],
  );
  const title = regradeText(plan, results);
  for (const each of results) services.log.info(`${each.attempt}: ${moveText(each)}`);
  // The notification comes back after each replay, so that the list is not lost.
  void services.guard(async () => {
    while (await vscode.window.showInformationMessage(title, ...(items.length > 0 ? ['Show Verdicts'] : []))) {
      const options = { title, placeHolder: 'Pick an attempt to open its replay', matchOnDescription: true };
      const { id } = picked(await vscode.window.showQuickPick(items, options));
      if (id) await openVerdict(services, id);
    }
  });
}

export async function keepAttempt(services: Services, argument: AttemptArgument): Promise<void> {
  const store = await services.store();
  const id = await pickAttempt(services, argument, 'Pick an attempt to keep with its task', ({ header }) =>
    Boolean(header.taskId),
  );
  const journal = await store.attempts.open(id);
  await agreeToSeeWork(services, journal);
  const { summary } = journal;
  const task = await services.tasks.loadFor(summary.header);
  const kinds: (vscode.QuickPickItem & { as: KnownAs })[] = [
    { as: 'known-good', label: 'Known-good', description: 'a right fix, which the grader must pass' },
    { as: 'known-bad', label: 'Known-bad', description: 'a wrong fix, which the grader must fail' },
  ];
  const title = withoutIcons(`Keep with ${task.info.id}`);
  const { as } = picked(await vscode.window.showQuickPick(kinds, { title }));
  const prompt = 'Name the patch file. Where it is added to a task.json, the reviews of that task go stale.';
  const name = picked(await vscode.window.showInputBox({ title, value: id, prompt, ignoreFocusOut: true }));
  const path = await keepPatch(store, task, summary, { as, name }).catch(async (error: unknown) => {
    if (codeOf(error) !== 'patch-exists') throw error;
    if (!(await confirm(`Replace ${name}?`, 'The task has a kept patch of that name.', 'Replace')))
      throw new vscode.CancellationError();
    return keepPatch(store, task, summary, { as, name, replace: true });
  });
  services.tasks.refresh();
  void services.guard(async () => {
    const chosen = await vscode.window.showInformationMessage(
      plainText(`Kept ${basename(path)} as ${as}.`),
      'Validate',
      'Open',
    );
    if (chosen === 'Validate') await vscode.commands.executeCommand('taskReplay.validate', { task: task.info });
    if (chosen === 'Open') await vscode.commands.executeCommand('vscode.open', vscode.Uri.file(path));
  });
}
