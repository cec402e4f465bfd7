import { parseJson } from './loose-json.ts';
import { isCredential, isLabel, secrecyOf } from './secret-names.ts';
import { PASSWORD_FIELD } from './secret-places.ts';
import {
  findKeys,
  findSecrets,
  findTypedPasswords,
  MASK,
  textKindOf,
  type Secret,
  type TextKind,
} from './secret-rules.ts';

const SHORTEST_KNOWN = 8;
const MOST_KNOWN = 200;
const LONGEST_REPEATED = 100;
const SHORTEST_FRAGMENT = 4;
/** A key, a string, or a number that is long enough to be a PIN. */
const JSON_PART = /"[^"\\]*(?:\\.[^"\\]*)*"(\s*:)?|(?<=":\s{0,4})\d{4,}(?=\s*[,}])/g;
const NEIGHBOURS_CHARACTERS = 400;
const CUT_MARK = /…|\n\[\d+ characters cut\]\n/g;

const isJson = (text: string): boolean => /^\s*[[{]/.test(text) && parseJson(text) !== undefined;

/** The fields on either side of a value in a JSON text, as far as they are in its object. */
function neighboursOf(json: string, from: number, to: number): string {
  const before = json.slice(Math.max(0, from - NEIGHBOURS_CHARACTERS), from);
  return `${before.split(/[{}]/).at(-1)}${json.slice(to, to + NEIGHBOURS_CHARACTERS).split(/[{}]/)[0]}`;
}

/** Each file's part of a git patch, with its kind. */
function partsOf(patch: string): [part: string, kind: TextKind][] {
  return patch.split(/^(?=diff --git )/m).map((part) => [part, textKindOf(/^.*?(?="?$)/m.exec(part)?.[0] ?? '')]);
}

/**
 * Masks secrets in whatever leaves the machine, and counts them. Give it a text whole, and cut the result. Keep one for
 * an export: a secret that it has met under a name is masked wherever it turns up afterwards.
 */
export class SecretMasker {
  count = 0;
  private readonly known = new Set<string>();
  /** Short texts in which no rule found anything. A report has the same ids and words thousands of times. */
  private readonly harmless = new Set<string>();

  /** The values of those variables whose names say that they are secret are masked wherever they appear. */
  constructor(variables: Record<string, string | undefined> = {}) {
    for (const [name, value = ''] of Object.entries(variables)) {
      if (value.length >= SHORTEST_KNOWN && (secrecyOf(name) ?? 'in-http') !== 'in-http') this.known.add(value);
    }
  }

  /** Has a value masked wherever it appears. */
  add(value: string): void {
    this.known.add(value);
  }

  /** Takes note of a text's secrets, so that they are masked where they stand bare. */
  learnFrom(text: string, path?: string): void {
    const { count } = this;
    this.mask(text, path);
    this.count = count;
  }

  /** `path` is the file that the text is, if it is one. JSON stays valid, and a patch keeps its lines. */
  mask(text: string, path?: string): string {
    if (text.startsWith('diff --git '))
      return partsOf(text)
        .map(([part, kind]) => this.maskFilePatch(part, kind))
        .join('');
    // A trace and a log have a JSON value on each line.
    if (isJson(text) || (/^[[{]/.test(text) && text.trimEnd().split('\n').every(isJson)))
      return this.maskJsonText(text);
    return this.hide(text, this.find(text, path === undefined ? 'any' : textKindOf(path)));
  }

  /** Masks each string in a JSON value, and the whole of a field whose name says that it is secret. */
  maskJson<Value>(value: Value, name = ''): Value {
    if (typeof value === 'string') return this.maskField(name, value) as Value;
    if (Array.isArray(value)) return value.map((item: unknown) => this.maskJson(item, name)) as Value;
    if (!value || typeof value !== 'object') return value;
    return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, this.maskJson(field, key)])) as Value;
  }

  /** For a patch that someone will grade. It must apply and work as before, so its context and its code's strings stay. */
  maskSubmittedPatch(patch: string): string {
    const masked = partsOf(patch).map(([part, kind]) => {
      const found = kind === 'source' ? [...findKeys(part), ...this.findKnown(part)] : this.find(part, kind);
      return this.hide(
        part,
        found.filter(({ start }) => part[part.lastIndexOf('\n', start) + 1] === '+'),
      );
    });
    return masked.join('');
  }

  /** Git takes a UTF-16 file, as PowerShell writes a `.env`, for a binary one, and its patch only compresses it. */
  private maskFilePatch(part: string, kind: TextKind): string {
    const binary = kind === 'settings' ? part.indexOf('\nGIT binary patch\n') : -1;
    if (binary < 0) return this.hide(part, this.find(part, kind));
    this.count++;
    return `${part.slice(0, binary)}\nBinary files differ\n`;
  }

  private maskField(name: string, value: string, inHttp = false): string {
    const secrecy = name ? secrecyOf(name) : undefined;
    const isSecret = secrecy && (secrecy !== 'in-http' || inHttp || isCredential(name, value));
    if (!value || value === MASK || isLabel(name, value) || !isSecret) return this.mask(value);
    this.learn(value);
    this.count++;
    return MASK;
  }

  /** String by string, so that the layout stays, and a secret is seen without its escapes. */
  private maskJsonText(json: string): string {
    let [key, end, inList, headerName] = ['', -1, false, ''];
    return json.replace(JSON_PART, (literal, colon: string | undefined, at: number) => {
      const gap = json.slice(end, at).trim();
      end = at + literal.length;
      if (colon) {
        [key, inList] = [literal.slice(1, -colon.length - 1), false];
        return literal;
      }
      inList = gap === '[' || (inList && gap === ',');
      if (gap && !inList) key = '';
      const value = String(JSON.parse(literal));
      if (!literal.startsWith('"') && secrecyOf(key) !== 'sure') return literal;
      const isTyped = /^(text|value)$/.test(key) && PASSWORD_FIELD.test(neighboursOf(json, at, end));
      // Headers and variables are often listed as {"name": "Cookie", "value": "..."}.
      const name = isTyped ? 'password' : key === 'value' ? headerName : key;
      const masked = this.maskField(name, value, key === 'value');
      headerName = key === 'name' ? value : '';
      return masked === value ? literal : JSON.stringify(masked);
    });
  }

  private find(text: string, kind: TextKind): Secret[] {
    if (kind === 'any' && this.harmless.has(text)) return this.findKnown(text);
    const found = [...findSecrets(text, kind), ...findTypedPasswords(text)];
    if (kind === 'any' && found.length === 0 && text.length <= LONGEST_REPEATED) this.harmless.add(text);
    if (kind !== 'source') for (const { start, end } of found) this.learn(text.slice(start, end));
    return [...found, ...this.findKnown(text)];
  }

  /** A password that is an ordinary word would blot that word out everywhere. */
  private learn(value: string): void {
    const isDistinct = /\d/.test(value) && /[a-z]/i.test(value) && !/^[a-z_]*password\d$/i.test(value);
    if (isDistinct && value.length >= SHORTEST_KNOWN && this.known.size < MOST_KNOWN) this.known.add(value);
  }

  /** A text that was cut when it was recorded may have a part of one on either side of the cut. */
  private findKnown(text: string): Secret[] {
    if (this.known.size === 0) return [];
    const found: Secret[] = [];
    const cuts = [...text.matchAll(CUT_MARK)];
    for (const value of this.known) {
      for (let at = text.indexOf(value); at >= 0; at = text.indexOf(value, at + value.length))
        found.push({ start: at, end: at + value.length });
      for (const { index, 0: mark } of cuts) {
        const after = index + mark.length;
        for (let length = SHORTEST_FRAGMENT; length < value.length; length++) {
          if (text.endsWith(value.slice(0, length), index)) found.push({ start: index - length, end: index });
          if (text.startsWith(value.slice(-length), after)) found.push({ start: after, end: after + length });
        }
      }
    }
    return found;
  }

  private hide(text: string, secrets: Secret[]): string {
    let [masked, from] = ['', 0];
    for (const { start, end } of secrets.sort((a, b) => a.start - b.start)) {
      if (start > from || masked === '') {
        masked += text.slice(from, start) + MASK;
        this.count++;
      }
      from = Math.max(from, end);
    }
    return masked + text.slice(from);
  }
}
