import { statSync } from 'node:fs';
import * as vscode from 'vscode';
import { mediaCacheFolder } from '../../attempt/issue-media.ts';
import type { Task } from '../../grading/task.ts';
import { badInput, messageOf } from '../../model/errors.ts';
import { REVIEW_PROTOCOL, type FromReview, type ReviewState } from '../../model/review-view.ts';
import type { PartForm } from '../../model/review.ts';
import type { TaskInfo } from '../../model/task.ts';
import { shortTitle } from '../../model/wording.ts';
import { dismiss, undismiss } from '../../validate/dismissals.ts';
import { readValidation } from '../../validate/results.ts';
import { ReviewDesk } from '../../validate/review-desk.ts';
import { reviewFolderOf } from '../../validate/review-folder.ts';
import { summarise } from '../../validate/review-summary.ts';
import { downloadMedia, issueFor } from '../attempt/issue.ts';
import { picked } from '../services/dialogs.ts';
import type { TaskArgument } from '../services/pick.ts';
import type { Services } from '../services/services.ts';
import { reviewerName } from '../services/settings.ts';
import { WebviewHost } from '../webviews/host.ts';
import type { Panels } from '../webviews/panels.ts';
import { openVerdict } from './open-verdict.ts';
import { exportQueue, queueFor, type ReviewQueue } from './review-queue.ts';
import { keyOf, reviewRule, Standings } from './standings.ts';

const QUEUE = 'reviewQueue';
const FOLLOW_MS = 2000;
const settings = (): vscode.WorkspaceConfiguration => vscode.workspace.getConfiguration('taskReplay');
/** Undefined until the reviewer has chosen. */
const blindChoice = (): boolean | undefined => settings().inspect<boolean>('reviewBlind')?.globalValue;
const run = (name: string, ...args: unknown[]): Thenable<unknown> =>
  vscode.commands.executeCommand(`taskReplay.${name}`, ...args);

/** The one review tab, and its queue of tasks. */
export class ReviewTab {
  private readonly standings: Standings;
  private host?: WebviewHost<ReviewState, FromReview>;
  private opened?: Promise<ReviewDesk>;
  private queue: ReviewQueue;
  private readonly reviewTimes = new Map<string, number | undefined>();
  private draws = 0;
  /** The saved task is not drawn again before the next, or it would take the next one's keys. */
  private saving = false;

  constructor(
    private readonly services: Services,
    private readonly panels: Panels,
  ) {
    this.standings = Standings.of(services);
    this.queue = services.extension.workspaceState.get<ReviewQueue>(QUEUE, { id: '', tasks: [] });
    const redraw = (): Promise<unknown> => services.guard(() => this.draw());
    services.own(
      this.standings.onDidChange((keys) => this.queue.tasks.some((task) => keys.has(keyOf(task))) && redraw()),
      services.trust.onDidChange(redraw),
      vscode.workspace.onDidChangeConfiguration((change) => {
        if (change.affectsConfiguration('taskReplay.reviewer')) this.opened = undefined;
        if (['reviewer', 'reviewBlind', 'reviewRule'].some((name) => change.affectsConfiguration(`taskReplay.${name}`)))
          void redraw();
      }),
    );
  }

  async show(argument: TaskArgument, selection?: TaskArgument[]): Promise<void> {
    await this.move(await queueFor(this.services, argument, selection));
    await this.panels.show('review', 'Review');
  }

  async attach(panel: vscode.WebviewPanel): Promise<void> {
    if (this.queue.tasks.length === 0) throw new vscode.CancellationError();
    const host = new WebviewHost(this.services, panel, {
      name: 'review',
      title: 'Review',
      key: 'review',
      protocol: REVIEW_PROTOCOL,
      folders: [mediaCacheFolder(await this.services.store())],
      onReady: () => this.draw(),
      onMessage: (message: FromReview) => this.receive(message),
    });
    this.host = host;
    const following = setInterval(
      () => panel.visible && void this.services.guard(() => this.followReviews()),
      FOLLOW_MS,
    );
    panel.onDidDispose(() => {
      clearInterval(following);
      if (this.host === host) this.host = undefined;
    });
  }

  /** The editor's watcher can miss a folder that is made together with its parent, as a task's first review folder is. */
  private async followReviews(): Promise<void> {
    const changed = this.queue.tasks.filter((task) => {
      const folder = reviewFolderOf(task);
      const [before, now] = [this.reviewTimes.get(folder), statSync(folder, { throwIfNoEntry: false })?.mtimeMs];
      this.reviewTimes.set(folder, now);
      return before !== now;
    });
    if (changed.length > 0) await this.standings.refresh(changed);
  }

  private desk(): Promise<ReviewDesk> {
    return (this.opened ??= this.services.store().then(async (store) => new ReviewDesk(store, await reviewerName())));
  }

  private async move(queue: ReviewQueue): Promise<void> {
    this.queue = queue;
    await Promise.all([this.draw(), this.services.extension.workspaceState.update(QUEUE, queue)]);
  }

