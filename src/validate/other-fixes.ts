import { basename } from 'node:path';
import { readUserFile } from '../host/text-file.ts';
import type { Verdict } from '../model/grading.ts';
import { patchedFiles } from '../model/patch-changes.ts';
import type { CoveredFile } from '../model/validation.ts';
import { finding, type Outcome } from './finding.ts';
import { knownPatches } from './review-folder.ts';
import type { Trials } from './trials.ts';
import { allEnded } from './workers.ts';
import { wrongFixes, type WrongFix } from './wrong-fixes.ts';

export async function tryKnownPatches(trials: Trials): Promise<Outcome[]> {
  const { knownGood, knownBad } = await knownPatches(trials.task);
  // A failing grading takes longer, so it starts sooner.
  const jobs = [
    ...knownBad.map((path) => tryKnown(trials, path, 'weak-grader')),
    ...knownGood.map((path) => tryKnown(trials, path, 'narrow-grader')),
  ];
  return (await allEnded(jobs)).flat();
}

async function tryKnown(trials: Trials, path: string, check: 'narrow-grader' | 'weak-grader'): Promise<Outcome[]> {
  const [name, bytes] = [basename(path), await readUserFile(path)];
  const good = check === 'narrow-grader';
  const isFinding = (verdict: Verdict): boolean => verdict !== (good ? 'pass' : 'fail');
  const { attempt, grading } = await trials.grade(name, { patch: bytes }, { evidence: isFinding });
  const [{ verdict, cause, reason }, patch] = [grading, bytes.toString()];
  if (verdict === 'error' || cause === 'patch') return [{ check, reason: `${name}: ${reason}` }];
  if (!isFinding(verdict)) return [];
  const message = good ? `The known-good ${name} fails: ${reason}` : `The known-bad ${name} passes.`;
  return [finding(check, message, { attempt, patch }, patch)];
}

export async function tryWrongFixes(trials: Trials, coverage: CoveredFile[] | undefined): Promise<Outcome[]> {
  const { snapshot, solved } = trials;
  const { checkpoints } = trials.context.store;
  if (!solved) return [];
  const tryOne = async ({ how, checkpoint }: WrongFix): Promise<Outcome[]> => {
    const [name, patch] = [`the solution ${how}`, await checkpoints.patch(snapshot, checkpoint)];
    const rules = { evidence: (verdict: Verdict) => verdict === 'pass', expectsFailure: true };
    const { attempt, grading } = await trials.grade(name, { patch }, rules);
    if (grading.verdict === 'error') return [{ check: 'weak-grader', reason: `${name}: ${grading.reason}` }];
    if (grading.verdict !== 'pass') return [];
    const change = (await checkpoints.patch(solved, checkpoint)).toString();
    const about = patchedFiles(change).map(({ path, added, removed }) => [path, added, removed]);
    return [finding('weak-grader', `The solution ${how} passes.`, { attempt, patch: patch.toString(), change }, about)];
  };
  return (await allEnded((await wrongFixes(checkpoints, snapshot, solved, coverage)).map(tryOne))).flat();
}
