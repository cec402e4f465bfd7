import * as vscode from 'vscode';
import type { LiveAttempt } from '../../attempt/live-attempt.ts';
import { assertHasUserTool } from '../../grading/user-tool.ts';
import { badInput, codeOf } from '../../model/errors.ts';
import type { Verdict } from '../../model/grading.ts';
import { headOf } from '../../model/text.ts';
import { plural } from '../../model/wording.ts';
import { confirm, plainText, showError } from '../services/dialogs.ts';
import {
  attemptIdOf,
  lostItsRow,
  pickAttempt,
  pickTask,
  type AttemptArgument,
  type TaskArgument,
} from '../services/pick.ts';
import type { Services } from '../services/services.ts';
import { attemptHere } from '../services/window-folders.ts';
import { canGoOn } from '../trees/attempt-labels.ts';
import type { Panels } from '../webviews/panels.ts';
import { attachToContainer } from './attach.ts';
import type { Desk } from './desk.ts';
import { Desks } from './desks.ts';
import { deleteAttempt, endAttempt, moveToWorkingCopy, startAttempt } from './lifecycle.ts';
import { agreeToSeeWork, openGrader } from './look.ts';
import { SidePanel } from './side-panel.ts';
import { TaskTabs } from './task-tabs.ts';
import { WayBack } from './way-back.ts';

/** Each public method after the first two is the command of the same name. */
export class AttemptCommands {
  readonly taskTabs: TaskTabs;
  private readonly desks: Desks;
  private readonly wayBack: WayBack;

  constructor(
    private readonly services: Services,
    tabs: Panels,
  ) {
    this.taskTabs = new TaskTabs(services, tabs);
    this.desks = new Desks(services);
    this.wayBack = new WayBack(services);
  }

  async showPanelIn(view: vscode.WebviewView): Promise<void> {
    new SidePanel(this.services, await this.services.store(), this.desks, view, this.wayBack);
  }

  /** A window that opens on a working copy goes on with its attempt, however the last one ended. */
  async takeUpWorkingCopy(): Promise<void> {
    const { services } = this;
    const store = await services.store();
    const id = await attemptHere(store);
    if (!id) return;
    await Promise.all([services.trust.lookForWorkingCopy(), this.wayBack.show(id)]);
    await services.live.show(id, { preserveFocus: true });
    // Saves are steps whenever this window drives the attempt, whichever feature took it up.
    services.own(
      services.live.onDidChange(() => {
        const attempt = services.live.get(id);
        if (attempt) this.desks.of(attempt);
      }),
    );
    if ((await store.attempts.open(id)).header.ending) return;
    const resume = (): Promise<void> =>
      services.live.resume(id).then(
        (attempt) => this.settleIn(attempt),
        (error: unknown) => {
          // The panel says so, and follows the other process's steps.
          if (codeOf(error) !== 'in-use') throw error;
        },
      );
    if (services.trust.mayRun) return resume();
    const waiting = services.trust.onDidChange(() => {
      if (!services.trust.mayRun) return;
      waiting.dispose();
      void services.guard(resume);
    });
    services.own(waiting);
  }

  async showTask(argument: TaskArgument): Promise<void> {
    await this.taskTabs.preview(await pickTask(this.services, argument));
  }

  async showAttempt(argument: AttemptArgument): Promise<void> {
    const id = await pickAttempt(this.services, argument);
    await agreeToSeeWork(this.services, await (await this.services.store()).attempts.open(id));
    await this.services.live.show(id);
  }

  async showProposals(argument: AttemptArgument): Promise<void> {
    await this.taskTabs.showAttempt(this.idOf(argument));
  }

  async startAttempt(argument: TaskArgument): Promise<void> {
    const { services } = this;
    services.requireTrust();
    const { id, agreed } = await startAttempt(services, await pickTask(services, argument, 'Pick a task to attempt'));
    await this.open(await services.live.resume(id), agreed);
  }

  async resumeAttempt(argument: AttemptArgument): Promise<void> {
    const { services } = this;
    services.requireTrust();
    const id = await pickAttempt(services, argument, 'Pick an attempt to resume', ({ header }) => canGoOn(header));
    await agreeToSeeWork(services, await (await services.store()).attempts.open(id));
    await this.open(await services.withProgress('Resuming the attempt', (work) => services.live.resume(id, work)));
  }

  async stopAttempt(...given: AttemptArgument[]): Promise<void> {
    const id = lostItsRow(given)
      ? await pickAttempt(this.services, undefined, 'Pick an attempt to stop', ({ header }) => canGoOn(header))
      : this.idOf(given[0]);
    await this.desks.get(id)?.takeInEdits();
    await endAttempt(this.services, id, { reason: 'stopped' });
    void this.services.guard(async () => {
      if (await this.wayBack.offer('The attempt has stopped.', 'Open Replay'))
        await vscode.commands.executeCommand('taskReplay.openReplay', id);
    });
  }