  private async done(): Promise<boolean[]> {
    const [desk] = await Promise.all([this.desk(), this.standings.start()]);
    return this.queue.tasks.map((task) => this.standings.get(task)?.task.reviews.some(desk.isMine) ?? false);
  }

  private async draw(): Promise<void> {
    const [{ host, queue, services }, turn] = [this, ++this.draws];
    if (!host || this.saving) return;
    const [desk, done, blind] = [await this.desk(), await this.done(), blindChoice()];
    if (turn !== this.draws) return;
    const index = (queue.index ??= Math.max(0, done.indexOf(false)));
    const content = async (): Promise<Partial<ReviewState>> => {
      if (queue.showsSummary) {
        // A review may quote the grader or the solution.
        const tried = await services.attempts.blindTasks();
        const tasks = queue.tasks.filter(({ id }) => !tried.has(id));
        return { summary: await summarise(await services.store(), tasks, { rule: reviewRule() }) };
      }
      const task = await services.tasks.load(this.taskAt(index));
      const issue = await issueFor(services, task, (path) => host.urlOf(path));
      return { page: { ...(await desk.page(task, { blind: blind ?? true })), issue } };
    };
    const shown = await content().catch((error: unknown) => ({ failure: messageOf(error) }));
    if (turn !== this.draws) return;
    host.post({
      queueId: queue.id,
      queue: queue.tasks.map(({ title }, at) => ({ title: shortTitle(title), done: done[at] ?? false })),
      index,
      reviewer: desk.reviewer,
      blind,
      trusted: this.services.trust.mayRun,
      ...shown,
    });
  }

  private taskAt(index: number): TaskInfo {
    const task = this.queue.tasks[index];
    if (task) return task;
    throw badInput('no-such-task', 'The queue has no such task. Pick Review in the Tasks view again.');
  }

  private async receive({ queueId, index, intent }: FromReview): Promise<unknown> {
    if (queueId !== this.queue.id) return undefined;
    const [{ services }, task, desk] = [this, this.taskAt(index), await this.desk()];
    switch (intent.type) {
      case 'draft':
        return desk.keepDraft(task, intent.form);
      case 'save':
        return this.save(index, intent);
      case 'go':
        return this.move({ ...this.queue, index: intent.to, showsSummary: false });
      case 'summary':
        return this.move({ ...this.queue, showsSummary: true });
      case 'rule':
        return settings().update(
          'reviewRule',
          intent.rule,
          settings().inspect('reviewRule')?.workspaceValue === undefined,
        );
      case 'export':
        return exportQueue(services, this.queue, intent.what);
      case 'reveal':
        return desk.reveal(task).then(() => this.draw());
      case 'blind':
        return settings().update('reviewBlind', intent.blind, true);
      case 'rename':
        return rename(desk.reviewer);
      case 'dismiss':
        await dismiss(task, await readValidation(await services.store(), task), { ...intent, by: desk.reviewer });
        return this.standings.refresh([task]);
      case 'undismiss':
        return undismiss(task, intent.key).then(() => this.standings.refresh([task]));
      case 'mend':
        return run('mend', task, intent.key);
      case 'coverage':
        return run('showCoverage', { task });
      case 'replay':
        return intent.other
          ? run('compareAttempts', intent.attempt, intent.other)
          : openVerdict(services, intent.attempt);
      case 'open-grader':
        return openGrader(await services.tasks.load(task), intent);
      case 'download-media':
        return downloadMedia(services, await services.tasks.load(task)).finally(() => this.draw());
      default:
        await run(intent.type === 'attempt' ? 'startAttempt' : 'validate', { task });
        return this.draw();
    }
  }

  /** Goes on to the next task that this reviewer has not done, or to the summary when there is none. */
  private async save(index: number, { form, taskHash }: { form: PartForm; taskHash: string }): Promise<void> {
    const task = this.taskAt(index);
    this.saving = true;
    try {
      await (await this.desk()).save(await this.services.tasks.load(task), form, taskHash);
      await this.standings.refresh([task]);
      const done = await this.done();
      const next = [done.indexOf(false, index + 1), done.indexOf(false)].find((at) => at >= 0);
      if (this.queue.index === index)
        this.queue = { ...this.queue, index: next ?? index, showsSummary: next === undefined };
    } finally {
      this.saving = false;
      await this.move(this.queue);
    }
  }
}

async function rename(value: string): Promise<void> {
  const prompt = 'The name that your reviews are saved under';
  await settings().update(
    'reviewer',
    picked(await vscode.window.showInputBox({ prompt, value, ignoreFocusOut: true })),
    true,
  );
}

async function openGrader({ hidden }: Task, { name, line }: { name: string; line: number }): Promise<void> {
  const path = (await hidden.grader()).find((file) => file.name === name)?.path;
  if (!path) return;
  const selection = new vscode.Range(Math.max(0, line - 1), 0, Math.max(0, line - 1), 0);
  await vscode.window.showTextDocument(vscode.Uri.file(path), { selection, viewColumn: vscode.ViewColumn.Beside });
}
