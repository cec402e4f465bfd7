import * as vscode from 'vscode';
import { creditMarks } from '../../model/replay-wording.ts';
import type { RunStatus } from '../../model/run.ts';
import { dollars, plural } from '../../model/wording.ts';
import { setContextKeys } from '../services/context-keys.ts';
import type { Services } from '../services/services.ts';
import { childrenOf, rootsOf, type AttemptGroup, type AttemptLeaf, type AttemptNode } from './attempt-groups.ts';
import { attemptDescription, attempterName, attemptIcon, attemptTitle, canGoOn, fullTime } from './attempt-labels.ts';
import { problemItem, tooltip } from './items.ts';
import { RunStatuses } from './run-statuses.ts';
import { SteadyTree, type Item, type Reading, type TreeContent } from './steady-tree.ts';

export class AttemptsTree implements TreeContent<AttemptNode>, vscode.TreeDragAndDropController<AttemptNode> {
  readonly dropMimeTypes = ['text/uri-list'];
  readonly dragMimeTypes = [];
  private readonly runs: RunStatuses;
  private statuses = new Map<string, RunStatus | undefined>();

  constructor(private readonly services: Services) {
    const tree = new SteadyTree(services, 'taskReplay.attempts', this, this);
    this.runs = new RunStatuses(services, () => tree.update());
    services.own(
      this.runs,
      services.attempts.onDidChange(() => tree.update()),
      services.live.onDidChange(() => tree.update()),
    );
  }

  async handleDrop(_target: unknown, transfer: vscode.DataTransfer): Promise<void> {
    const lines = (await transfer.get('text/uri-list')?.asString())?.split(/\r?\n/) ?? [];
    const uris = lines.filter((line) => line && !line.startsWith('#')).map((line) => vscode.Uri.parse(line));
    if (uris.length > 0) await vscode.commands.executeCommand('taskReplay.import', undefined, uris);
  }

  async read(): Promise<Reading<AttemptNode>> {
    const roots = rootsOf(await this.services.attempts.list());
    const runIds = roots.flatMap((node) => ('runId' in node && node.runId) || []);
    this.statuses = new Map(await Promise.all(runIds.map(async (id) => [id, await this.runs.statusOf(id)] as const)));
    void setContextKeys({ attemptsListed: true });
    return { roots: [...this.services.attempts.problems.map((problem) => ({ problem })), ...roots] };
  }

  childrenOf(node: AttemptNode): AttemptNode[] {
    return 'attempts' in node ? childrenOf(node) : [];
  }

  itemOf(node: AttemptNode): Item {
    if ('problem' in node) return problemItem(node.problem);
    if ('attempts' in node) return node.runId ? runItem(node, this.statuses.get(node.runId)) : groupItem(node);
    return attemptItem(node, !!this.services.live.get(node.attemptId));
  }
}

function passedText({ attempts }: AttemptGroup): string {
  const passed = attempts.filter(({ header, verdict = header.recorded?.verdict }) => verdict === 'pass');
  const helped = passed.filter((attempt) => creditMarks(attempt).length > 0).length;
  return `${passed.length} of ${plural(attempts.length, 'attempt')} passed${helped ? `, ${helped} with help` : ''}`;
}

/** A task with several attempts, or an imported run. */
function groupItem(group: AttemptGroup): Item {
  const { Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
  const isFewAtTop = group.kind === 'task' && !group.inRun && group.attempts.length <= 10;
  return {
    id: group.id,
    label: group.name,
    description: passedText(group),
    iconPath: new vscode.ThemeIcon(group.kind === 'task' ? 'issues' : 'archive'),
    collapsibleState: isFewAtTop ? Expanded : Collapsed,
    contextValue: 'group',
  };
}

function runItem(group: AttemptGroup, status: RunStatus | undefined): Item {
  const running = status?.state === 'running';
  const unfinished = status && status.done < status.total;
  const { runId } = group;
  return {
    id: `run:${runId}`,
    label: status ? (status.name ?? status.entries.join('; ')) : `Run ${runId}`,
    description: [passedText(group), ...(unfinished ? [`${status.total - status.done} to go`] : []), runId].join(' · '),
    iconPath: new vscode.ThemeIcon(running ? 'sync~spin' : 'run-all'),
    collapsibleState: vscode.TreeItemCollapsibleState.Collapsed,
    contextValue: running ? 'run running' : unfinished ? 'run unfinished' : 'run',
  };
}

function attemptItem({ summary, inTask, inRun }: AttemptLeaf, live: boolean): Item {
  const { header, verdict, earned } = summary;
  const [title, description] = [attemptTitle(header), attemptDescription(summary, !inTask)];
  const label = inTask ? attempterName(header) : (inRun && header.taskId) || title;
  const words = {
    attempt: true,
    open: canGoOn(header),
    ended: !canGoOn(header),
    imported: header.source && !header.snapshot,
    files: header.snapshot,
    graded: verdict,
    passed: verdict === 'pass',
    linked: header.task,
    live,
  };
  return {
    id: header.id,
    label,
    description,
    iconPath: attemptIcon(summary),
    tooltip: tooltip(title, {
      Attempt: header.id,
      By: attempterName(header) + (summary.helpedBy ? `, helped by ${summary.helpedBy}` : ''),
      Started: fullTime(header.createdAt),
      Steps: String(summary.steps),
      Verdict: verdict && verdict + (summary.changedSinceGrading ? ', before the latest edits' : ''),
      'Recorded verdict': header.recorded?.verdict,
      Earned: earned !== undefined && dollars(earned),
      Sandbox: header.sandbox === 'local' ? 'local, which isolates nothing' : header.sandbox,
      'Forked from': header.parent?.attempt,
      Mark: summary.sawGrader && 'went on after a look at the grader',
    }),
    accessibilityInformation: { label: `${label}, ${description}` },
    contextValue: Object.entries(words)
      .flatMap(([word, holds]) => (holds ? [word] : []))
      .join(' '),
    command: { command: 'taskReplay.openReplay', title: 'Open Replay', arguments: [header.id] },
  };
}
