// Confirms that a name is unfair: the solution with nothing changed but that name is a right fix, and must pass.
import { diffChars } from 'diff';
import type { Sought } from '../../runtime/grader/messages.ts';
import type { Checkpoint } from '../model/text.ts';
import { filesHolding } from '../replay/scratch-files.ts';
import type { Checkpoints } from '../store/checkpoints.ts';
import { asWord, isTestFile, wordingsIn } from './code-lines.ts';
import { finding, quoted, type Outcome } from './finding.ts';
import { solutionFiles } from './patch-lines.ts';
import { issueOf } from './read-checks.ts';
import type { Trials } from './trials.ts';
import { reliesOn, unconfirmed, unfairNames, type UnfairName } from './unfair-names.ts';
import { allEnded } from './workers.ts';

const MOST_RENAMINGS = 6;
const MOST_TYPOS = 2;

/** Each letter becomes another, so it keeps its length and its shape, and holds no part of the old name. */
export function reworded(name: string): string {
  return name.replace(/(\\.|&\w+;|%\w)|\p{L}/gu, (letter, escape?: string) => {
    if (escape) return escape;
    const base = /[a-z]/.test(letter) ? 97 : /[A-Z]/.test(letter) ? 65 : undefined;
    return base ? String.fromCharCode(base + ((letter.charCodeAt(0) - base + 13) % 26)) : 'x';
  });
}

/** A misspelt word has only one right spelling, so another is no right fix. */
function isRespelling(name: string, removed: string[]): boolean {
  const maxEditLength = Math.min(MOST_TYPOS, Math.floor(name.length / 4));
  return maxEditLength > 0 && wordingsIn(removed).some((old) => diffChars(old, name, { maxEditLength }) !== undefined);
}

async function renamed(
  checkpoints: Checkpoints,
  snapshot: Checkpoint,
  solved: Checkpoint,
  name: string,
): Promise<Checkpoint> {
  const { write } = await checkpoints.changes(snapshot, solved);
  const files = write.flatMap((file) => {
    const text = Buffer.from(file.content).toString();
    const changed = text.replace(asWord(name, 'g'), () => reworded(name));
    return changed === text || isTestFile(file.path) ? [] : [{ ...file, content: Buffer.from(changed) }];
  });
  return checkpoints.withChanges(solved, { write: files });
}

/** The unfair names that the snapshot does not have either. Without `confirm`, each is only a warning. */
export async function tryRenaming(trials: Trials, sought: Sought[] | undefined, confirm: boolean): Promise<Outcome[]> {
  const { task, snapshot, solved, solution = '' } = trials;
  const { checkpoints } = trials.context.store;
  const names: UnfairName[] = [];
  for (const each of unfairNames(await task.hidden.grader(), solutionFiles(solution), issueOf(task), sought))
    if ((await filesHolding(checkpoints, snapshot, [each.name])).length === 0) names.push(each);

  const removed = solutionFiles(solution).flatMap((file) => file.removed);
  const tryOne = async (each: UnfairName, index: number): Promise<Outcome[]> => {
    if (!confirm || !solved || index >= MOST_RENAMINGS || isRespelling(each.name, removed)) return unconfirmed(each);
    const { name, location, element, usedAs } = each;
    const checkpoint = await renamed(checkpoints, snapshot, solved, name);
    const patch = await checkpoints.patch(snapshot, checkpoint);
    const { attempt, grading } = await trials.grade(`the solution with ${quoted(name)} renamed`, { patch });
    if (grading.verdict === 'pass') return [];
    // A renaming that breaks the build is no right fix, and shows nothing.
    if (grading.verdict !== 'fail' || (grading.cause && grading.cause !== 'time')) return unconfirmed(each);
    const change = (await checkpoints.patch(solved, checkpoint)).toString();
    const message = `${reliesOn(name)} With only that renamed, the solution fails: ${grading.reason}`;
    return [
      finding(
        'narrow-grader',
        message,
        { name, location, element, usedAs, attempt, patch: patch.toString(), change },
        name,
      ),
    ];
  };
  return (await allEnded(names.map(tryOne))).flat();
}
