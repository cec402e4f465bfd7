import type { BrowserAction } from '../../src/model/browser.ts';
import type { TestResult } from '../../src/model/grading.ts';

/** What the host sends to a waiting runner. */
export interface Job {
  /** `verdict` leaves the browser unobserved. `user-tool` forgives failed assertions. */
  purpose: 'verdict' | 'evidence' | 'user-tool';
  /** Has a watched run leave V8's coverage of its pages in the folder `coverage`. */
  coverage?: boolean;
  /** Has a run for a verdict slow its pages and their requests. */
  slowed?: boolean;
  port: number;
  /** Stands for `port` in what is reported, so that two runs of one task read the same. */
  shownPort: number;
  readyPath: string;
  /** A script: these files run once, whatever their names. */
  files?: string[];
  /** Of the files that the runner lists, only these run. */
  specs?: string[];
  except: string[];
  /** The runner's configuration file, where it is not the one that the runner finds by itself. */
  config?: string;
  /** Playwright's projects, or pytest-playwright's browsers. By default, all. */
  projects?: string[];
  /** Only tells which of `specs` hold browser tests. It needs no app. */
  list?: boolean;
  /** Set when the task itself sets it. */
  testMs?: number;
  /** Set when a recording answers for outside hosts, or for the URLs that match a glob. */
  har?: { url?: string };
}

/** How many times slower a slowed page is, and how many times longer its test may wait. */
export const SLOWDOWN = 4;
/** Playwright's own wait for an assertion. A shorter one is the test's choice, and does not grow. */
export const USUAL_WAIT_MS = 5000;

/** Something that a test looked for as it ran, whatever constants and helpers it came through. */
export interface Sought {
  /** In Playwright's own notation. */
  selector?: string;
  /** What an assertion expected. */
  texts: string[];
  patterns: string[];
  /** The element that was found, such as `button "Save"`. */
  element?: string;
  /** The line that made the call. The file is relative to the grader's folder. */
  location?: { file: string; line: number };
}

export type TestOutline = Pick<TestResult, 'location'> & { id: string; name: string };
export type TestOutcome = Pick<TestResult, 'status' | 'failure' | 'location' | 'durationMs'>;

/** What the runner tells the host, one JSON line each. Nothing that a test or a page prints travels this way. */
export type RunnerEvent =
  /** A supervisor that may stay has noted how its container is. */
  | { type: 'noted' }
  | { type: 'warm' }
  | { type: 'app-ready' }
  | { type: 'tests'; tests: TestOutline[] }
  /** The files in which the runner found its tests. */
  | { type: 'listed'; files: string[] }
  | { type: 'result'; id: string; outcome: TestOutcome }
  /** The grader went wrong outside any test. */
  | { type: 'grader-error'; message: string }
  | { type: 'no-browser'; message: string }
  | { type: 'warning'; message: string }
  /** `picture` is a JPEG in base64. */
  | { type: 'action'; test: string; action: BrowserAction; picture?: string }
  | { type: 'trace'; tests: string[]; file: string }
  /** Every action and trace so far has been told. */
  | { type: 'browsers-closed' }
  /** The `browser` tool's browser has told all that one use led to. */
  | { type: 'answered'; refusal?: string }
  | { type: 'finished' }
  /** The job is over. With `stays`, the runner could take another. */
  | { type: 'closed'; output: string; stays?: boolean }
  /** With no folder, something of the last job was left, and no other may follow. */
  | { type: 'cleared'; testsFolder?: string };
