import * as vscode from 'vscode';
import { sandboxKeptBy } from '../../model/attempt.ts';
import { SOLUTION } from '../../model/comparison.ts';
import { badInput } from '../../model/errors.ts';
import { plural } from '../../model/wording.ts';
import { filesPoints } from '../../model/verdict-history.ts';
import { filesAt } from '../../replay/access.ts';
import { bisect, gradeStep } from '../../replay/bisect.ts';
import { forkAt } from '../../replay/fork.ts';
import { bisectionSummary } from '../../replay/reports.ts';
import type { Journal } from '../../store/journal.ts';
import { plainText, picked } from '../services/dialogs.ts';
import { attemptItem, type AttemptItem } from '../services/pick.ts';
import type { Services } from '../services/services.ts';

export async function forkHere(services: Services, journal: Journal, step: number): Promise<void> {
  services.requireTrust();
  // Found first, so that a missing task leaves no fork behind.
  await services.tasks.loadFor(journal.header);
  await vscode.commands.executeCommand(
    'taskReplay.resumeAttempt',
    await forkAt(await services.store(), journal.id, step),
  );
}

export async function gradeThisStep(services: Services, journal: Journal, step: number): Promise<void> {
  const task = await services.tasks.loadFor(journal.header);
  const { verdict } = await services.withContext(
    `Grading step ${step}`,
    (context) => gradeStep(context, task, journal, step),
    { sandbox: sandboxKeptBy(journal.header) },
  );
  void vscode.window.showInformationMessage(`The files after step ${step}: ${verdict}.`);
}

export async function bisectAttempt(services: Services, id: string): Promise<void> {
  const journal = await (await services.store()).attempts.open(id);
  const points = filesPoints(filesAt(journal).snapshot, journal.outlines, {});
  const distinct = new Set(points.map(({ checkpoint }) => checkpoint)).size;
  const task = await services.tasks.loadFor(journal.header);
  const ways = [
    {
      mode: 'every',
      label: 'Every Checkpoint',
      description: `up to ${plural(distinct, 'grading')}`,
      detail: 'Finds each place where the attempt started or stopped passing.',
    },
    {
      mode: 'halving',
      label: 'Halving',
      description: 'fewer gradings',
      detail: 'Finds a turn each way. It can miss a short stretch that passed.',
    },
  ] as const;
  const { mode } = picked(
    await vscode.window.showQuickPick(distinct > 12 ? ways.toReversed() : ways, {
      placeHolder: 'Which checkpoints should be graded?',
    }),
  );
  await vscode.commands.executeCommand('taskReplay.openReplay', journal.id);
  const result = await services.withContext('Bisecting', (context) => bisect(context, task, journal, mode), {
    sandbox: sandboxKeptBy(journal.header),
  });
  void vscode.window.showInformationMessage(plainText(bisectionSummary(result)));
}

export async function pickOtherSide(services: Services, id: string): Promise<string> {
  const options = { placeHolder: 'Compare with', matchOnDescription: true };
  return picked(await vscode.window.showQuickPick(otherSides(services, id), options)).id;
}

/** The solution comes first, and then the attempts at the same task. */
async function otherSides(services: Services, id: string): Promise<AttemptItem[]> {
  const attempts = await services.attempts.list();
  const { taskId, task } = attempts.find(({ header }) => header.id === id)?.header ?? {};
  const others = attempts.filter(
    ({ header, hasRecordedPatch }) => header.id !== id && (header.snapshot || hasRecordedPatch),
  );
  const items = others
    .toSorted((a, b) => Number(b.header.taskId === taskId) - Number(a.header.taskId === taskId))
    .map(attemptItem);
  const solution =
    taskId && task?.kind !== 'choice'
      ? [{ id: SOLUTION, label: 'The reference solution', iconPath: new vscode.ThemeIcon('verified') }]
      : [];
  if (!solution.length && !items.length)
    throw badInput('no-attempts', 'There is nothing to compare it with. Link it to its task, or make another attempt.');
  return [...solution, ...items];
}