  async deleteAttempt(argument: AttemptArgument, selection?: AttemptArgument[]): Promise<void> {
    const selected = Array.isArray(selection) ? selection.flatMap((item) => attemptIdOf(item) ?? []) : [];
    const ids =
      selected.length > 0 ? selected : [await pickAttempt(this.services, argument, 'Pick an attempt to delete')];
    const detail = 'Its steps and its working copy are removed. This cannot be undone.';
    if (!(await confirm(`Delete ${plural(ids.length, 'attempt')}?`, detail, 'Delete'))) return;
    const here = await attemptHere(await this.services.store());
    for (const id of ids) await deleteAttempt(this.services, id);
    // The folder that this window has open is gone.
    if (here && ids.includes(here)) await this.wayBack.take();
  }

  async runUserTool(argument: AttemptArgument): Promise<void> {
    const desk = await this.deskInView(argument);
    assertHasUserTool(desk.attempt.task);
    await desk.runUserTool();
  }

  async runVisibleCases(argument: AttemptArgument): Promise<void> {
    const { event, output } = await (await this.deskInView(argument)).runVisibleCases();
    // The panel shows only the runs that count.
    if (!event) void vscode.window.showInformationMessage(plainText(headOf(output)));
  }

  async grade(argument: AttemptArgument): Promise<Verdict | undefined> {
    const desk = await this.deskInView(argument);
    if (desk.attempt.task.info.kind === 'fix') return (await desk.grade()).verdict;
    await this.taskTabs.showAttempt(desk.attempt.id);
    return undefined;
  }

  async openTerminal(argument: AttemptArgument): Promise<void> {
    (await this.desk(argument)).openTerminal();
  }

  async openApp(argument: AttemptArgument): Promise<void> {
    await (await this.deskInView(argument)).openApp();
  }

  async stopApp(argument: AttemptArgument): Promise<void> {
    await this.desks.get(this.idOf(argument))?.app.stop();
  }

  async copyTypes(argument: AttemptArgument): Promise<void> {
    const desk = await this.desk(argument);
    const packages = await this.services.withProgress('Copying dependency types', (work) => desk.copyTypes(work));
    const done = `Go to Definition reaches the types of ${plural(packages, 'package')}.`;
    void vscode.window.showInformationMessage(packages > 0 ? done : 'No dependency in the container has types.');
  }

  async attachToContainer(argument: AttemptArgument): Promise<void> {
    await attachToContainer((await this.desk(argument)).attempt, (error) => showError(this.services.log, error));
  }

  async lookAtGrader(argument: AttemptArgument): Promise<void> {
    await openGrader(this.services, this.idOf(argument));
  }

  async goBack(): Promise<void> {
    await this.wayBack.take();
  }

  async doctor(argument: TaskArgument): Promise<void> {
    await (await import('./doctor.ts')).showChecks(this.services, argument);
  }

  private async open(attempt: LiveAttempt, agreed?: string[]): Promise<void> {
    if (await moveToWorkingCopy(this.services, attempt, agreed)) return;
    await this.services.live.show(attempt.id);
    await this.settleIn(attempt);
  }

  private async settleIn(attempt: LiveAttempt): Promise<void> {
    const desk = this.desks.of(attempt);
    const isChoice = attempt.task.info.kind === 'choice';
    const isEmpty = vscode.window.tabGroups.all.every(({ tabs }) => tabs.every(({ input }) => input === undefined));
    if (isChoice || isEmpty) await this.taskTabs.showAttempt(attempt.id);
    if (isChoice) return;
    await desk.prepare();
    if (await desk.app.closeDeadTab()) await desk.openApp();
  }

  /** A view's title bar passes its own context, which names no attempt. */
  private idOf(argument: AttemptArgument): string {
    const id = attemptIdOf(argument) ?? this.services.live.shown;
    if (id) return id;
    throw badInput('no-attempt', 'This window has no attempt. Start or resume one first.');
  }

  private async desk(argument: AttemptArgument): Promise<Desk> {
    this.services.requireTrust();
    const id = this.idOf(argument);
    if (!this.services.live.get(id)) {
      const journal = await (await this.services.store()).attempts.open(id);
      if (journal.header.ending) throw badInput('ended', 'This attempt has ended. Resume it first.');
      await agreeToSeeWork(this.services, journal);
    }
    return this.desks.of(await this.services.live.resume(id));
  }

  /** For work whose progress and result are in the side panel. */
  private async deskInView(argument: AttemptArgument): Promise<Desk> {
    const desk = await this.desk(argument);
    await this.services.live.show(desk.attempt.id, { preserveFocus: true });
    return desk;
  }
}
