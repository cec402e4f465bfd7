// The hunks that lie between an attempt's files and a reference that passes. Any set of them can be applied.
import type { HunkKind } from '../model/explanation.ts';
import type { FileMode } from '../model/files.ts';
import { stretches } from '../model/state-diff.ts';
import { codeIn, isCodeFile } from '../validate/code-lines.ts';

/** A binary file's text has a character for each byte. */
export interface Version {
  text: string;
  mode: FileMode;
  binary?: boolean;
}

/** The files in which any side differs from the snapshot. Every side lists the same paths. */
export type Files = ReadonlyMap<string, Version | undefined>;

/** Lines count from 0, and the end is not included. */
type Range = [start: number, end: number];

export interface Edit {
  path: string;
  kind: HunkKind;
  /** In the attempt's file, and in the snapshot's. */
  own: Range;
  base: Range;
  before: string[];
  after: string[];
  /** Set where the file is added, removed or replaced as a whole. */
  whole?: { version: Version | undefined };
}

/** As many lines as a patch shows around a change. */
const NEAR_LINES = 3;

export function linesOf(version: Version | undefined): string[] {
  return version && !version.binary ? (version.text.match(/[^\n]*\n|[^\n]+/g) ?? []) : [];
}

export const isSame = (a?: Version, b?: Version): boolean => a?.text === b?.text && a?.mode === b?.mode;

/** Applying all of them to `own` gives `reference`. They come in the order of their lines. */
export function editsBetween(base: Files, own: Files, reference: Files): Edit[] {
  return [...own.keys()].flatMap((path): Edit[] => {
    const [from, mine, theirs] = [base.get(path), own.get(path), reference.get(path)];
    if (isSame(mine, theirs)) return [];
    const [baseLines, before, after] = [linesOf(from), linesOf(mine), linesOf(theirs)];
    const byLine = mine && mine.mode === theirs?.mode && mine.mode !== 'symlink' && !mine.binary && !theirs.binary;
    if (byLine && !from?.binary) return joinPutIns(lineEdits(path, baseLines, before, after), before);
    const kind = kindOf(!isSame(from, mine), !isSame(from, theirs));
    const whole = { version: theirs };
    return [{ path, kind, own: [0, before.length], base: [0, baseLines.length], before, after, whole }];
  });
}

export function withEdits(own: Files, edits: Edit[]): Files {
  const files = new Map(own);
  for (const path of new Set(edits.map((edit) => edit.path))) {
    const [inFile, version] = [edits.filter((edit) => edit.path === path), own.get(path)];
    let lines = linesOf(version);
    for (const edit of inFile.toReversed())
      lines = [...lines.slice(0, edit.own[0]), ...edit.after, ...lines.slice(edit.own[1])];
    const whole = inFile[0]?.whole;
    files.set(path, whole ? whole.version : version && { ...version, text: lines.join('') });
  }
  return files;
}

/** False for comments, blank lines, documents and tests. That is a guess, and only orders the search. */
export function isLikelyToMatter({ path, before, after, whole }: Edit): boolean {
  const code = (lines: string[]): string[] =>
    lines.map((line) => codeIn(line.trimEnd(), path).trimEnd()).filter(Boolean);
  return isCodeFile(path) && (whole !== undefined || code(before).join('\n') !== code(after).join('\n'));
}

/** In one paragraph of the attempt's file, and at most a few lines apart. */
export function areNear(a: Edit, b: Edit, own: Files, lines = NEAR_LINES): boolean {
  const [from, to] = [Math.min(a.own[1], b.own[1]), Math.max(a.own[0], b.own[0])];
  if (a.path !== b.path || to - from > lines) return false;
  return linesOf(own.get(a.path))
    .slice(from, Math.max(from, to))
    .every((line) => line.trim());
}

function kindOf(undoesOwn: boolean, bringsReference: boolean): HunkKind {
  return undoesOwn === bringsReference ? 'replace' : undoesOwn ? 'take-out' : 'put-in';
}

