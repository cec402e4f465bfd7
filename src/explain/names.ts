// Names that only the solution could know, and the attempt's files with nothing changed but such a name.
import { diffArrays } from 'diff';
import { escapeRegExp } from '../model/escape-regexp.ts';
import { codeIn, LONGEST_LINE, wordingsIn } from '../validate/code-lines.ts';
import { linesOf, withEdits, type Edit, type Files } from './edits.ts';

export interface Texts {
  issue: string;
  grader: { name: string; text: string }[];
  inSnapshot(text: string): Promise<boolean>;
}

export interface Renaming {
  name: string;
  files: Files;
}

/** `text` is a piece of a literal or an identifier, and `name` is the part of it that the grader relies on. */
export interface UnfairName {
  text: string;
  name: string;
}

const MOST_NAMES = 20;
const IDENTIFIER = /^[A-Za-z_$][\w$]*$/;
const TOKEN = /"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|(?<=>)[^<>{}\n]+(?=<)|[\w$]+|\s+|./gs;
const TEST_ID = /^[\s,{}:="'-]*(data-?)?(test-?id|test|cy|qa|id|aria-?label)[\s,{}:="']*$/i;

const codeOf = (lines: string[], path: string): string[] =>
  lines.filter((line) => line.length <= LONGEST_LINE).map((line) => codeIn(line, path));

function identifiersIn(lines: string[]): string[] {
  const tokens = lines.flatMap((line) => line.match(TOKEN) ?? []);
  return [...new Set(tokens.filter((token) => token.length > 2 && IDENTIFIER.test(token)))];
}

/** What these edits bring in that the grader uses, and that neither the issue, the snapshot nor the attempt has. */
export async function unfairNames(edits: Edit[], own: Files, texts: Texts): Promise<UnfairName[]> {
  const grader = texts.grader.flatMap(({ name, text }) => codeOf(text.split('\n'), name));
  const [graderText, sought] = [grader.join('\n'), wordingsIn(grader)];
  const [used, issue] = [new Set(identifiersIn(grader)), texts.issue.toLowerCase()];
  const brought = edits.flatMap(({ path, after, kind }) => (kind === 'take-out' ? [] : codeOf(after, path)));
  const candidates = [
    ...wordingsIn(brought).flatMap((text) => {
      const name = graderText.includes(text) ? text : sought.find((part) => part.length > 3 && text.includes(part));
      return name ? [{ text, name }] : [];
    }),
    ...identifiersIn(brought).flatMap((text) => (used.has(text) ? [{ text, name: text }] : [])),
  ].filter(
    ({ text, name }) =>
      !issue.includes(name.toLowerCase()) && !edits.some(({ path }) => own.get(path)?.text.includes(text)),
  );
  const names: UnfairName[] = [];
  for (const each of candidates.slice(0, MOST_NAMES)) if (!(await texts.inSnapshot(each.text))) names.push(each);
  return names;
}

/** The edit with only those of its words that swap one name for an unfair one, or that add an unfair test id. */
function namesOnly(edit: Edit, names: UnfairName[]): Edit {
  const [before = [], after = []] = [edit.before, edit.after].map((lines) => lines.join('').match(TOKEN) ?? []);
  let [text, removed, added] = ['', [] as string[], [] as string[]];
  const settle = (): void => {
    const named = added.filter((token) => names.some((each) => token.includes(each.text)));
    const isSwap = added.length === 1 && removed.length === 1;
    const isTestId = removed.length === 0 && TEST_ID.test(added.filter((token) => !named.includes(token)).join(''));
    text += (named.length > 0 && (isSwap || isTestId) ? added : removed).join('');
    [removed, added] = [[], []];
  };
  for (const part of diffArrays(before, after, { maxEditLength: 500 }) ?? [
    { value: before, added: false, removed: false },
  ]) {
    if (part.added) added = part.value;
    else if (part.removed) removed = part.value;
    else {
      settle();
      text += part.value.join('');
    }
  }
  settle();
  return { ...edit, after: [text], whole: undefined };
}

/** The share of their pairs of letters that two texts have in common. */
function likeness(a: string, b: string): number {
  const [x, y] = [a, b].map(
    (text) => new Set(Array.from(text.slice(1), (_, at) => text.slice(at, at + 2).toLowerCase())),
  );
  return (2 * [...(x ?? [])].filter((pair) => y?.has(pair)).length) / ((x?.size ?? 0) + (y?.size ?? 0) || 1);
}

function renamed(own: Files, written: Edit[], from: string, to: string): Files {
  const pattern = new RegExp(`(?<![\\w$])${escapeRegExp(from)}(?![\\w$])`, 'g');
  const edits = written.map((edit) => ({ ...edit, after: edit.before.map((line) => line.replace(pattern, () => to)) }));
  return withEdits(own, edits);
}

/** Where the solution puts the name in an attribute of its own tag, the attempt's tags of that kind get the attribute. */
function withAttribute(own: Files, repair: Edit[], { text, name }: UnfairName): Renaming[] {
  return repair.flatMap((edit) => {
    const attributes = edit.after
      .join('')
      .matchAll(/<(\w[\w.-]*)(?=[^<>]{0,500}?\s((?:data-[\w-]+|aria-label)=(["'])([^"'<>]+)\3))/g);
    const [, tag = '', attribute] = [...attributes].find((match) => match[4] === text) ?? [];
    if (!attribute) return [];
    const opening = new RegExp(`<${escapeRegExp(tag)}(?=[\\s>/])`);
    return edit.before.flatMap((line, at) => {
      if (!opening.test(line)) return [];
      const after = edit.before.with(
        at,
        line.replace(opening, (start) => `${start} ${attribute}`),
      );
      return { name, files: withEdits(own, [{ ...edit, after }]) };
    });
  });
}

/**
 * The likeliest first. If one passes, the attempt failed only on that name. `repair` are the edits that make it pass, and
 * `written` those that would take its own work out.
 */
export async function renamings(
  names: UnfairName[],
  own: Files,
  repair: Edit[],
  written: Edit[],
  texts: Texts,
): Promise<Renaming[]> {
  if (!names[0]) return [];
  const byLine = (edits: Edit[]): Edit[] =>
    edits.filter(({ path }) => linesOf(own.get(path)).length > 0).map((edit) => ({ ...edit, whole: undefined }));
  const repairByLine = byLine(repair);
  const swaps = repairByLine
    .map((edit) => namesOnly(edit, names))
    .filter(({ before, after }) => before.join('') !== after.join(''));
  const swapped = names.find(({ text }) => swaps.some(({ after }) => after.join('').includes(text)));

  const mine = written.flatMap(({ path, before }) => codeOf(before, path));
  const theirs = repair.flatMap(({ after }) => after).join('');
  const pairs: { from: string; to: UnfairName }[] = [];
  for (const from of [...wordingsIn(mine), ...identifiersIn(mine)]
    .filter((text) => !theirs.includes(text))
    .slice(0, 5 * MOST_NAMES)) {
    const fitting = names.filter(({ text }) => wordingsIn(mine).includes(from) === wordingsIn([theirs]).includes(text));
    // The attempt may not have chosen a name that the snapshot or the issue gave it.
    if (fitting.length > 0 && !texts.issue.includes(from) && !(await texts.inSnapshot(from)))
      pairs.push(...fitting.map((to) => ({ from, to })));
  }
  return [
    ...(swapped ? [{ name: swapped.name, files: withEdits(own, swaps) }] : []),
    ...names.flatMap((name) => withAttribute(own, repairByLine, name)),
    ...pairs
      .sort((a, b) => likeness(b.from, b.to.text) - likeness(a.from, a.to.text))
      .map(({ from, to }) => ({ name: to.name, files: renamed(own, byLine(written), from, to.text) })),
  ];
}
