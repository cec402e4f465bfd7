import { MASK, SecretMasker } from '../model/secrets.ts';
import { LONGEST_LINE } from './code-lines.ts';

const NAMED_SECRET =
  /(\w*(?:passw(?:or)?d|secret|token|api_?key|_pwd|_pass)(?:_[a-z\d]\d?|\d{1,2})?\b)["']?\s*(?::\s*\w+\s*)?[=:]\s*(?:os\.(?:getenv|environ\.get)\([^,()]*,\s*|process\.env\.\w+\s*(?:\?\?|\|\|)\s*)?f?["']([^"'\s{}<>$]{8,}|(?:[a-z]{4} ){3}[a-z]{4})["']/gi;
const SECRET_SHAPE =
  /\b(sk-[\w-]{20,}|gh[pousr]_\w{30,}|AKIA[0-9A-Z]{16}|xox[abp]-[\w-]{20,}|AIza[\w-]{35})|-----BEGIN [A-Z ]*PRIVATE KEY|:\/\/[^\s/:@"']+:([^\s/@"'{$]{4,})@|\.login\(\s*["'][^"']+["']\s*,\s*["']([^"']{6,})["']/g;

/** The fields that hold what a grader says, types or sees. The rest are ids and names of our own. */
const SHOWN_TEXT = new Set(['text', 'message', 'reason', 'difference', 'description', 'failure', 'url']);

/** `name` is the variable that holds it. A private key has no `value` on one line. */
export function secretsIn(line: string): { name?: string; value?: string }[] {
  if (line.length > LONGEST_LINE) return [];
  return [
    ...Array.from(line.matchAll(NAMED_SECRET), ([, name, value]) => ({ name, value })),
    ...Array.from(line.matchAll(SECRET_SHAPE), ([, key, inUrl, inLogin]) => ({ value: key ?? inUrl ?? inLogin })),
  ];
}

/** Masks a grader's secrets wherever they show: a test types its password, and its failure quotes it. */
export function withoutSecrets<Shown>(shown: Shown, grader: { text: string }[]): Shown {
  const lines = grader.flatMap(({ text }) => text.split('\n'));
  const values = lines.flatMap(secretsIn).flatMap(({ value }) => value ?? []);
  const longestFirst = [...new Set(values)].toSorted((a, b) => b.length - a.length);
  const masker = new SecretMasker();
  const masked = (text: string): string =>
    longestFirst.reduce((rest, value) => rest.replaceAll(value, MASK), masker.mask(text, { shapesOnly: true }));
  return JSON.parse(
    JSON.stringify(shown, (name, field: unknown) =>
      typeof field === 'string' && SHOWN_TEXT.has(name) ? masked(field) : field,
    ),
  ) as Shown;
}
