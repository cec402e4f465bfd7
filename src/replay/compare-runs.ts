import { setImmediate } from 'node:timers/promises';
import * as z from 'zod';
import { alignRuns, counterparts, firstDifferenceOf } from '../model/align-runs.ts';
import type { BrowserAction, BrowserRun } from '../model/browser.ts';
import type { ActionPair, PixelDifference, RunComparison } from '../model/comparison.ts';
import { isGraderHidden } from '../model/hidden.ts';
import { BlobId } from '../model/text.ts';
import type { Blobs } from '../store/blobs.ts';
import type { Journal } from '../store/journal.ts';
import type { Store } from '../store/store.ts';
import { readRuns } from '../store/whole-step.ts';
import type { TaskAccess } from './access.ts';
import type { Side } from './compare.ts';
import { beforeShowing, blindAttemptsAt } from './looks.ts';
import { imageUrlOf } from './image-url.ts';

/** User-tool runs that were made for a comparison, by checkpoint. `again` is a second run of the same files. */
const COMPARED_RUNS = 'compared-runs';
const FoundRuns = z.object({ runs: BlobId, again: BlobId.optional() });
type FoundRuns = z.infer<typeof FoundRuns>;

/** A blinking caret is smaller than this. */
const FEWEST_PIXELS = 48;

async function lastRuns(
  { journal, files }: Side,
  kind: 'user-tool' | 'grading',
  anyFiles = false,
): Promise<FoundRuns | undefined> {
  if (!journal || (kind === 'grading' && isGraderHidden(journal.summary))) return undefined;
  const fitting = journal.outlines.filter(
    (outline) => outline.kind === kind && (anyFiles || outline.checkpoint === files?.checkpoint),
  );
  const found: BlobId[] = [];
  for (const { index, checkpoint } of fitting.slice(-2).reverse()) {
    const step = await journal.step(index);
    const blob = step.browser ?? step.grading?.browser;
    if (blob && checkpoint === fitting.at(-1)?.checkpoint) found.push(blob);
  }
  return found[0] ? { runs: found[0], again: files && found[1] } : undefined;
}

/** Has the simulated user try each side's last files, and this attempt's twice, which shows what is noise. */
export async function runBoth(access: TaskAccess, journal: Journal, sides: [Side, Side]): Promise<void> {
  const { submissionOf, trySubmission } = await import('../grading/user-tool.ts');
  const task = await access.task(journal.header);
  await access.withContext('Comparing the browser runs', async (context) => {
    for (const { name, files } of sides.toReversed()) {
      if (!files) continue;
      const delivery = await submissionOf(context, task, files);
      const once = async (): Promise<BlobId | undefined> => {
        context.progress?.(`Running the user tool on ${name}`);
        return (await trySubmission(context, task, delivery)).step.browser;
      };
      await journal.annotate(COMPARED_RUNS, files.checkpoint, {
        runs: await once(),
        again: name === journal.id ? await once() : undefined,
      });
    }
  });
}

/** Aligns runs of one kind, and takes the best that both sides have. */
export async function compareRuns(store: Store, journal: Journal, sides: [Side, Side]): Promise<RunComparison> {
  const made = ({ files }: Side): FoundRuns | undefined =>
    FoundRuns.safeParse(journal.annotations(COMPARED_RUNS).get(files?.checkpoint ?? '')).data;
  const choices = [
    {
      about: "The user tool on each side's last files.",
      find: async (side: Side) => made(side) ?? lastRuns(side, 'user-tool'),
    },
    { about: "The grader on each side's last files.", find: (side: Side) => lastRuns(side, 'grading'), hidden: true },
    {
      about: "Each side's last user-tool call, which came before its last change.",
      find: (side: Side) => lastRuns(side, 'user-tool', true),
      stale: true,
    },
  ];
  const canRun = sides.every(({ files }) => files);
  for (const { about, find, hidden, stale = false } of choices) {
    const [a, b] = await Promise.all(sides.map(find));
    if (!a || !b) continue;
    if (
      hidden &&
      (
        await blindAttemptsAt(
          store,
          sides.map((side) => side.journal?.header.taskId),
        )
      ).length > 0
    )
      continue;
    if (hidden) await beforeShowing(store, journal, "the grader's run");
    const pairs = await alignAll(store.blobs, a, b);
    return { about, canRun, current: !stale, pairs, firstDifference: firstDifferenceOf(pairs) };
  }
  return { about: 'The two sides have no browser runs of the same kind.', canRun, current: false, pairs: [] };
}

async function alignAll(blobs: Blobs, first: FoundRuns, second: FoundRuns): Promise<ActionPair[]> {
  const read = async (blob?: BlobId): Promise<BrowserRun[]> => (blob ? readRuns(blobs, blob) : []);
  const [runsA, runsB, againsA, againsB] = await Promise.all([
    read(first.runs),
    read(second.runs),
    read(first.again),
    read(second.again),
  ]);
  const pairs: ActionPair[] = [];
  for (let run = 0; run < Math.max(runsA.length, runsB.length); run++) {
    const [runA, runB] = [runsA[run] ?? { actions: [] }, runsB[run] ?? { actions: [] }];
    const repeats = counterparts(runA, againsA[run]);
    for (const pair of alignRuns(runA, runB, { againA: againsA[run], againB: againsB[run] }).pairs) {
      const [a, b, again] = [runA.actions[pair.a ?? -1], runB.actions[pair.b ?? -1], repeats[pair.a ?? -1]?.screenshot];
      const status = pair.pictures && a && b && (await picturesDiffer(blobs, a, b, again)) ? 'picture' : pair.status;
      pairs.push({ run, a, b, again, status, aspects: pair.aspects, lines: status === 'differs' ? pair.lines : [] });
    }
  }
  return pairs;
}

async function picturesDiffer(blobs: Blobs, a: BrowserAction, b: BrowserAction, again?: BlobId): Promise<boolean> {
  // An id or a time that differs in the text differs in the picture too, and only a second run shows where.
  if (!a.screenshot || !b.screenshot || (a.state !== b.state && !again)) return false;
  await setImmediate();
  return (await comparePictures(blobs, a.screenshot, b.screenshot, again)).differing >= FEWEST_PIXELS;
}

export async function comparePictures(blobs: Blobs, a: BlobId, b: BlobId, again?: BlobId): Promise<PixelDifference> {
  const { pixelDiff } = await import('../trace/pixel-diff.ts');
  const repeat = again && again !== a ? await blobs.get(again) : undefined;
  const { differing, width, height, png } = pixelDiff(await blobs.get(a), await blobs.get(b), { again: repeat });
  return { differing, total: width * height, image: imageUrlOf(png) };
}
