import { basename } from 'node:path';
import * as vscode from 'vscode';
import type { Problem } from '../../model/errors.ts';
import type { Verdict } from '../../model/grading.ts';
import { verdictText } from '../../model/replay-wording.ts';
import type { Health, ReviewedTask } from '../../model/review-summary.ts';
import { describeFilter, matcherOf, NO_FILTER, type TaskFilter } from '../../model/task-filter.ts';
import type { TaskInfo } from '../../model/task.ts';
import { setContextKeys } from '../services/context-keys.ts';
import type { Services } from '../services/services.ts';
import type { TaskSource } from '../services/task-catalogue.ts';
import { dollars, plural, shortTitle } from '../../model/wording.ts';
import { keyOf, Standings } from '../validate/standings.ts';
import { verdictIcon } from './attempt-labels.ts';
import { problemItem, tooltip } from './items.ts';
import { SteadyTree, type Item, type Reading, type TreeContent } from './steady-tree.ts';

type TaskNode = { task: TaskInfo } | { problem: Problem } | TaskSource;

interface LastVerdict {
  verdict: Verdict;
  text?: string;
}

const HEALTH_ICONS: Record<Health, [icon: string, colour?: string]> = {
  sound: ['verified', 'testing.iconPassed'],
  unsound: ['bug', 'testing.iconFailed'],
  unchecked: ['unverified'],
  stale: ['history', 'problemsWarningIcon.foreground'],
};

const HEALTH_MEANINGS: Record<Health, string> = {
  sound: 'sound',
  unsound: 'unsound',
  unchecked: 'unchecked: no fault was found, but not every check was run',
  stale: 'stale: the task has changed since',
};

export class TasksTree implements TreeContent<TaskNode> {
  private readonly tree: SteadyTree<TaskNode>;
  private verdicts = new Map<string, LastVerdict>();
  private current = NO_FILTER;

  constructor(private readonly services: Services) {
    this.tree = new SteadyTree(services, 'taskReplay.tasks', this);
    services.own(
      services.tasks.onDidChange(() => this.tree.update()),
      Standings.of(services).onDidChange(() => this.tree.update()),
      services.attempts.onDidChange(() => services.guard(() => this.updateForVerdicts())),
    );
  }

  get filter(): TaskFilter {
    return this.current;
  }

  set filter(filter: TaskFilter) {
    this.current = filter;
    void setContextKeys({ tasksFiltered: describeFilter(filter) !== '' });
    this.tree.update();
  }

  async read(): Promise<Reading<TaskNode>> {
    const [found, verdicts] = await Promise.all([this.services.tasks.sources(), this.lastVerdicts()]);
    this.verdicts = verdicts;
    Standings.of(this.services)
      .start()
      .catch((error: unknown) => this.services.log.warn(String(error)));
    const [matches, filter] = [matcherOf(this.filter), describeFilter(this.filter)];
    const sources = found
      .map((source) => ({
        ...source,
        tasks: source.tasks.filter((task) => matches(task, verdicts.get(task.id)?.verdict)),
      }))
      .filter((source) => this.childrenOf(source).length > 0 || (source.origin !== 'workspace' && !filter));
    const [shown, total] = [sources.flatMap(({ tasks }) => tasks), found.flatMap(({ tasks }) => tasks).length];
    void setContextKeys({ tasksListed: true });
    const [only, ...others] = sources;
    return {
      roots: only?.origin === 'workspace' && others.length === 0 ? this.childrenOf(only) : sources,
      description: total > 0 ? totals(shown) : undefined,
      message: filter && shown.length > 0 ? `${shown.length} of ${plural(total, 'task')}: ${filter}` : '',
    };
  }

  childrenOf(node: TaskNode): TaskNode[] {
    if (!('tasks' in node)) return [];
    return [...node.problems.map((problem) => ({ problem })), ...node.tasks.map((task) => ({ task }))];
  }

  itemOf(node: TaskNode): Item {
    if ('problem' in node) return problemItem(node.problem);
    if (!('task' in node)) return sourceItem(node);
    return taskItem(node, this.verdicts.get(node.task.id), Standings.of(this.services).get(node.task)?.task);
  }

  /** A step changes an attempt many times a minute, and its verdict seldom. */
  private async updateForVerdicts(): Promise<void> {
    const verdicts = await this.lastVerdicts();
    const same =
      verdicts.size === this.verdicts.size &&
      [...verdicts].every(([id, { text }]) => this.verdicts.get(id)?.text === text);
    if (!same) this.tree.update();
  }

  private async lastVerdicts(): Promise<Map<string, LastVerdict>> {
    const oldestFirst = (await this.services.attempts.list()).toSorted((a, b) => (a.updatedAt < b.updatedAt ? -1 : 1));
    return new Map(
      oldestFirst.flatMap((summary) => {
        const { header, verdict } = summary;
        return header.taskId && verdict ? [[header.taskId, { verdict, text: verdictText(summary) }]] : [];
      }),
    );
  }
}

function totals(tasks: TaskInfo[]): string {
  const worth = tasks.reduce((sum, { price = 0 }) => sum + price, 0);
  return plural(tasks.length, 'task') + (worth > 0 ? ` · ${dollars(worth)}` : '');
}

function sourceItem({ path, origin, tasks }: TaskSource): Item {
  return {
    id: `${origin}:${path}`,
    label: origin === 'examples' ? 'Examples' : basename(path),
    description: totals(tasks),
    tooltip: path,
    collapsibleState: vscode.TreeItemCollapsibleState.Expanded,
    contextValue: origin === 'workspace' ? 'folder' : 'folder added',
  };
}

function taskItem(node: { task: TaskInfo }, last: LastVerdict | undefined, standing?: ReviewedTask): Item {
  const verdict = last?.text;
  const { id, title, kind, format, unsupported, tags } = node.task;
  const price = node.task.price === undefined ? undefined : dollars(node.task.price);
  const plainIcon = unsupported ? 'circle-slash' : kind === 'choice' ? 'checklist' : 'issues';
  const health = standing?.validation;
  const referred = standing?.referrals?.length ? 'to review' : undefined;
  const review = standing?.decision === 'unreviewed' ? referred : standing?.decision;
  const [icon, colour] = health ? HEALTH_ICONS[health] : [plainIcon];
  // A verdict on a task that is unsound, or may have become so, says less than that does.
  const showsVerdict = last && health !== 'unsound' && health !== 'stale';
  return {
    id: keyOf(node.task),
    // The price comes first, since a narrow side bar cuts off whatever follows a long title.
    label: price ? `${price} · ${shortTitle(title)}` : shortTitle(title),
    description: [verdict, health, review, unsupported && 'cannot be run', id !== title && id]
      .filter(Boolean)
      .join(' · '),
    iconPath: showsVerdict
      ? verdictIcon(last.verdict)
      : new vscode.ThemeIcon(icon, colour ? new vscode.ThemeColor(colour) : undefined),
    tooltip: tooltip(title, {
      Id: id,
      Price: price,
      Kind: kind,
      Format: format,
      Tags: tags?.join(', '),
      'Last verdict': verdict,
      Validation: health ? HEALTH_MEANINGS[health] : 'not validated',
      Review: review && `${review}${standing?.disputed ? ', disputed' : ''}`,
      'Cannot be run': unsupported,
    }),
    accessibilityInformation: {
      label: [title, price, verdict && `last verdict ${verdict}`, health, review].filter(Boolean).join(', '),
    },
    contextValue: `task ${kind} ${format}${unsupported ? '' : ' runnable'}`,
    command: { command: 'taskReplay.showTask', title: 'Show Issue', arguments: [node] },
  };
}
