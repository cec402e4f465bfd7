import { escapeRegExp } from '../model/escape-regexp.ts';
import { stripVTControlCharacters } from 'node:util';

const FAILS = /\b(FAIL(ED)?|ERROR)\b|^\s*(not ok|[✘✗✕×●]|\d+\)) |^\w+ [FE]( +\[FAIL\])?$|^_+ \S+\.py:\w+ _+$/;
const PASSES = /\b(PASS(ED)?|XFAIL|SKIPPED)\b|\.\.\. (ok|skipped|expected failure)/;
const EXCEPTION =
  /^\s*(E {2,})?([\w.]*(Error|Exception|Warning|Failure|Failed|Exit|DoesNotExist)\b(:|$)|(assert|expect\())/;
const COMPARISON = /^\s*((Expected|Received|Actual|Locator)\b[\w ]{0,20}|left|right):/i;
const SECTION_END = /^(_{3,} |_{20,}$|={3,}|-{3,} Captured|Ran \d+ tests?|\s*(\d+\)|●|--- FAIL:) )/;
const [LINE_CHARACTERS, SECTION_LINES] = [400, 2000];

export function linesOf(output: string): string[] {
  return stripVTControlCharacters(output)
    .split(/\r?\n/)
    .map((line) => line.slice(0, LINE_CHARACTERS));
}

/** How a test's name shows in what runners print: pytest's `a.py::Class::name[case]`, unittest's `name (a.Class)`, or as it is. */
export class TestName {
  /** Without its file, class and case. */
  readonly bare: string;
  readonly short: string;
  private readonly pattern: RegExp;
  private readonly owner?: string;
  private readonly file?: string;

  constructor(readonly whole: string) {
    const [, path, parameters = ''] = /^([^\s[]+::[^\s[]+)(\[.*)?$/s.exec(whole) ?? [];
    const [, method, place] = /^(\w+) \(([\w.]+)\)$/.exec(whole) ?? [];
    const parts = path?.split('::') ?? [];
    this.bare = parts.at(-1) ?? method ?? whole.split(' › ').at(-1) ?? whole;
    this.short = this.bare + parameters;
    this.owner = parts.length > 2 ? parts.at(-2) : place?.split('.').findLast((name) => name !== method);
    this.file = parts[0]?.split('/').at(-1);
    this.pattern = new RegExp(`(?<!\\w)${escapeRegExp(this.short)}${parameters ? '' : '(?![\\w[])'}`);
  }

  /** A line that names a class or a file must name this test's. */
  isIn(line: string): boolean {
    if (!line.includes(this.bare) || !this.pattern.test(line)) return false;
    if (this.owner && /::|\w \([\w.]+\)|\w\.test/.test(line) && !line.includes(this.owner)) return false;
    return !this.file || !/\.py:/.test(line) || line.includes(this.file);
  }

  /** Whether a runner's output reports it as failed. unittest prints a test's docstring below the line that says so. */
  failsIn(lines: string[]): boolean {
    return lines.some(
      (line, at) =>
        this.isIn(line) &&
        !PASSES.test(line) &&
        (FAILS.test(line) || (line.startsWith(this.whole) && /^(FAIL|ERROR): /.test(lines[at - 1] ?? ''))),
    );
  }
}

/** The lines of a failure's report that say what was wrong, as one line. */
export function assertionIn(lines: string[]): string | undefined {
  const marked = lines.filter((line) => /^E {2,}[^\s?]/.test(line)).map((line) => line.slice(1));
  const last = (marked.length > 0 ? marked : lines).findLastIndex(
    (line) => EXCEPTION.test(line) && !/^\s*(assert|expect\()/.test(line),
  );
  let said = marked.slice(Math.max(last, 0), Math.max(last, 0) + 3);
  if (marked.length === 0 && last >= 0) {
    // A bare AssertionError says nothing, and the line above it is the assertion.
    const isBare = !lines[last]?.includes(':');
    said = [
      lines[isBare && last > 0 ? last - 1 : last] ?? '',
      ...(isBare && last > 0 ? [`(${lines[last]?.trim()})`] : []),
      ...lines.filter((line) => COMPARISON.test(line)).slice(0, 3),
    ];
  }
  return said.map((line) => line.trim()).join(' ') || undefined;
}

/** What a runner's output says went wrong in one test. */
export function failureIn(lines: string[], test: TestName): string | undefined {
  for (const [at, line] of lines.entries()) {
    const isHeading = /^(_+ .* _+$|(FAIL|ERROR): |\s*(\d+\)|●|--- FAIL:) )/.test(line);
    if (!isHeading || !(test.isIn(line) || lines[at + 1]?.startsWith(test.whole))) continue;
    const rest = lines.slice(at + 1, at + SECTION_LINES);
    const end = rest.findIndex((other) => SECTION_END.test(other));
    const assertion = assertionIn(end < 0 ? rest : rest.slice(0, end));
    if (assertion) return assertion;
  }
  return undefined;
}
