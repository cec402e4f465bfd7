import { isGraderHidden } from '../model/hidden.ts';
import type { PickUse } from '../model/recorder.ts';
import type { Journal } from '../store/journal.ts';
import type { Store } from '../store/store.ts';
import { browserRunsOf } from '../store/whole-step.ts';
import { assertionCode, missingNames, subjectCode } from './code.ts';
import { pickedAssertion, usesOf, type StateElement } from './pick.ts';
import { insertionAt, placeAt, type TestSource, type TextEdit } from './test-source.ts';

export interface RecordedState {
  step: number;
  /** The action that led to it. */
  description: string;
  page: string;
  state: string;
}

/** One way to put an element into a test. */
export interface Insertion {
  use: PickUse;
  code: string;
  /** How many elements of the state its locator matches. */
  count: number;
  edits: TextEdit[];
}

/** Newest first. A grading's states are left out while its grader is hidden. */
export async function recordedStates(store: Store, journal: Journal): Promise<RecordedState[]> {
  const states: RecordedState[] = [];
  for (const { index, kind } of journal.outlines) {
    if (kind !== 'user-tool' && (kind !== 'grading' || isGraderHidden(journal.summary))) continue;
    for (const { actions } of await browserRunsOf(store, await journal.step(index)))
      for (const { description, page, state } of actions) states.push({ step: index, description, page, state });
  }
  return states.reverse();
}

/**
 * A locator goes at the cursor. An assertion goes after the cursor's statement, or from outside a test at the end of the
 * nearest, and is on the page that the test last used.
 */
export function insertionsFor(
  source: TestSource,
  cursor: { line: number; offset: number },
  element: StateElement,
  all: StateElement[],
): Insertion[] {
  const nearest = source.tests.findLast(({ line }) => line <= cursor.line) ?? source.tests[0];
  const place = placeAt(source, cursor.line) ?? (nearest && placeAt(source, nearest.line));
  const dialect = { language: source.language, isAsync: place?.test.isAsync ?? false };
  const before = source.text.slice(place?.test.start, place?.after?.end ?? place?.test.end);
  const page = [...before.matchAll(/\b(\w+)\.(?:get_?by|locator\b|goto\b)/gi)].at(-1)?.[1] ?? 'page';
  const { similar } = element;
  const alike = similar && {
    ...element,
    selector: similar,
    count: all.filter((each) => each.similar === similar).length,
  };
  return usesOf(element).map((use) => {
    const subject = (use === 'count' && element.count === 1 && alike) || element;
    const code =
      use === 'locator'
        ? subjectCode(source.language, { page, ...subject })
        : assertionCode(dialect, pickedAssertion(page, subject, use));
    const edits =
      use === 'locator' || !place
        ? [{ start: cursor.offset, end: cursor.offset, text: code }]
        : [...missingNames(source, place, [code]), insertionAt(source, place, [code])];
    return { use, code, count: subject.count, edits };
  });
}
