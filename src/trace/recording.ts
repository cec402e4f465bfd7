import type { Box, BrowserAction } from '../model/browser.ts';
import type { FrameSnapshot } from './dom.ts';
import type { Fields } from '../model/loose-json.ts';
import type { Point, Size } from './fields.ts';
import type { TraceFiles } from './trace-files.ts';

export type Phase = 'before' | 'action' | 'after';

/** One call of Playwright's protocol. */
export interface Call {
  id: string;
  method: string;
  params: Fields;
  time: number;
  pageId?: string;
  point?: Point;
  box?: Box;
  error?: string;
  moments: Partial<Record<Phase, Moment>>;
}

/** A page as it was at one phase of one call. */
export interface Moment {
  recording: Recording;
  pageId: string;
  time: number;
  main?: FrameSnapshot;
  frames: Map<string, FrameSnapshot>;
  ariaFile?: string;
}

export interface Timed {
  pageId?: string;
  time: number;
}

export type Picture = Timed & Partial<Size> & { file: string };
export type ConsoleEntry = Timed & BrowserAction['console'][number] & { fromPage: boolean };
export type Request = Timed &
  BrowserAction['requests'][number] & { frameId?: string; mime: string; file?: string; redirect?: string };

/** One browser context's part of a trace, the same for every format version. Times are on its own clock. */
export interface Recording {
  files: TraceFiles;
  version: number;
  /** How many of its lines are events. */
  events: number;
  title?: string;
  viewport?: Size;
  /** Add it to a time to get the wall clock's. */
  clockOffset?: number;
  calls: Map<string, Call>;
  moments: Moment[];
  pictures: Picture[];
  console: ConsoleEntry[];
  requests: Request[];
}
