import * as z from 'zod';
import { BlobId } from './text.ts';

export const Box = z.object({ x: z.number(), y: z.number(), width: z.number(), height: z.number() });
export type Box = z.infer<typeof Box>;

/** One thing that a user did in a page, and the last browser state before the next one. */
export const BrowserAction = z.object({
  /** The Playwright method: `goto`, `click`, `fill`... */
  action: z.string(),
  /** In words, from the element that was found: `click button "Save"`. */
  description: z.string(),
  /** Whose page it is: `user 1`, `user 2, tab 2`. */
  page: z.string(),
  url: z.string(),
  state: z.string(),
  screenshot: BlobId.optional(),
  viewport: z.object({ width: z.number(), height: z.number() }).optional(),
  /** Where the action landed, in the viewport's CSS pixels. */
  target: Box.optional(),
  /** Why the action could not be done. */
  failure: z.string().optional(),
  console: z.array(z.object({ level: z.string(), text: z.string() })),
  requests: z.array(
    z.object({ method: z.string(), url: z.string(), status: z.number().optional(), failure: z.string().optional() }),
  ),
  /** Finds this action's DOM in the run's trace. */
  callId: z.string().optional(),
});
export type BrowserAction = z.infer<typeof BrowserAction>;

/** The actions of one test, over all its users and tabs, in order. */
export const BrowserRun = z.object({
  /** The test's title. A user tool's runs have none. */
  name: z.string().optional(),
  actions: z.array(BrowserAction),
  /** Raw trace zips. They hold the grader, so they are hidden material: never in an attempter's view or a default export. */
  traces: z.array(BlobId).optional(),
  /** What could not be read. */
  missing: z.array(z.string()).optional(),
});
export type BrowserRun = z.infer<typeof BrowserRun>;
