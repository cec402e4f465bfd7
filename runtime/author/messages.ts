// The studio runs beside the test runner, in the grader's container, and is a second client of its browser.
// It speaks Playwright's selectors only: the host turns them into TypeScript or Python.
import type { Box } from '../../src/model/browser.ts';
import type { Frame, LivePages, PageInput, Size } from '../../src/model/recorder.ts';

/** One statement of a test. `page` is a variable's name. */
export interface RecordedStep {
  page: string;
  /** A method of the page or of `selector`'s locator; or `newUser` or `setOffline`. */
  method: string;
  selector?: string;
  /** The selector of where a drag ends. It is the first argument. */
  target?: string;
  args?: unknown[];
  options?: Record<string, unknown>;
  /** What it set off. */
  popup?: string;
  dialog?: { accept: boolean; text?: string };
  /** Paths relative to the test's file. */
  upload?: string[];
}

export interface Inspection {
  selector: string;
  count: number;
  boxes: Box[];
  /** These are given when one element matches. */
  text?: string;
  value?: string;
  checked?: boolean;
  aria?: string;
  /** Matches this element and those like it. */
  similar?: string;
}

/** How an element is drawn. `key` names its place in the document. */
export interface Look {
  key: string;
  parent?: string;
  /** Its tag and the start of its text, to tell a person which it is. */
  label: string;
  box: Box;
  classes: string[];
  /** Those that tell a state which the aria tree leaves out. */
  attributes: Record<string, string>;
  style: Record<string, string>;
  measures: Record<string, boolean>;
}

export interface PageFacts {
  url: string;
  title: string;
  /** As `ariaSnapshotJSON` gives it. */
  aria: unknown;
  looks: Look[];
}

/** A node of the last probe's aria tree, or one of its looks. */
export type Target = { ref: string } | { look: string };

export interface HarEntry {
  request: { method: string; url: string; headers: Header[]; postData?: { mimeType: string; text: string } };
  response: {
    status: number;
    statusText: string;
    headers: Header[];
    content: { mimeType: string; text: string; encoding?: 'base64' };
  };
}
export type Header = { name: string; value: string };

export interface StudioApi {
  /** Lets the test go on from its mark. */
  resume(): void;
  /** Sends the picture of the page in use. */
  watch(): void;
  /** `taken` lists the names that the test already uses. */
  record(options: { taken: string[]; path: string }): void;
  input(input: PageInput): void;
  upload(files: { path: string; base64: string }[]): void;
  /** Sends the steps that are still held back. Before an assertion, that includes a hover that shows something. */
  flush(before?: 'assertion'): void;
  boxAt(point: { x: number; y: number }): Box | undefined;
  inspect(what: { x: number; y: number } | { selector: string; parent?: boolean }): Inspection | undefined;
  settle(): void;
  probe(): Record<string, PageFacts>;
  /** Selectors for the target: Playwright's own, and test ids, ids and classes that single out it or what is around it. */
  selectorsOf(query: { page: string; target: Target }): { generated?: string; hooks: string[] };
  /** How many elements match, and whether the target is among them. */
  count(query: { page: string; selector: string; target?: Target }): { count: number; hit: boolean };
  /** Reports each request that leaves the app. */
  listen(): void;
}

export type StudioEvent =
  | { type: 'ready'; url: string }
  | { type: 'reply'; id: number; result?: unknown; error?: string }
  | { type: 'mark'; mark: number }
  | { type: 'check'; id: number; passed: boolean }
  | { type: 'frame'; frame: Frame }
  | { type: 'pages'; pages: LivePages }
  /** `again` replaces the step before it. */
  | { type: 'step'; step: RecordedStep; again: boolean }
  | { type: 'files'; multiple: boolean }
  | { type: 'gone'; what: 'app' | 'page' }
  | { type: 'har'; entry: HarEntry };

/** What a test that waits at a mark is asked to do. `target` is a page's id in the DevTools protocol. */
export type Errand =
  | { do: 'wait' | 'resume' }
  | { do: 'newUser'; name: string }
  | { do: 'viewport'; target: string; size: Size }
  | { do: 'offline'; target: string; on: boolean };

export interface MarkReport {
  mark: number;
  /** The target of each variable that holds a page. */
  pages: Record<string, string>;
  baseUrl: string;
}