function differences(a: string[], b: string[]): { a: Range; b: Range }[] {
  let [inA, inB] = [0, 0];
  return stretches(a, b).flatMap((part) => {
    const ranges: { a: Range; b: Range } = { a: [inA, (inA += part.a.length)], b: [inB, (inB += part.b.length)] };
    return part.same ? [] : [ranges];
  });
}

/** Lines of the snapshot that either side changes, with how many lines each side gains there. */
interface Site {
  base: Range;
  gained: [own?: number, reference?: number];
}

function sitesOf(base: string[], sides: string[][]): Site[] {
  const hunks = sides
    .flatMap((lines, side) => differences(base, lines).map(({ a, b }) => ({ side, a, gain: size(b) - size(a) })))
    .sort((x, y) => x.a[0] - y.a[0] || x.a[1] - y.a[1]);
  const sites: Site[] = [];
  for (const { side, a, gain } of hunks) {
    const last = sites.at(-1);
    const overlaps = last && (a[0] < last.base[1] || (size(a) === 0 && a[0] === last.base[0]));
    const site: Site = overlaps ? last : { base: [...a], gained: [] };
    if (!overlaps) sites.push(site);
    site.base[1] = Math.max(site.base[1], a[1]);
    site.gained[side] = (site.gained[side] ?? 0) + gain;
  }
  return sites;
}

const size = ([start, end]: Range): number => end - start;

function lineEdits(path: string, base: string[], own: string[], reference: string[]): Edit[] {
  let [ownShift, referenceShift] = [0, 0];
  return sitesOf(base, [own, reference]).flatMap(({ base: range, gained: [ownGain, referenceGain] }): Edit[] => {
    const inOwn: Range = [range[0] + ownShift, range[1] + (ownShift += ownGain ?? 0)];
    const after = reference.slice(range[0] + referenceShift, range[1] + (referenceShift += referenceGain ?? 0));
    const kind = kindOf(ownGain !== undefined, referenceGain !== undefined);
    const edit: Edit = { path, kind, own: inOwn, base: range, before: own.slice(...inOwn), after };
    return kind === 'replace' ? withoutAgreedLines(edit, new Set(base.slice(...range))) : [edit];
  });
}

/** Where both sides wrote some of the same lines, only what is left over, or missing, differs. */
function withoutAgreedLines(edit: Edit, old: Set<string>): Edit[] {
  const { before, after, own } = edit;
  const [parts, wanted] = [differences(before, after), new Set(after)];
  const agrees = before.some((line) => /\w/.test(line) && !old.has(line) && wanted.has(line));
  if (parts.length > 0 && !agrees) return [edit];
  return parts.map(({ a, b }) => {
    const [removed, added] = [before.slice(...a), after.slice(...b)];
    const kind = kindOf(
      removed.some((line) => !old.has(line)) || added.some((line) => old.has(line)),
      added.some((line) => !old.has(line)) || removed.some((line) => old.has(line)),
    );
    return { ...edit, kind, own: [own[0] + a[0], own[0] + a[1]], before: removed, after: added };
  });
}

/** The reference's changes that lie close together are one hunk, since they seldom work apart. */
function joinPutIns(edits: Edit[], own: string[]): Edit[] {
  const joined: Edit[] = [];
  for (const edit of edits) {
    const last = joined.at(-1);
    if (last?.kind !== 'put-in' || edit.kind !== 'put-in' || edit.own[0] - last.own[1] > NEAR_LINES) {
      joined.push(edit);
      continue;
    }
    joined[joined.length - 1] = {
      ...last,
      own: [last.own[0], edit.own[1]],
      base: [last.base[0], edit.base[1]],
      before: own.slice(last.own[0], edit.own[1]),
      after: [...last.after, ...own.slice(last.own[1], edit.own[0]), ...edit.after],
    };
  }
  return joined;
}
