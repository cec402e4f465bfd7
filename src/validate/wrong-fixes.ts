import { structuredPatch, type StructuredPatchHunk } from 'diff';
import { runningPartOf } from '../host/script-syntax.ts';
import { changedPaths, type FileChanges, type FileEntry } from '../model/files.ts';
import type { Checkpoint } from '../model/text.ts';
import type { CoveredFile } from '../model/validation.ts';
import type { Checkpoints } from '../store/checkpoints.ts';
import { codeIn, isCodeFile } from './code-lines.ts';
import { missedLines } from './coverage.ts';
import { mutationsOf } from './mutations.ts';
import { squeezed } from './patch-lines.ts';
import { isSideFile, isSideHunk } from './side-changes.ts';

export interface WrongFix {
  /** Completes "The solution ...". */
  how: string;
  checkpoint: Checkpoint;
}

interface Variant {
  how: string;
  changes: Partial<FileChanges>;
}

export const WRONG_FIX_LIMITS = { hunks: 20, mutants: 8 };
const MAX_EDITS = 5000;

/** The solution with one hunk left out, and with one changed line mutated. Comments, docs, tests and lines that never run are not mutated. */
export async function wrongFixes(
  checkpoints: Checkpoints,
  snapshot: Checkpoint,
  solved: Checkpoint,
  coverage: CoveredFile[] = [],
): Promise<WrongFix[]> {
  const { remove, write } = await checkpoints.changes(snapshot, solved);
  const paths = changedPaths({ remove, write }).filter(isCodeFile);
  const isTried = (path: string): boolean => isCodeFile(path) && !isSideFile(path, paths);
  const omissions: Variant[] = [];
  const mutantsByLine: Variant[][] = [];
  for (const path of remove.filter(isTried)) {
    const before = await checkpoints.read(snapshot, path);
    if (before) omissions.push({ how: `without deleting ${path}`, changes: { write: [before] } });
  }
  for (const after of write.filter(({ path }) => isTried(path))) {
    const before = await checkpoints.read(snapshot, after.path);
    const variants = variantsOf(before, after, missedLines(coverage, after.path));
    omissions.push(...variants.omissions);
    mutantsByLine.push(...variants.mutantsByLine);
  }
  // Every line's first mutant comes before any line's second.
  const depth = Math.max(0, ...mutantsByLine.map((mutants) => mutants.length));
  const mutants = Array.from({ length: depth }, (_, nth) =>
    spread(
      mutantsByLine.flatMap((line) => line[nth] ?? []),
      WRONG_FIX_LIMITS.mutants,
    ),
  );
  // Without its only hunk, a solution is the snapshot.
  const chosen = [
    ...(omissions.length > 1 ? spread(omissions, WRONG_FIX_LIMITS.hunks) : []),
    ...mutants.flat().slice(0, WRONG_FIX_LIMITS.mutants),
  ];
  const fixes = new Map<Checkpoint, WrongFix>();
  for (const { how, changes } of chosen) {
    const [changed] = changes.write ?? [];
    if (
      changed &&
      differsOnlyInTypes(
        changed,
        write.find(({ path }) => path === changed.path),
      )
    )
      continue;
    const checkpoint = await checkpoints.withChanges(solved, changes);
    if (checkpoint !== snapshot && !fixes.has(checkpoint)) fixes.set(checkpoint, { how, checkpoint });
  }
  return [...fixes.values()];
}

function differsOnlyInTypes(a: FileEntry, b: FileEntry | undefined): boolean {
  if (!b || a.mode !== b.mode || !/\.[cm]?tsx?$/.test(a.path)) return false;
  const [first, second] = [a, b].map(({ path, content }) => runningPartOf(path, Buffer.from(content).toString()));
  return first !== undefined && first === second;
}

function spread<T>(items: T[], most: number): T[] {
  return items.length <= most
    ? items
    : Array.from({ length: most }, (_, nth) => items[Math.floor((nth * items.length) / most)] as T);
}

function variantsOf(
  before: FileEntry | undefined,
  after: FileEntry,
  missed: number[],
): { omissions: Variant[]; mutantsByLine: Variant[][] } {
  const { path } = after;
  // Latin-1 keeps every byte as it is.
  const [old, text] = [before, after].map((file) => Buffer.from(file?.content ?? []).toString('latin1')) as [
    string,
    string,
  ];
  // Whether a file can be executed matters only to a script.
  if (before && old === text && !text.startsWith('#!')) return { omissions: [], mutantsByLine: [] };
  const whole = { how: `without its change to ${path}`, changes: before ? { write: [before] } : { remove: [path] } };
  const hunks = (old + text).includes('\0')
    ? undefined
    : structuredPatch(path, path, old, text, '', '', { context: 3, maxEditLength: MAX_EDITS })?.hunks;
  if (!hunks?.length) return { omissions: [whole], mutantsByLine: [] };

  const lines = text.split('\n');
  const spliced = (start: number, count: number, others: string[]): Variant['changes'] => {
    return {
      write: [{ ...after, content: Buffer.from(lines.toSpliced(start, count, ...others).join('\n'), 'latin1') }],
    };
  };
  const signed = (some: StructuredPatchHunk[], sign: string): string[] =>
    some.flatMap((hunk) => hunk.lines.flatMap((line) => (line.startsWith(sign) ? codeIn(line.slice(1), path) : [])));
  const coded = hunks.filter((hunk) => {
    const others = hunks.filter((other) => other !== hunk);
    return changesCode(hunk, path) && !isSideHunk(path, signed([hunk], '-'), signed([hunk], '+'), signed(others, '+'));
  });
  const omissions = coded.map((hunk) => ({
    how: `without its hunk at ${path}:${hunk.newStart}`,
    changes: spliced(Math.max(0, hunk.newStart - 1), hunk.newLines, side(hunk, '-')),
  }));
  const mutantsByLine = coded.flatMap((hunk) => {
    const marked = hunk.lines.filter((line) => /^[ +]/.test(line));
    const moved = new Set(side(hunk, '-').map(squeezed));
    return marked.flatMap((line, offset) => {
      const number = hunk.newStart + offset;
      if (!line.startsWith('+') || moved.has(squeezed(line.slice(1))) || missed.includes(number)) return [];
      return [
        mutationsOf(line.slice(1), path).map((mutant) => ({
          how: `with ${mutant.what} at ${path}:${number}`,
          changes: spliced(number - 1, 1, [mutant.line]),
        })),
      ];
    });
  });
  return { omissions: before || omissions.length === 0 ? omissions : [whole], mutantsByLine };
}

/** A hunk's lines as they were (`-`) or as they are (`+`). */
function side({ lines }: StructuredPatchHunk, sign: '-' | '+'): string[] {
  return lines.filter((line) => line.startsWith(' ') || line.startsWith(sign)).map((line) => line.slice(1));
}

function changesCode(hunk: StructuredPatchHunk, path: string): boolean {
  // Indentation is code in Python and YAML.
  const plain = /\.(py|ya?ml)$/.test(path) ? (line: string): string => line.trimEnd() : squeezed;
  const [old, changed] = (['-', '+'] as const).map((sign) =>
    side(hunk, sign)
      .map((line) => plain(codeIn(line, path)))
      .join(''),
  );
  return old !== changed;
}
