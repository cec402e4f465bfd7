import * as vscode from 'vscode';
import { answersOf, correctAnswer, describeAnswer } from '../../diagnose/answers.ts';
import { ask } from '../../diagnose/ask.ts';
import { badInput } from '../../model/errors.ts';
import { standingAnswer } from '../../model/finding.ts';
import { plural } from '../../model/wording.ts';
import { plainText, withoutIcons, picked } from '../services/dialogs.ts';
import { attemptIdOf, attemptItem, pickAttempt, type AttemptArgument } from '../services/pick.ts';
import type { Services } from '../services/services.ts';
import { attemptDescription, attemptTitle } from '../trees/attempt-labels.ts';
import { pickChatModel } from './model.ts';

async function attemptsFor(
  services: Services,
  target: AttemptArgument | { attemptIds: string[] },
  selection: AttemptArgument[] | undefined,
): Promise<string[]> {
  if (typeof target === 'object' && 'attemptIds' in target) return target.attemptIds;
  const named = (selection?.length ? selection : [target]).flatMap((one) => attemptIdOf(one) ?? []);
  if (named.length > 0) return named;
  const items = services.attempts.list().then((all) => all.map(attemptItem));
  const chosen = await vscode.window.showQuickPick(items, {
    placeHolder: 'Pick the attempts to ask about',
    canPickMany: true,
    ignoreFocusOut: true,
    matchOnDescription: true,
  });
  return picked(chosen?.length ? chosen : undefined).map(({ id }) => id);
}

export async function askAbout(
  services: Services,
  target: AttemptArgument | { attemptIds: string[] },
  selection?: AttemptArgument[],
): Promise<void> {
  services.requireTrust();
  const ids = await attemptsFor(services, target, selection);
  const prompt = `The steps of ${plural(ids.length, 'attempt')} go to the model, with secrets masked`;
  const question = picked(
    await vscode.window.showInputBox({
      title: 'Ask a Model',
      prompt,
      placeHolder: 'Did it reproduce the bug before it edited?',
      ignoreFocusOut: true,
    }),
  );
  const [model, store] = [await pickChatModel(services), await services.store()];
  const { answers, problems } = await services.withProgress(`Asking ${model.name}`, (work) =>
    ask(store, model, question, ids, work),
  );
  for (const { attempt, message } of problems) services.log.warn(`${attempt}: ${message}`);
  if (problems[0])
    void vscode.window.showWarningMessage(
      plainText(`${plural(problems.length, 'attempt')} got no answer. ${problems[0].message}`),
    );
  const summaries = new Map((await services.attempts.list()).map((each) => [each.header.id, each]));
  const items = answers.map(({ attempt, answer }) => {
    const { label, steps } = standingAnswer(answer);
    const summary = summaries.get(attempt);
    const about = summary ? [attemptTitle(summary.header), attemptDescription(summary)] : [];
    return {
      attempt,
      step: steps[0],
      label: withoutIcons(label),
      description: withoutIcons([...about, attempt].join(' · ')),
      detail: withoutIcons(describeAnswer(answer)),
    };
  });
  if (items.length === 0) return;
  items.sort((a, b) => a.label.localeCompare(b.label));
  const { attempt, step } = picked(
    await vscode.window.showQuickPick(items, {
      title: question,
      placeHolder: 'Open the step that an answer cites',
      matchOnDescription: true,
      matchOnDetail: true,
    }),
  );
  await vscode.commands.executeCommand('taskReplay.openReplay', attempt, step);
}

export async function correct(services: Services, argument: AttemptArgument): Promise<void> {
  const journal = await (await services.store()).attempts.open(await pickAttempt(services, argument));
  const items = answersOf(journal).map((answer) => ({
    answer,
    label: withoutIcons(answer.question),
    detail: withoutIcons(describeAnswer(answer)),
  }));
  if (!items[0])
    throw badInput('no-such-answer', 'No model has answered a question about this attempt. Ask one first.');
  const { answer: known } =
    items.length === 1
      ? items[0]
      : picked(await vscode.window.showQuickPick(items, { placeHolder: 'Pick the answer to correct' }));
  const before = standingAnswer(known);
  // A person looks at the replay between the questions.
  const input = async (prompt: string, value: string): Promise<string> =>
    picked(await vscode.window.showInputBox({ title: known.question, prompt, value, ignoreFocusOut: true }));
  const label = await input('The right label', before.label);
  const answer = await input('The right answer', before.answer);
  const steps = ((await input('The steps that show it', before.steps.join(', '))).match(/\d+/g) ?? []).map(Number);
  await correctAnswer(journal, known.question, { label, answer, steps });
}
