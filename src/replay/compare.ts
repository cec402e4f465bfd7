import type { AttemptFiles } from '../grading/snapshot.ts';
import { SOLUTION, type ComparedSide, type PatchComparison } from '../model/comparison.ts';
import { filePatches } from '../model/diff-lines.ts';
import { badInput } from '../model/errors.ts';
import { changedPaths } from '../model/files.ts';
import { attempterText, creditMarks } from '../model/replay-wording.ts';
import { cutMiddle } from '../model/wording.ts';
import type { Journal } from '../store/journal.ts';
import type { Store } from '../store/store.ts';
import { filesAt, type TaskAccess } from './access.ts';
import { beforeShowingWork } from './looks.ts';

const PATCH_CHARACTERS = 4 * 2 ** 20;

/** One side of a comparison. The solution has no journal, and an imported attempt may have no files. */
export interface Side {
  name: string;
  journal?: Journal;
  files?: AttemptFiles;
}

export function sideOf(journal: Journal): Side {
  return { name: journal.id, journal, files: journal.header.snapshot ? filesAt(journal) : undefined };
}

export async function otherSide(access: TaskAccess, journal: Journal, other: string): Promise<Side> {
  if (other !== SOLUTION) {
    const theirs = await access.store.attempts.open(other);
    await beforeShowingWork(access.store, theirs);
    return sideOf(theirs);
  }
  const { solutionFiles } = await import('./solution.ts');
  return { name: SOLUTION, files: await solutionFiles(access, journal) };
}

/** For reading: binary files are named, and a huge patch is cut. */
export async function readablePatch(store: Store, { snapshot, checkpoint }: AttemptFiles): Promise<string> {
  return cutMiddle(
    (await store.checkpoints.patch(snapshot, checkpoint, { binary: false })).toString(),
    PATCH_CHARACTERS,
  );
}

async function describe(store: Store, { name, journal, files }: Side): Promise<ComparedSide> {
  const recorded = journal?.header.recorded?.patch;
  if (!files && recorded === undefined) {
    throw badInput(
      'no-files',
      `Attempt ${name} has neither files nor a recorded patch. Re-run it first, which gives it checkpoints.`,
    );
  }
  const patch = files ? await readablePatch(store, files) : await store.blobs.getText(recorded);
  return {
    name,
    patch,
    attempter: journal && attempterText(journal.header),
    verdict: journal?.summary.verdict,
    marks: journal && creditMarks(journal.summary),
  };
}

export async function comparePatches(store: Store, first: Side, second: Side): Promise<PatchComparison> {
  const [a, b] = await Promise.all([describe(store, first), describe(store, second)]);
  const byPath = ({ patch }: ComparedSide): Map<string, string> =>
    new Map(filePatches(patch).map(({ path, lines }) => [path, JSON.stringify(lines)]));
  const [inA, inB] = [byPath(a), byPath(b)];
  // The trees tell two binary files apart, which read the same in a patch.
  const apart =
    first.files &&
    second.files &&
    (await store.checkpoints.objects.diff(first.files.checkpoint, second.files.checkpoint));
  const differing = new Set(apart ? changedPaths(apart) : []);
  const files = [...new Set([...inA.keys(), ...inB.keys()])].sort().map((path) => {
    const inBoth = differing.has(path) || inA.get(path) !== inB.get(path) ? 'differs' : 'same';
    return { path, status: inA.has(path) ? (inB.has(path) ? inBoth : 'only-a') : 'only-b' } as const;
  });
  const tasks = [first, second].map(({ journal }) => journal?.header.taskId);
  const warnings = [
    tasks[0] && tasks[1] && tasks[0] !== tasks[1] && `These are attempts at different tasks: ${tasks.join(' and ')}.`,
    first.files &&
      second.files &&
      first.files.snapshot !== second.files.snapshot &&
      'The two began from different snapshots.',
    ...[first, second].map(
      ({ name, files }) => !files && `The patch of ${name} is the one that its imported file states.`,
    ),
  ];
  return { a, b, files, warnings: warnings.filter((warning): warning is string => Boolean(warning)) };
}
