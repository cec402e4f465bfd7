import { assertionIn, failureIn, linesOf, TestName } from '../diagnose/test-output.ts';
import type { Assertion } from '../model/explanation.ts';
import type { Grading } from '../model/grading.ts';
import { cutMiddle } from '../model/wording.ts';
import { withoutSecrets } from '../validate/grader-secrets.ts';
import type { Texts } from './names.ts';
import { VALUE_CHARACTERS } from './summary.ts';

const TEXT_CHARACTERS = 1500;

/** Short values are given whole, and long ones by the lines that differ, unless those only moved. */
function sidesOf(diff: string[]): Pick<Assertion, 'expected' | 'received'> {
  const sides = (marks: string[]): string[] =>
    marks.map((mark) =>
      diff
        .filter((line) => mark.includes(line.charAt(0)))
        .map((line) =>
          line
            .slice(1)
            .trim()
            .replace(/^(Array|Object) /, ''),
        )
        .join(' ')
        .replace(/([[{]) |,? ([\]}])|,$/g, '$1$2'),
    );
  const [whole, changed] = [sides(['- ', '+ ']), sides(['-', '+'])];
  const isShort = whole.every((side) => side.length <= VALUE_CHARACTERS);
  const [expected, received] = isShort || changed[0] === changed[1] || changed.includes('') ? whole : changed;
  return { expected, received };
}

/** As Playwright, Jest, Vitest, pytest and unittest print them. */
export function valuesIn(failure: string): Pick<Assertion, 'expected' | 'received'> {
  const labelled = (labels: string): string | undefined =>
    new RegExp(`^(?:E\\s+|\\s*)(?:${labels})(?: [a-z]+){0,2}: +(\\S.*)`, 'm').exec(failure)?.[1]?.trim();
  const expected = labelled('Expected') ?? /expected to (?:have|contain) \w+ (['"].*['"])/.exec(failure)?.[1];
  const received = labelled('Received|Actual') ?? /Error: (element\(s\) not found)/.exec(failure)?.[1];
  if (expected) return { expected, received };
  const diff = /^\s*\+ Received.*\n\s*?\n((?:[-+ ] .*(?:\n|$))+)/m.exec(failure)?.[1]?.trimEnd().split('\n');
  if (diff) return sidesOf(diff);
  // pytest cuts long lists short, and then names the first items that differ.
  const [, item, wanted] = /At index \d+ diff: (.+?) != (.+?)(?= Use -v| Full diff|$)/m.exec(failure) ?? [];
  if (wanted) return { expected: wanted, received: item };
  // A traceback's source line has `assert` too, but names in place of values.
  const compared = /^(?:E\s+(?:AssertionError: )?assert (.+?) == (.+)|(?:E\s+)?AssertionError: (.+?) != (.+))$/m.exec(
    failure,
  );
  return compared ? { received: compared[1] ?? compared[3], expected: compared[2] ?? compared[4] } : {};
}

/** The first failed test of which the grading says why. */
export function assertionOf({ tests, cause }: Grading, log: string, grader: Texts['grader']): Assertion | undefined {
  const failed = tests.filter(({ status }) => status !== 'passed' && status !== 'skipped');
  const test = failed.find(({ failure }) => failure) ?? failed[0];
  if (!test || cause === 'build' || cause === 'start') return undefined;
  const lines = linesOf(log);
  const said = test.failure
    ? linesOf(test.failure).join('\n')
    : (failureIn(lines, new TestName(test.name)) ?? (failed.length === tests.length ? assertionIn(lines) : undefined));
  const { text } = withoutSecrets({ text: said }, grader);
  const values = valuesIn(text ?? '');
  // An action's time-out names its target only in the call log.
  const target = /^TimeoutError[^]*?\n\s*- (waiting for .*)/.exec(text ?? '')?.[1];
  const brief = text?.replace(/\n+Call log:[^]*/, '').trim();
  const shown = brief && cutMiddle(target ? brief.replace(/\.?$/m, () => `, ${target}`) : brief, TEXT_CHARACTERS);
  return { test: test.name, location: test.location, text: shown, ...values, others: failed.length - 1 };
}
