import type { AttemptSummary } from '../model/attempt.ts';
import { BrowserRun } from '../model/browser.ts';
import type { IndexedStep, Step } from '../model/step.ts';
import type { BlobId, Text } from '../model/text.ts';
import type { Blobs } from './blobs.ts';
import type { Journal } from './journal.ts';
import type { Store } from './store.ts';

const BrowserRuns = BrowserRun.array();

/** A step with its blobs read in, its diff, and its browser runs. */
export type WholeStep = IndexedStep & {
  [field in 'text' | 'reasoning' | 'output' | 'shown' | 'diff']?: string;
} & { call?: { arguments: string }; runs?: BrowserRun[] };

export async function readRuns(blobs: Blobs, blob: BlobId): Promise<BrowserRun[]> {
  return BrowserRuns.parse(await blobs.getJson(blob));
}

/** The browser runs of a user-tool or a grading step. */
export async function browserRunsOf({ blobs }: Store, step: Pick<Step, 'browser' | 'grading'>): Promise<BrowserRun[]> {
  const blob = step.browser ?? step.grading?.browser;
  return blob ? readRuns(blobs, blob) : [];
}

export async function wholeStep(store: Store, journal: Journal, step: IndexedStep): Promise<WholeStep> {
  const read = async (text: Text | undefined): Promise<string | undefined> => text && store.blobs.getText(text);
  const before = journal.outlines[step.index - 1]?.checkpoint ?? journal.header.snapshot;
  const { call, grading, rerun, checkpoint } = step;
  const diff =
    before && checkpoint && (await store.checkpoints.patch(before, checkpoint, { binary: false })).toString();
  const runs = await browserRunsOf(store, step);
  return {
    ...step,
    text: (await read(step.text)) ?? grading?.reason,
    reasoning: await read(step.reasoning),
    output: await read(step.output),
    shown: await read(step.shown),
    call: call && { ...call, arguments: await store.blobs.getText(call.arguments) },
    grading: grading && { ...grading, log: await read(grading.log) },
    rerun: rerun && { ...rerun, output: await read(rerun.output) },
    diff: diff || undefined,
    runs: runs.length ? runs : undefined,
  };
}

/** An attempt's final patch: from its checkpoints, or else the one that its imported file recorded. */
export async function patchOf({ checkpoints, blobs }: Store, { header, checkpoint }: AttemptSummary): Promise<Buffer> {
  if (header.snapshot && checkpoint) return checkpoints.patch(header.snapshot, checkpoint);
  return Buffer.from(await blobs.getText(header.recorded?.patch));
}
