// Texts and test ids that the grader looks for, that only the solution brings, and that the issue never gives.
import type { Sought } from '../../runtime/grader/messages.ts';
import type { FileEntry } from '../model/files.ts';
import type { PatchedFile } from '../model/patch-changes.ts';
import type { Finding } from '../model/validation.ts';
import { asWord, codeIn, constantsIn, isCodeFile, LONGEST_LINE, stringsIn, wordingsIn } from './code-lines.ts';
import { finding, quoted } from './finding.ts';
import { graderLines, type GraderFile } from './read-grader.ts';

/** `name` is spelt as in the solution. With `isOptional`, the tests ask whether it is there, and go on if it is not. */
export type UnfairName = Pick<Finding, 'location' | 'element' | 'usedAs'> & { name: string; isOptional: boolean };

type Wanted = Pick<Finding, 'location' | 'element'> & {
  text: string;
  isPattern?: boolean;
  ran?: boolean;
  selector?: string;
};

const LOOKS_AT_PAGE =
  /getBy\w+\(|get_by_\w+\(|locator\(|(toHave|toContain|to_have_|to_contain_)\w+\(|has_?text|query_?selector|wait_?for_?selector/i;
const COMPARES = /\.(toBe|toEqual|toContain|toMatch)\(|^[+\s]*(self\.)?assert|\bmatch=/;
const OF_THE_PLATFORM =
  /(ByRole|by_role|HaveRole)\(\s*["']\w+["']|(HaveCSS|have_css)\(.*|["'](aria-(?!label["'])[\w-]+|role|type)["'].*/g;
/** What a test types is its own choice. */
const TYPED = /\.(fill|type|press|pressSequentially|press_sequentially)\(\s*(["'])[^"']*\2\s*\)/g;
const ASKS_IF_THERE = /^\s*if\b(?!.*(!|\bnot\b)).*\.(isVisible|is_visible)\(/;
const PLATFORM_WORD =
  /^(div|span|input|button|svg|img|true|false|none|null|hidden|disabled|checked|selected|data-testid|aria-[a-z]+)$/i;
const REGEXP_LITERAL = /(?<=[(:,]\s*)\/((?:\\.|[^/\\\n])+)\/[a-z]*/g;

/** The texts, ids and classes in a CSS or XPath selector. */
function namesInSelector(selector: string): string[] {
  const parts = selector.matchAll(
    /["']([^"']+)["']|[#.]([a-z][\w-]+)|^text=([^"']+)|=([a-z][\w-]+)\]|\[(data-[\w-]+)/gi,
  );
  return Array.from(parts, (match) => match.slice(1).find(Boolean) ?? '');
}

function namesIn(literal: string): string[] {
  return /^[#.[]|^\/\/|^(text|css|xpath)=|^[a-z]+[#.[:][a-z@]/.test(literal) ? namesInSelector(literal) : [literal];
}

function wantedInSelector(selector: string): Wanted[] {
  return selector.split(' >> ').flatMap((part): Wanted[] => {
    const plain = part.replace(/\[(role|type|aria-(?!label\b)[\w-]+)=[^\]]*\]/g, '');
    const pattern = /^internal:.*?=\/((?:\\.|[^/\\])+)\//.exec(plain)?.[1];
    if (pattern) return [{ text: pattern, isPattern: true }];
    const nested = /^internal:(has|has-not|and|or|chain)=(".*")$/.exec(plain)?.[2];
    if (nested) return wantedInSelector(JSON.parse(nested) as string);
    if (plain.startsWith('internal:describe=')) return [];
    // A role or a tag is the page's structure, not a name that someone chose.
    const texts = plain.startsWith('internal:') ? stringsIn(plain) : namesInSelector(plain);
    return texts.map((text) => ({ text }));
  });
}

function wantedAsItRan(sought: Sought[], files: GraderFile[]): Wanted[] {
  return sought.flatMap(({ selector = '', texts, patterns, element, location: at }) => {
    const file = files.find(({ name }) => name === at?.file);
    const location = file && at && { name: file.name, path: file.path, line: at.line };
    const expected = [...texts.map((text) => ({ text })), ...patterns.map((text) => ({ text, isPattern: true }))];
    return [...wantedInSelector(selector), ...expected].map((each) => ({
      ...each,
      element,
      location,
      selector,
      ran: true,
    }));
  });
}

/** The literals of the grader's locators and assertions, and of the constants that those name. */
function wantedInText(files: GraderFile[]): Wanted[] {
  const lines = [...graderLines(files)];
  const constants = new Map(lines.flatMap(({ code }) => constantsIn(code)));
  return lines.flatMap(({ code, location }) => {
    if (!LOOKS_AT_PAGE.test(code) && !COMPARES.test(code)) return [];
    const own = code.replace(OF_THE_PLATFORM, '').replace(TYPED, '');
    const named = own.match(/(?<=[(.,:=]\s*)\w+(?=\s*([,)}]|$))/g)?.flatMap((name) => constants.get(name) ?? []) ?? [];
    return [
      ...[...stringsIn(own), ...named].flatMap(namesIn).map((text) => ({ text, location })),
      ...Array.from(own.matchAll(REGEXP_LITERAL), ([, text = '']) => ({ text, isPattern: true, location })),
    ];
  });
}

/** The parts of the solution's new lines that make up what is wanted. */
function broughtFor({ text, isPattern, ran }: Wanted, lines: string[]): string[] {
  const wordings = wordingsIn(lines);
  // The words of a pattern are looked for as they stand. Running it could take any time.
  const texts = isPattern
    ? text.replace(/\\([^\w\s])/g, '$1').split(/\\\w|[\^$|*+?()]|\[.*?\]|\{.*?\}|\.(?=[*+])/)
    : [text];
  // Text that stands on a line of its own in markup is no literal.
  const worded = [...wordings, ...lines.filter((line) => !/[=;(){}]/.test(line))];
  return texts
    .map((each) => each.trim())
    .filter((each) => /\p{L}{3}/u.test(each))
    .flatMap((wanted) => {
      const whole = worded.map((each) => asWord(wanted, 'i').exec(each)?.[0]).find(Boolean);
      // A message may be put together from a template and a value.
      return whole ?? wordings.filter((piece) => ran && piece.length > 3 && asWord(piece).test(wanted));
    });
}

function isOptionalIn(lines: string[], name: string): boolean {
  const asking = lines.filter((line) => ASKS_IF_THERE.test(line));
  const isAskedAbout = (line: string): boolean => {
    const variable = /^\s*(?:const |let )?(\w+) = /.exec(line)?.[1];
    return asking.includes(line) || (variable !== undefined && asking.some((each) => asWord(variable).test(each)));
  };
  const naming = lines.filter((line) => asWord(name).test(line));
  return naming.length > 0 && naming.every(isAskedAbout);
}

function useOf(name: string, selector = ''): Finding['usedAs'] {
  const before = selector.slice(0, Math.max(0, selector.search(asWord(name))));
  if (/test-?id=["']?$/i.test(before)) return 'test id';
  return before.endsWith('.') ? 'class' : before.endsWith('#') ? 'id' : undefined;
}

/** With `sought`, which is what the tests looked for as they ran, it also sees through helpers and imports. */
export function unfairNames(
  files: GraderFile[],
  solution: PatchedFile[],
  issue: string,
  sought: Sought[] = [],
): UnfairName[] {
  const code = solution.filter(({ path }) => isCodeFile(path));
  const added = code.flatMap(({ path, added: lines }) =>
    lines.filter((line) => line.length <= LONGEST_LINE).map((line) => codeIn(line, path)),
  );
  const there = code.flatMap(({ removed, context }) => [...removed, ...context]).join('\n');
  const found = new Map<string, UnfairName>();
  const lines = Array.from(graderLines(files), (line) => line.code);
  const typed = new Set(lines.flatMap((line) => line.match(TYPED) ?? []).flatMap((call) => stringsIn(call)));
  for (const wanted of [...wantedAsItRan(sought, files), ...wantedInText(files)]) {
    if (typed.has(wanted.text)) continue;
    for (const name of broughtFor(wanted, added)) {
      const isKnown =
        PLATFORM_WORD.test(name) || asWord(name).test(there) || issue.toLowerCase().includes(name.toLowerCase());
      const { location, element, usedAs = useOf(name, wanted.selector) } = found.get(name) ?? {};
      const place = { location: location ?? wanted.location, element: element ?? wanted.element };
      if (!isKnown) found.set(name, { name, usedAs, ...place, isOptional: isOptionalIn(lines, name) });
    }
  }
  return [...found.values()];
}

/** The names that none of these files has. */
export async function notIn(files: AsyncIterable<FileEntry> | FileEntry[], names: UnfairName[]): Promise<UnfairName[]> {
  let left = names;
  for await (const { content } of left.length > 0 ? files : []) {
    const text = Buffer.from(content).toString();
    left = left.filter(({ name }) => !asWord(name).test(text));
    if (left.length === 0) break;
  }
  return left;
}

export function reliesOn(name: string): string {
  return `The grader relies on ${quoted(name)}, which the solution brings in and the issue never mentions.`;
}

/** The warning for a name that no experiment has tried. Only an experiment can tell whether an optional one matters. */
export function unconfirmed({ isOptional, ...each }: UnfairName): Finding[] {
  const message = `${reliesOn(each.name)} A right fix may word it otherwise.`;
  return isOptional ? [] : [finding('narrow-grader', message, { ...each, warning: true }, each.name)];
}
