import { rules } from '@secretlint/secretlint-rule-preset-recommend';
import { isCredential, isLabel, looksRandom, secrecyOf } from './secret-names.ts';
import { BY_PLACE, NAME_THEN_VALUE, TYPED } from './secret-places.ts';

export const MASK = '[masked]';

/** Where a secret stands in a text. `name` is the variable or field that holds it. */
export interface Secret {
  start: number;
  end: number;
  name?: string;
}

/** In `source`, a program's code, a value without quotes is a variable. In `settings` it runs to the end of its line. */
export type TextKind = 'source' | 'settings' | 'any';

export function textKindOf(path: string): TextKind {
  if (/(^|\/)(\.env[^/]*|credentials|\.\w+rc)$|\.(env|ini|cfg|conf|properties|ya?ml)$/i.test(path)) return 'settings';
  return /\.([cm]?[jt]sx?|vue|svelte|pyi?|rb|go|rs|java|kt|swift|php|cs|c|h|cc|cpp)$/i.test(path) ? 'source' : 'any';
}

/**
 * The GCP rule reads files, and a `secretlint-disable` comment must not switch masking off. The other three report a
 * whole URL or key file, where our patterns keep the host and the lines.
 */
const UNUSED_RULES = /-(gcp|filter-comments|basicauth|database-connection-string|privatekey)$/;
const SHORTEST_KEY = 16;

let reported: { message: Record<string, string>; range: [number, number] }[] = [];
// Secretlint's own runner is asynchronous, and indexes every text by line. Its rules need only these two functions.
const ruleContext = {
  createTranslator: () => (_id: string, data: object) => data,
  report: (report: (typeof reported)[number]) => reported.push(report),
};
const scanners = rules
  .filter(({ meta }) => !UNUSED_RULES.test(meta.id))
  .map((rule) => rule.create(ruleContext as never, {}));

function vendorKeys(content: string): Secret[] {
  if (content.length < SHORTEST_KEY) return [];
  reported = [];
  for (const scanner of scanners) void scanner.file?.({ content, filePath: '.npmrc', ext: '' } as never);
  return reported.map(({ message, range: [from, to] }) => {
    // Some rules' ranges start at the key's name.
    const key = message.KEY ?? message.TOKEN ?? '';
    const start = key ? content.indexOf(key, from) : -1;
    return start < 0 ? { start: from, end: to } : { start, end: start + key.length };
  });
}

