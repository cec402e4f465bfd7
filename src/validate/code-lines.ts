// Telling code from what surrounds it, by the look of a path or a line. No language is parsed.
import { escapeRegExp } from '../model/escape-regexp.ts';

const NOT_CODE =
  /(^|\/)(docs?|tests?|__tests__|__mocks__|__snapshots__|e2e|spec|testing|changelog\.d|releasenotes)\/|\.(md|mdx|rst|txt|adoc|snap|lock)$|[._](test|spec|stories)\.\w+$|(^|\/)(test_[^/]*|conftest\.py|package-lock\.json|changelog[^/]*|changes|licen[sc]e|authors)$/i;
const PROSE = /\.(md|mdx|rst|txt|adoc|snap|lock|json|patch|diff|orig|bak)$|(^|\/)docs?\//i;
const HASH_COMMENTS = /\.(py|rb|sh|bash|ya?ml|toml|pl|r|cfg|ini)$|(^|\/)(Dockerfile|Makefile)$/i;
const STRING = /"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`(?:\\.|[^`\\])*`/g;
const REGEXP = /(?<=[=(,:!&|?]\s*)\/(?![*/])(?:\\.|\[(?:\\.|[^\]\\])*\]|[^/\\[])+\/[a-z]*/g;
/** A longer line is minified or data, and the patterns here would be slow on it. */
export const LONGEST_LINE = 1000;

export function isCodeFile(path: string): boolean {
  return !NOT_CODE.test(path);
}

export function isTestFile(path: string): boolean {
  return !isCodeFile(path) && !PROSE.test(path) && /\.\w+$/.test(path);
}

/** The line with its strings and regular expressions blanked out, every other character in its place. */
export function withoutLiterals(line: string): string {
  const blank = (literal: string): string => '\0'.repeat(literal.length);
  return line.length > LONGEST_LINE ? blank(line) : line.replace(STRING, blank).replace(REGEXP, blank);
}

/** Where a line's comment starts, or its length. */
function commentStart(line: string, path: string): number {
  const marks = HASH_COMMENTS.test(path) ? /(?<!\S)#/ : /(?<!:)\/\/|\{?\/\*|<!--|^\s*\*(\s|\/|$)/;
  return marks.exec(withoutLiterals(line))?.index ?? line.length;
}

export function codeIn(line: string, path: string): string {
  return line.slice(0, commentStart(line, path));
}

export function commentIn(line: string, path: string): string {
  return line.slice(commentStart(line, path));
}

/** The contents of a line's string literals. */
export function stringsIn(line: string): string[] {
  return line.length > LONGEST_LINE
    ? []
    : Array.from(line.matchAll(STRING), ([literal]) => literal.slice(1, -1).replace(/\\(["'`])/g, '$1'));
}

/** What a person could have worded otherwise: literals, without what is filled into them, and the text of markup. */
export function wordingsIn(lines: string[]): string[] {
  const texts = lines.flatMap((line) => [...stringsIn(line), ...(line.match(/(?<=>)[^<>{}]+(?=<)/g) ?? [])]);
  const pieces = texts.flatMap((text) => text.split(/\$?\{[^{}]*\}|%[sdr]/)).map((piece) => piece.trim());
  return [...new Set(pieces.filter((piece) => /\p{L}{3}/u.test(piece)))];
}

/** Matches a text where it is no part of a longer word or name. */
export function asWord(text: string, flags = ''): RegExp {
  return new RegExp(`(?<![\\w-])${escapeRegExp(text)}(?![\\w-])`, flags);
}

/** The names that a text gives to string literals, as variables or as fields, each with its string. */
export function constantsIn(text: string): [name: string, value: string][] {
  return Array.from(text.matchAll(/\b(\w+)\s*[:=]\s*(["'`])(.+?)\2/g), ([, name = '', , value = '']) => [name, value]);
}
