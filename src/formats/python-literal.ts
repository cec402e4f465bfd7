// Ours, and not the parser of author/python-tests.ts: that one needs a whole program, and cannot stop at the end of a literal in a log line.
import { badInput } from '../model/errors.ts';

export const PYTHON_NESTING_LIMIT = 200;

const WORDS: Record<string, unknown> = { True: true, False: false, None: null, nan: NaN, inf: Infinity };
const SIMPLE_ESCAPES: Record<string, string> = {
  '\n': '',
  '\r\n': '',
  '\\': '\\',
  "'": "'",
  '"': '"',
  a: '\x07',
  b: '\b',
  f: '\f',
  n: '\n',
  r: '\r',
  t: '\t',
  v: '\v',
};
const ESCAPE = /\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|[0-7]{1,3}|\r\n|[^])/g;
const STRING_START = /(?:[rR][bB]?|[bB][rR]?|[uU])?('''|"""|'|")/y;
const NUMBER = /0[xX][\da-fA-F_]+|0[oO][0-7_]+|0[bB][01_]+|(?:\d[\d_]*(?:\.[\d_]*)?|\.\d[\d_]*)(?:[eE][+-]?\d+)?/y;
const WORD = /(?:True|False|None|nan|inf)\b/y;
const EMPTY_SET = /set\(\)/y;

/** Undoes the backslash escapes of a Python string. One that Python does not know stays as it is, as there. */
export function decodePythonEscapes(text: string): string {
  if (!text.includes('\\')) return text;
  return text.replace(ESCAPE, (whole, escape: string) => {
    const simple = SIMPLE_ESCAPES[escape];
    if (simple !== undefined) return simple;
    const code = /^[xuU]/.test(escape) ? parseInt(escape.slice(1), 16) : parseInt(escape, 8);
    return code <= 0x10ffff ? String.fromCodePoint(code) : whole;
  });
}

/**
 * Reads what `repr` writes for plain data, and evaluates nothing. Tuples and sets become arrays, and keys strings.
 * `cutStringsAt` keeps only the start of each string, which is several times faster where strings are long.
 */
export function parsePythonLiteral(text: string, { cutStringsAt = Infinity } = {}): unknown {
  const reader = new LiteralReader(text, 0, cutStringsAt);
  const value = reader.value(0);
  reader.expectEnd();
  return value;
}

/** Reads the literal that starts at `start` in a longer text, such as a log line. */
export function readPythonLiteral(text: string, start: number): { value: unknown; end: number } {
  const reader = new LiteralReader(text, start);
  return { value: reader.value(0), end: reader.position };
}

class LiteralReader {
  constructor(
    private readonly text: string,
    public position: number,
    private readonly cutStringsAt = Infinity,
  ) {}

  value(depth: number): unknown {
    if (depth > PYTHON_NESTING_LIMIT) this.fail(`at most ${PYTHON_NESTING_LIMIT} levels of nesting`);
    if (this.skip('[')) return this.items(']', depth, []);
    if (this.skip('(')) return this.tuple(depth);
    if (this.skip('{')) return this.dictOrSet(depth);
    if (this.match(EMPTY_SET)) return [];
    const string = this.strings();
    if (string !== undefined) return string;
    const sign = this.skip('-') ? -1 : this.skip('+') ? 1 : undefined;
    const digits = this.match(NUMBER)?.[0];
    const word = digits === undefined ? this.match(WORD)?.[0] : undefined;
    const plain = digits === undefined ? WORDS[word ?? ''] : Number(digits.replaceAll('_', ''));
    if (typeof plain === 'number') return plain * (sign ?? 1);
    return plain === undefined || sign ? this.fail('a value') : plain;
  }

  expectEnd(): void {
    this.skipSpace();
    if (this.position < this.text.length) this.fail('the end');
  }

  private tuple(depth: number): unknown {
    if (this.skip(')')) return [];
    const first = this.value(depth + 1);
    if (this.skip(')')) return first;
    this.separator(')');
    return this.items(')', depth, [first]);
  }

  private items(close: string, depth: number, items: unknown[]): unknown[] {
    while (!this.skip(close)) {
      items.push(this.value(depth + 1));
      this.separator(close);
    }
    return items;
  }

  private dictOrSet(depth: number): unknown {
    const entries: [string, unknown][] = [];
    while (!this.skip('}')) {
      const key = this.value(depth + 1);
      if (!this.skip(':')) {
        if (entries.length > 0) this.fail('":"');
        this.separator('}');
        return this.items('}', depth, [key]);
      }
      entries.push([typeof key === 'string' ? key : JSON.stringify(key), this.value(depth + 1)]);
      this.separator('}');
    }
    // Unlike assignment, this keeps `__proto__` an ordinary key.
    return Object.fromEntries(entries);
  }

  /** Python joins strings that stand side by side. */
  private strings(): string | undefined {
    let joined: string | undefined;
    let end = this.position;
    for (let start = this.match(STRING_START); start; start = this.match(STRING_START)) {
      const body = this.stringBody(start[1] ?? '');
      joined = (joined ?? '') + (/r/i.test(start[0]) ? body : decodePythonEscapes(body));
      end = this.position;
      this.skipSpace();
    }
    this.position = end;
    return joined;
  }

  private stringBody(quote: string): string {
    const { text, position } = this;
    for (let at = text.indexOf(quote, position); at >= 0; at = text.indexOf(quote, at + 1)) {
      let backslashes = 0;
      while (text[at - 1 - backslashes] === '\\') backslashes++;
      if (backslashes % 2 === 1) continue;
      this.position = at + quote.length;
      return text.slice(position, Math.min(at, position + this.cutStringsAt));
    }
    return this.fail(`a closing ${quote} for the string`);
  }

  private separator(close: string): void {
    if (!this.skip(',') && this.text[this.position] !== close) this.fail(`"," or "${close}"`);
  }

  private skip(character: string): boolean {
    this.skipSpace();
    if (this.text[this.position] !== character) return false;
    this.position++;
    return true;
  }

  private skipSpace(): void {
    while (this.text.charCodeAt(this.position) <= 32) this.position++;
  }

  private match(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.position;
    const found = pattern.exec(this.text);
    if (found) this.position = pattern.lastIndex;
    return found;
  }

  private fail(expected: string): never {
    throw badInput('python-literal', `Not a Python literal: expected ${expected} at character ${this.position + 1}.`);
  }
}