/** What Secretlint lacks, and its vendors' keys at any length: an output may have cut one short. */
const KEY_SHAPES = new RegExp(
  [
    /(?:sk|pk|rk)[-_](?:ant-|proj-|live_|test_|or-)[\w-]{16,400}/,
    /sk-[A-Za-z0-9]{20,200}/,
    /(?:gh[pousr]_|github_pat_|glpat-|npm_|hf_|xai-|gsk_|pypi-)(?=[\w-]{0,40}\d)[A-Za-z0-9][A-Za-z0-9-]{19,}[\w-]{0,400}/,
    /xox[abeprs]-[\w-]{10,200}/,
    /(?:AKIA|ASIA)[A-Z0-9]{16}\b/,
    /AIza[\w-]{35}/,
    /(?<![\w-]{8})eyJ[\w-]{8,2000}\.[\w-]{8,8000}\.[\w-]{0,2000}/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'g',
);
/** What comes before a key: a word break, a JSON escape, a diff's minus or a colour. */
const BREAK = /(^|[^\w-]|\\[nrt]|(^|\n)-|\[[\d;]*m)$/;
const PRIVATE_KEY = /-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----((?:[\w+/=:,.\s]|\\[nr]|-(?!----)){40,12000})/dg;
const KEY_LINE = /(?<!\\)[A-Za-z0-9/][A-Za-z0-9+/=]{3,}/g;

/** A variable, a template's gap, or what is masked already. */
const STAND_IN = /^(\$[A-Z_][A-Z\d_]*$|\$[{(]|\{\{|\{[\w.[\]]*\}$|<[^>]*>$|%(s|\(\w+\)s|\w+%)$|[*•.…]+$|\[masked\])/;
const MAY_BE_SECRET = /pass|pw|secret|token|key|credential|auth|sig|session|sid|jwt|otp|cookie/i;

/** `$ecret` is a password, where `$db_pass` is a variable. */
function isStandIn(value: string): boolean {
  const [, variable] = /^\$([a-z_]+)$/.exec(value) ?? [];
  return variable ? MAY_BE_SECRET.test(variable) || /_|^(..?|val(ue)?|input)$/.test(variable) : STAND_IN.test(value);
}

/** `matchAll` copies its pattern first, which takes longer than searching a short text. */
function everyMatch(pattern: RegExp, text: string): Iterable<RegExpExecArray> {
  return text.search(pattern) < 0 ? [] : text.matchAll(pattern);
}

function* matchesOf(pattern: RegExp, text: string): Generator<Secret> {
  for (const { indices = [] } of everyMatch(pattern, text)) {
    const [start, end] = indices.findLast(Boolean) ?? [0, 0];
    if (!isStandIn(text.slice(start, end))) yield { start, end };
  }
}

function* pairsOf(pattern: RegExp, text: string): Generator<Secret> {
  for (const { 1: name = '', indices = [] } of everyMatch(pattern, text)) {
    const [start, end] = indices.findLast(Boolean) ?? [0, 0];
    const value = text.slice(start, end);
    if (secrecyOf(name) === 'sure' && !isStandIn(value) && !isLabel(name, value)) yield { start, end, name };
  }
}

/** Keys and tokens that are known by their form, whatever holds them. */
export function findKeys(text: string): Secret[] {
  const found = vendorKeys(text);
  for (const { index, 0: key } of everyMatch(KEY_SHAPES, text)) {
    if (BREAK.test(text.slice(Math.max(0, index - 16), index))) found.push({ start: index, end: index + key.length });
  }
  // Line by line, so that a patch that holds a key keeps its line counts.
  for (const { start, end } of matchesOf(PRIVATE_KEY, text)) {
    for (const { index, 0: line } of text.slice(start, end).matchAll(KEY_LINE))
      found.push({ start: start + index, end: start + index + line.length });
  }
  return found.filter(({ start, end }) => !STAND_IN.test(text.slice(start, end)));
}

/** A name, its closing quote, a type, the sign, and a lookup in the environment whose default follows. */
const ASSIGNMENT =
  /(?<![\w.-])([\w.-]{2,100})(\\{0,3}["']\]?)?(?:: ?(?:str|string)(?= ?=))?([ \t]{0,40}(?::=|=>|=(?![=~])|:(?!:))[ \t]{0,40})/g;
const DEFAULT_OF_LOOKUP = /^(?:os\.(?:getenv|environ\.get)\([^,()]*,\s*|process\.env\.\w+\s*(?:\?\?|\|\|)\s*)/;
const KEYWORD =
  /^(null|nil|none|undefined|true|false|yes|no|string|str|bytes|number|int|bool|boolean|any|await|new|function|async|lambda|not|typeof|required|optional|[|>][+-]?)$/i;
const LONGEST_VALUE = 4000;

/** The text between the quotes that `rest` starts with. One that is never closed was cut off, and ends with its line. */
function quotedValue(rest: string): [from: number, to: number] | undefined {
  const [opening, quote] = /^[fbr]?(\\{0,3}["'`])/.exec(rest) ?? [];
  if (!opening || !quote) return undefined;
  let end = rest.indexOf(quote, opening.length);
  while (end > 0 && rest[end - 1] === '\\' && rest[end - 2] !== '\\') end = rest.indexOf(quote, end + 1);
  return [opening.length, end < 0 ? rest.length : end];
}

/** What may stand before a setting on its line: an indent, a diff's mark, a line's number, or grep's file name. */
const LINE_START = /^([\w./-]+[:-](?=\d+[:-]|\s|$))?[\s\d:+-]*(export )?$/;

/** The lines of a YAML block, which are indented further than its name. */
function* blockLines(text: string, from: number, column: number): Generator<Secret> {
  for (const { index, 1: indent = '', 2: line = '' } of text
    .slice(from, from + LONGEST_VALUE)
    .matchAll(/\n([+-]?[ \t]*)([^\r\n]*)/g)) {
    if (indent.length <= column || !line) return;
    const start = from + index + 1 + indent.length;
    if (!isStandIn(line)) yield { start, end: start + line.length };
  }
}

/** Whether a value without quotes is an expression, as in `password = form.password` or `login(token=token)`. */
function isCode(before: string, name: string, sign: string, rest: string): boolean {
  const [, word = '', after = ''] = /^([A-Za-z_][\w.?]*)(.?)/.exec(rest) ?? [];
  if (/^[[({]|^[-+!~*&]?\s/.test(rest) || (KEYWORD.test(word) && /^[\s,;)|]?$/.test(after))) return true;
  if (!word || (sign === '=' && /^[A-Z\d_]+$/.test(name))) return false;
  if (/\b(const|let|var|if|while)\s+$/.test(before) || /^(self|this|cls)\./.test(name)) return true;
  if (/^[([]$/.test(after) || /^(self|this|process|os|settings|config|args)\./.test(word)) return true;
  if (/\d/.test(word)) return false;
  // `POSTGRES_PASSWORD: my_password` has its line to itself.
  if (LINE_START.test(before) && !sign.startsWith(' ') && rest.trimEnd() === word && !word.includes('.'))
    return word === name;
  return (
    /^[,)]$/.test(after) ||
    word === name.split('.').at(-1) ||
    (/[._]|[a-z][A-Z]/.test(word) && secrecyOf(word) !== undefined)
  );
}

function bareValue(before: string, sign: string, rest: string, kind: TextKind): string {
  if (/[?&]$/.test(before)) return /^[^\s&#"'\\<>)]*/.exec(rest)?.[0] ?? '';
  const [, echoed] = /\becho (["'])$/.exec(before) ?? [];
  if (echoed) return rest.split(echoed)[0] ?? '';
  const ownsLine = LINE_START.test(before) && (kind === 'settings' || sign !== '=');
  if (ownsLine) return rest.replace(/\s+#.*/, '').trimEnd();
  // In a file of variables `;` and `&` belong to the value. In a command they end it, before a space.
  return /^(?:[^\s"'`\\;&]|[;&](?![\s&]|$|[\w ]{1,30}=))*/.exec(rest)?.[0].replace(/[,)}\]]+$/, '') ?? '';
}

function* namedValues(text: string, kind: TextKind): Generator<Secret> {
  for (const { index, 0: whole, 1: spelt = '', 2: nameQuote, 3: sign = '' } of everyMatch(ASSIGNMENT, text)) {
    if (!MAY_BE_SECRET.test(spelt)) continue;
    // An escape or a colour code may run into the name, and so may a flag's or a diff's dashes.
    const lead = (text[index - 1] === '\\' ? /^[nrt]/ : /^\d*m(?=[A-Z])|^-+/).exec(spelt)?.[0] ?? '';
    const name = spelt.slice(lead.length);
    const before = /[^\n]*$/.exec(text.slice(Math.max(0, index - 120), index))?.[0] ?? '';
    const [secrecy, inQuery] = [secrecyOf(name), /[?&]$/.test(before)];
    if (!secrecy) continue;
    let start = index + whole.length;
    start += DEFAULT_OF_LOOKUP.exec(text.slice(start, start + 200))?.[0].length ?? 0;
    // The word for the scheme is no secret.
    start += /^(Bearer|Basic) /.exec(text.slice(start, start + 7))?.[0].length ?? 0;
    const rest = /^[^\r\n]*/.exec(text.slice(start, start + LONGEST_VALUE))?.[0] ?? '';
    if (secrecy === 'sure' && /^[|>][+-]?\s*$/.test(rest)) yield* blockLines(text, start, before.length + lead.length);
    const quoted = quotedValue(rest);
    // In `input("Password: ")` the quote closes a string.
    if (
      quoted &&
      !nameQuote &&
      before.split(rest[quoted[0] - 1] ?? '').length % 2 === 0 &&
      /^\\*.[\s,)}\];]/.test(rest)
    )
      continue;
    if (!quoted && !inQuery && (kind === 'source' || (kind === 'any' && isCode(before, name, sign, rest)))) continue;
    const value = quoted ? rest.slice(...quoted) : bareValue(before, sign, rest, kind);
    if (!value.trim() || isStandIn(value) || (quoted ? isLabel(name, value) : KEYWORD.test(value))) continue;
    const isData = inQuery || kind === 'settings' || (kind === 'any' && quoted && nameQuote);
    const isSecret =
      secrecy === 'in-http' && !inQuery
        ? isCredential(name, value)
        : secrecy === 'sure' || looksRandom(value) || (secrecy === 'likely' && isData && /token/i.test(name));
    if (!isSecret) continue;
    start += quoted?.[0] ?? 0;
    yield { start, end: start + value.length, name };
  }
}

/** What a script or an agent types into a password field. */
export function findTypedPasswords(text: string): Secret[] {
  return /passw/i.test(text) ? TYPED.flatMap((pattern) => [...matchesOf(pattern, text)]) : [];
}

/** Every other secret that the rules know, in no order. Two may overlap. */
export function findSecrets(text: string, kind: TextKind = 'any'): Secret[] {
  const hasName = MAY_BE_SECRET.test(text);
  return [
    ...(hasName ? namedValues(text, kind) : []),
    ...(hasName ? NAME_THEN_VALUE.flatMap((pattern) => [...pairsOf(pattern, text)]) : []),
    ...BY_PLACE.flatMap((pattern) => [...matchesOf(pattern, text)]),
    ...findKeys(text),
  ];
}
