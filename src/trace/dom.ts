import { fields } from '../model/loose-json.ts';
import type { Size } from './fields.ts';

/** One frame's DOM at one moment, as recorded: parts of it refer back to the frame's earlier snapshots. */
export interface FrameSnapshot {
  frameId: string;
  history: FrameSnapshot[];
  index: number;
  html: unknown;
  url: string;
  time: number;
  doctype?: string;
  viewport?: Size;
  /** Style sheets that a script changed: the file with the new text, or how many snapshots back to look. */
  overrides: { url?: string; file?: string; back?: number }[];
}

/** Snapshots share their unchanged elements, so never change one. */
export interface DomElement {
  /** Lower case for HTML; SVG keeps its own. */
  tag: string;
  attributes: Record<string, string | undefined>;
  children: DomNode[];
  /** Nodes in it, with long text counted as several, and levels below it. */
  weight: number;
  height: number;
}
export type DomNode = DomElement | string;

/** The attributes in which Playwright records what HTML does not say. */
export const RECORDED = {
  value: '__playwright_value_',
  checked: '__playwright_checked_',
  selected: '__playwright_selected_',
  scrollTop: '__playwright_scroll_top_',
  scrollLeft: '__playwright_scroll_left_',
  popover: '__playwright_popover_open_',
  dialog: '__playwright_dialog_open_',
  shadowRoot: '__playwright_shadow_root_',
  styleSheet: '__playwright_style_sheet_',
  target: '__playwright_target__',
  currentSource: '__playwright_current_src__',
  customElements: '__playwright_custom_elements__',
} as const;

/** References can describe a page far larger than their file. What is past these limits is left out. */
const DOM_LIMITS = { nodes: 500_000, depth: 400 };
const CHARACTERS_PER_NODE = 200;

const numbered = new WeakMap<FrameSnapshot, unknown[]>();
const resolved = new WeakMap<unknown[], DomElement>();
const cut = new WeakSet<DomElement>();

export const isElement = (node: DomNode): node is DomElement => typeof node !== 'string';
const isRecordedElement = (node: unknown): node is [string, ...unknown[]] =>
  Array.isArray(node) && typeof node[0] === 'string';

const childrenOf = (node: unknown[]): unknown[] => node.slice(2);

/** A snapshot's own nodes, children before their parent, as references count them. */
export function ownNodes(snapshot: FrameSnapshot): unknown[] {
  let nodes = numbered.get(snapshot);
  if (nodes) return nodes;
  nodes = [];
  for (const waiting = [snapshot.html]; waiting.length > 0;) {
    const node = waiting.pop();
    if (typeof node === 'string' || isRecordedElement(node)) nodes.push(node);
    if (isRecordedElement(node)) for (const child of childrenOf(node)) waiting.push(child);
  }
  numbered.set(snapshot, nodes.reverse());
  return nodes;
}

function resolve(node: unknown, snapshot: FrameSnapshot, depth: number): DomNode | undefined {
  if (typeof node === 'string') return node;
  if (!Array.isArray(node)) return undefined;
  if (!isRecordedElement(node)) {
    const [back, index] = Array.isArray(node[0]) ? (node[0] as unknown[]) : [];
    if (typeof back !== 'number' || typeof index !== 'number' || back < 1) return undefined;
    const source = snapshot.history[snapshot.index - back];
    return source && resolve(ownNodes(source)[index], source, depth);
  }
  const known = resolved.get(node);
  if (known) return known;
  const [name] = node;
  const tag = name === name.toUpperCase() ? name.toLowerCase() : name;
  const element: DomElement = { tag, attributes: {}, children: [], weight: 1, height: 0 };
  for (const [key, value] of Object.entries(fields(node[1]))) {
    if (typeof value !== 'string' || key in Object.prototype) continue;
    element.attributes[key] = value;
    element.weight += value.length / CHARACTERS_PER_NODE;
  }
  for (const recorded of childrenOf(node)) {
    const child = depth < DOM_LIMITS.depth ? resolve(recorded, snapshot, depth + 1) : undefined;
    if (child === undefined) cut.add(element);
    else adopt(element, child);
  }
  resolved.set(node, element);
  return element;
}

function adopt(parent: DomElement, child: DomNode): void {
  const { weight, height } = isElement(child) ? child : { weight: 1 + child.length / CHARACTERS_PER_NODE, height: 0 };
  const fits = parent.weight + weight <= DOM_LIMITS.nodes && height < DOM_LIMITS.depth;
  if (!fits || (isElement(child) && cut.has(child))) cut.add(parent);
  if (!fits) return;
  parent.children.push(child);
  parent.weight += weight;
  parent.height = Math.max(parent.height, height + 1);
}

/** The frame's root element, with every reference followed. */
export function domOf(snapshot: FrameSnapshot): DomElement | undefined {
  const root = resolve(snapshot.html, snapshot, 0);
  return root === undefined || !isElement(root) ? undefined : root;
}

/** Whether a reference led nowhere, or a limit was passed. */
export function hasGaps(snapshot: FrameSnapshot): boolean {
  const root = domOf(snapshot);
  return !root || cut.has(root);
}

/** The first element that matches, after its ancestors from the root down. */
export function pathTo(root: DomElement, matches: (element: DomElement) => boolean): DomElement[] | undefined {
  if (matches(root)) return [root];
  for (const child of root.children) {
    const below = isElement(child) && pathTo(child, matches);
    if (below) return [root, ...below];
  }
  return undefined;
}

export function findElement(root: DomElement, matches: (element: DomElement) => boolean): DomElement | undefined {
  return pathTo(root, matches)?.at(-1);
}

export function ownText(element: DomElement): string {
  return element.children.filter((child) => typeof child === 'string').join('');
}

export function isFrame({ tag }: DomElement): boolean {
  return tag === 'iframe' || tag === 'frame';
}

/** The id under which a frame element's content was recorded. */
export function frameIdOf(element: DomElement): string {
  return element.attributes.src?.replace(/^\/snapshot\//, '') ?? '';
}
