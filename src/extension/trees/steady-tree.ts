import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import type { Services } from '../services/services.ts';

/** After a redraw, the editor waits for 200 ms with no news, so news that came faster would never be drawn. */
const REST_MS = 250;
const SLOW_MS = 1000;
/** The editor's time to redraw single rows grows with the square of their number. */
const MOST_SINGLE_ROWS = 500;
const SELECTION_POLL_MS = 25;
const SELECTION_POLLS = 40;

export interface Item extends Omit<vscode.TreeItem, 'id'> {
  id: string;
}

export interface Reading<Node> {
  roots: Node[];
  description?: string;
  message?: string;
}

export interface TreeContent<Node> {
  /** It may take long. Meanwhile the rows stay as they are. */
  read(): Promise<Reading<Node>>;
  childrenOf(node: Node): Node[];
  itemOf(node: Node): Item;
}

interface Row<Node> {
  /** The editor knows a row by this object, so it stays, and takes each later node's fields. */
  node: Node;
  item: Item;
  /** Set once the editor has asked for them. */
  children?: Row<Node>[];
}

const looksTheSame = (a: Item, b: Item): boolean =>
  JSON.stringify({ ...a, command: undefined }) === JSON.stringify({ ...b, command: undefined });

/**
 * A tree that can be used while it changes. From a redraw until its answer, the editor gives a menu's command no item.
 * So this reads first, and then redraws only the rows that differ.
 */
export class SteadyTree<Node extends object> implements vscode.TreeDataProvider<Node> {
  private readonly changed = new vscode.EventEmitter<Node[] | void>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly view: vscode.TreeView<Node>;
  private readonly rows = new WeakMap<Node, Row<Node>>();
  private roots?: Row<Node>[];
  private firstReading?: Promise<void>;
  private isStale = false;
  private isUpdating = false;

  constructor(
    private readonly services: Services,
    private readonly id: string,
    private readonly content: TreeContent<Node>,
    dragAndDropController?: vscode.TreeDragAndDropController<Node>,
  ) {
    this.view = vscode.window.createTreeView(id, {
      treeDataProvider: this,
      dragAndDropController,
      canSelectMany: true,
    });
    services.own(
      this.view,
      this.view.onDidChangeVisibility(() => this.isStale && this.update()),
      vscode.commands.registerCommand(`${id}.openRow`, () => this.openSelected()),
    );
  }

  /** Says that the content may have changed. */
  update(): void {
    this.isStale = true;
    if (this.isUpdating || !this.firstReading) return;
    this.isUpdating = true;
    void this.catchUp();
  }

  async getChildren(node?: Node): Promise<Node[]> {
    if (!node) await (this.firstReading ??= this.services.guard(() => this.read({ isFirst: true })));
    const row = node && this.rows.get(node);
    const rows = row ? (row.children ??= this.match([], this.content.childrenOf(row.node), [])) : this.roots;
    return rows?.map((each) => each.node) ?? [];
  }

  /** The editor forgets a command's arguments when its row is redrawn, and a click at that moment would be an error. */
  getTreeItem(node: Node): vscode.TreeItem {
    const { item } = this.rows.get(node)!;
    return { ...item, command: item.command && { command: `${this.id}.openRow`, title: item.command.title } };
  }

  private async catchUp(): Promise<void> {
    await this.firstReading;
    while (this.isStale && this.view.visible) {
      const started = performance.now();
      await this.services.guard(() => this.showingProgress(this.read()));
      // Resting as long as it read leaves half the time to other work.
      await sleep(Math.min(SLOW_MS, Math.max(REST_MS, performance.now() - started)));
    }
    this.isUpdating = false;
  }

  private async openSelected(): Promise<void> {
    // The selection is empty while the rows are being redrawn.
    for (let poll = 0; poll < SELECTION_POLLS && !this.view.selection[0]; poll++) await sleep(SELECTION_POLL_MS);
    const [node, another] = this.view.selection;
    const command = node && !another && this.rows.get(node)?.item.command;
    if (command) await vscode.commands.executeCommand(command.command, ...((command.arguments ?? []) as unknown[]));
  }

  private async read({ isFirst = false } = {}): Promise<void> {
    this.isStale = false;
    const { roots, description, message = '' } = await this.content.read();
    const [before = [], changed] = [this.roots, [] as Node[]];
    this.roots = this.match(before, roots, changed);
    const isFew = areSame(before, this.roots) && changed.length <= MOST_SINGLE_ROWS;
    if (!isFirst) this.changed.fire(isFew ? changed : undefined);
    this.view.description = description;
    if (message !== this.view.message) this.view.message = message;
  }

  /** The rows for these nodes, which are the earlier ones where the id is. Adds those that need a redraw to `changed`. */
  private match(earlier: Row<Node>[], nodes: Node[], changed: Node[]): Row<Node>[] {
    const known = new Map(earlier.map((row) => [row.item.id, row]));
    return nodes.map((node) => {
      const item = this.content.itemOf(node);
      const row = known.get(item.id) ?? { node, item };
      const { item: drawn, children } = row;
      Object.assign(row.node, node);
      row.item = item;
      row.children = children && this.match(children, this.content.childrenOf(node), changed);
      this.rows.set(row.node, row);
      if ((drawn !== item && !looksTheSame(drawn, item)) || !areSame(children, row.children)) changed.push(row.node);
      return row;
    });
  }

  private showingProgress(work: Promise<void>): Promise<void> {
    const show = (): unknown =>
      vscode.window.withProgress({ location: { viewId: this.id } }, () => done.catch(() => {}));
    const timer = setTimeout(show, SLOW_MS);
    const done = work.finally(() => clearTimeout(timer));
    return done;
  }
}

function areSame<T>(a: T[] = [], b: T[] = []): boolean {
  return a.length === b.length && a.every((one, at) => one === b[at]);
}
