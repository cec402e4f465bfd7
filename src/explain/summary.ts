// The answer in a few sentences. Each says only what an experiment showed.
import { SOLUTION } from '../model/comparison.ts';
import { placeText, type Assertion, type Cause, type Place, type Repair } from '../model/explanation.ts';
import type { Grading } from '../model/grading.ts';
import { plural, someIds } from '../model/wording.ts';

export interface Facts {
  cause: Cause;
  grading: Grading;
  assertion?: Assertion;
  repair: Repair | null;
  /** The attempt's changes that are at fault, and its others. */
  culprits: Place[];
  others: Place[];
  changedFiles: string[];
  /** When it opened the file of the first hunk that the repair puts in. */
  opened?: number | 'never';
  name?: string;
  unstated?: string[];
  from: string;
  referenceFails?: boolean;
}

const SHOWN_PLACES = 3;
export const VALUE_CHARACTERS = 80;
const ERROR_CHARACTERS = 160;

const listed = (places: Place[]): string => someIds(places.map(placeText), SHOWN_PLACES);
const itsChanges = (places: Place[]): string =>
  `Its ${places.length === 1 ? 'change' : 'changes'} to ${listed(places)}`;
const agreeing = (places: unknown[], one: string, many: string): string => (places.length === 1 ? one : many);
const short = (value: string, most = VALUE_CHARACTERS): string =>
  value.length > most ? `${value.slice(0, most)}…` : value;

function failureText({ assertion, grading }: Facts): string {
  if (!assertion) return grading.reason;
  const { test, expected, received, text = '', others } = assertion;
  const error = text.trim().split('\n')[0];
  const how =
    expected && received
      ? `: it expects ${short(expected)} and gets ${short(received)}`
      : error && ` with "${short(error, ERROR_CHARACTERS)}"`;
  const more = others > 0 ? ` So ${others === 1 ? 'does' : 'do'} ${plural(others, 'other test')}.` : '';
  return `"${short(test)}" fails${how}.${more}`;
}

function sourceOf({ from }: Facts): string {
  return from === SOLUTION ? 'the solution' : `the passing attempt ${from}`;
}

function repairText(facts: Facts): string {
  const hunks = facts.repair?.hunks ?? [];
  const [out, replaced, put] = ['take-out', 'replace', 'put-in'].map((kind) =>
    hunks.filter((hunk) => hunk.kind === kind),
  );
  const count = (some: Place[]): string => (some.length === 1 ? 'one hunk' : plural(some.length, 'hunk'));
  const parts = [
    out?.length && `${count(out)} of its own taken out`,
    replaced?.length && `${count(replaced)} replaced by ${agreeing(replaced, 'that', 'those')} of ${sourceOf(facts)}`,
    put?.length && `${count(put)} of ${sourceOf(facts)} put in, at ${listed(put)}`,
  ].filter((part) => typeof part === 'string');
  return parts.length > 0 ? `With ${new Intl.ListFormat('en').format(parts)}, it passes.` : '';
}

function openedText({ opened, repair }: Facts): string {
  const path = repair?.hunks.find(({ kind }) => kind === 'put-in')?.path;
  if (opened === undefined || !path) return '';
  return opened === 'never' ? `It never opened ${path}.` : `It first named ${path} at step ${opened}.`;
}

/** No experiment has shown that the name is all that it lacks, so this is no cause. */
function unstatedText(facts: Facts): string {
  const name = facts.unstated?.find((each) => facts.assertion?.text?.includes(each));
  return name === undefined
    ? ''
    : `The failure names "${short(name)}", which ${sourceOf(facts)} brings in and the issue never gives, so the test may be unfair too.`;
}

const SENTENCES: Record<Cause, (facts: Facts) => string[]> = {
  'no-change': (facts) => [
    facts.changedFiles.length > 0
      ? `It changed nothing that could matter: only scratch files, comments, documents or tests (${someIds(facts.changedFiles, SHOWN_PLACES)}).`
      : 'Its last files are the same as the snapshot.',
    failureText(facts),
    repairText(facts),
  ],
  'does-not-run': (facts) => [
    `${itsChanges(facts.culprits)} ${agreeing(facts.culprits, 'keeps', 'keep')} the code from ${{ build: 'building', start: 'starting' }[String(facts.grading.cause)] ?? 'loading'}.`,
    facts.grading.cause ? facts.grading.reason : failureText(facts),
    repairText(facts),
  ],
  regression: (facts) => [
    `${itsChanges(facts.culprits)} ${agreeing(facts.culprits, 'breaks', 'break')} what would otherwise pass.`,
    failureText(facts),
    repairText(facts),
  ],
  incomplete: (facts) => [
    // The experiment took its changes out together, so it cannot say that each one is needed.
    facts.others.length > 0
      ? `${agreeing(facts.others, 'What', 'Some of what')} it did in ${listed(facts.others)} is part of the fix, but not all of it.`
      : '',
    facts.culprits.length > 0
      ? `${itsChanges(facts.culprits)} also ${agreeing(facts.culprits, 'does', 'do')} harm.`
      : '',
    failureText(facts),
    repairText(facts),
    openedText(facts),
  ],
  'wrong-logic': (facts) => [
    `${itsChanges(facts.culprits)} ${agreeing(facts.culprits, 'is', 'are')} in the right place, but ${agreeing(facts.culprits, 'does', 'do')} not do what is needed.`,
    failureText(facts),
    repairText(facts),
  ],
  'wrong-place': (facts) => [
    facts.repair?.hunks.some(({ kind }) => kind === 'take-out')
      ? `${itsChanges(facts.culprits)} ${agreeing(facts.culprits, 'does', 'do')} harm, and the fix lies elsewhere.`
      : `${itsChanges(facts.culprits)} ${agreeing(facts.culprits, 'makes', 'make')} no difference to the verdict.`,
    failureText(facts),
    repairText(facts),
    openedText(facts),
  ],
  'unfair-test': (facts) => [
    `It fails only for want of "${short(facts.name ?? '')}", which the grader relies on, ${sourceOf(facts)} brings in, and the issue never gives.`,
    `With nothing changed but that, at ${listed(facts.repair?.hunks ?? [])}, it passes.`,
  ],
  flaky: (facts) => ['The same files both fail and pass.', `When they fail: ${failureText(facts)}`],
  unknown: (facts) => [
    failureText(facts),
    facts.referenceFails
      ? `The files of ${sourceOf(facts)} failed here too, so no repair could be sought.`
      : facts.from === 'own'
        ? 'There is no solution or passing attempt to draw on. Neither its earlier files nor taking out single hunks gave a pass that held.'
        : 'A repair passed once, and failed when it was graded again.',
  ],
};

export function summaryOf(facts: Facts): string {
  return [...SENTENCES[facts.cause](facts), unstatedText(facts)].filter(Boolean).join(' ');
}
