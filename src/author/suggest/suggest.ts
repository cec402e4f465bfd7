import type { PageFacts } from '../../../runtime/author/messages.ts';
import type { TaskContext } from '../../environment/environment.ts';
import { UNTOUCHED, type Submission } from '../../grading/submission.ts';
import { badInput } from '../../model/errors.ts';
import type { Grading } from '../../model/grading.ts';
import { solutionSubmission, type AuthoredTask, type TestFile } from '../authored-task.ts';
import { assertionCode, missingNames } from '../code.ts';
import { withMarks, type Mark } from '../instrument.ts';
import { parseTests } from '../parse-tests.ts';
import { NO_HURRY, rehearse, troubleOf } from '../rehearse.ts';
import { Studio } from '../studio.ts';
import { insertionAt, placeAt, type Place, type TestSource, type TextEdit } from '../test-source.ts';
import { pageTree, descendants } from './page-tree.ts';
import { candidatesAfterStep, type GuardedCandidate } from './step-candidates.ts';
import { echoesIssue, KnownWording } from './wording.ts';

const MOST_STEPS = 12;
const MOST_TRIED = 14;
/** Assertions that fail take five seconds for each step that they follow. */
const MOST_STEPS_TRIED = 3;

export interface Suggestion {
  /** Counted from 0: the code goes after this line. */
  line: number;
  code: string[];
  summary: string;
  warnings: string[];
}

export interface Suggestions {
  /** Best first. Each has been seen to fail on the wrong code and to pass with the solution. */
  offers: Suggestion[];
  notes: string[];
}

export interface SuggestRequest {
  file: TestFile;
  /** A line of the test to use. Without it, all the file's tests are. */
  line?: number;
  /** What to tell from the solution. By default, the unfixed code. */
  wrong?: { name: string; submission: Submission };
}

type Facts = Map<number, Record<string, PageFacts>>;
type Tried = GuardedCandidate & { mark: number; page: string; code: string[] };

/** Runs a test's steps on wrong and on fixed code, and offers assertions from where the pages differ. */
export async function suggestAssertions(
  context: TaskContext,
  authored: AuthoredTask,
  request: SuggestRequest,
): Promise<Suggestions> {
  const { file } = request;
  const { name: wrongName, submission: wrong } = request.wrong ?? { name: 'the unfixed code', submission: UNTOUCHED };
  const source = parseTests(file.text, file.path);
  const places = placesIn(source, request);
  const solution = await solutionSubmission(context, authored);
  const run = (
    delivery: Submission,
    marks: Mark[],
    atMark: (mark: number, studio: Studio) => Promise<unknown>,
    studio = new Studio(),
  ): Promise<Grading> =>
    runToMarks(context, authored, { path: file.path, text: withMarks(source, marks) }, delivery, studio, atMark);
  const everyStep = places.map((place) => ({ place }));

  context.progress?.(`Running the steps twice on ${wrongName}`);
  const [first, second]: [Facts, Facts] = [new Map(), new Map()];
  const [unfixedRun] = await Promise.all(
    [first, second].map((facts) =>
      run(wrong, everyStep, async (mark, studio) => facts.set(mark, await studio.call('probe'))),
    ),
  );
  context.progress?.('Running the steps with the solution');
  const found: Tried[] = [];
  const seen = new Map<string, Set<string>>();
  const fixedRun = await run(solution, everyStep, async (mark, studio) => {
    const { test } = places[mark] as Place;
    for (const [page, fixed] of Object.entries(await studio.call('probe'))) {
      const [unfixed, again] = [first.get(mark)?.[page], second.get(mark)?.[page]];
      if (!unfixed || !again) continue;
      const earlier = places[mark - 1]?.test === test ? first.get(mark - 1)?.[page] : undefined;
      const live = {
        selectorsOf: (target) => studio.call('selectorsOf', { page, target }),
        count: (selector, target) => studio.call('count', { page, selector, target }),
      } satisfies Parameters<typeof candidatesAfterStep>[0];
      seen.set(page, seen.get(page) ?? new Set());
      for (const candidate of await candidatesAfterStep(
        live,
        { unfixed, again, fixed, earlier },
        seen.get(page) as Set<string>,
        authored.task.issue.markdown,
      )) {
        const assertions = [candidate.guard ?? [], candidate.assertion].flat();
        const code = assertions.map((assertion) =>
          assertionCode({ language: source.language, isAsync: test.isAsync }, { ...assertion, page }),
        );
        found.push({ ...candidate, mark, page, code });
      }
    }
  });
  if (fixedRun.verdict !== 'pass')
    throw badInput('steps-failed', `The steps do not run with the solution. ${troubleOf(fixedRun)}`);
  const notes =
    unfixedRun && unfixedRun.verdict !== 'pass'
      ? [`The steps alone already fail on ${wrongName}. ${troubleOf(unfixedRun)}`]
      : [];

  const tried = worthTrying(found);
  const passed = async (delivery: Submission, atOnce = false): Promise<Map<number, boolean>> => {
    const [results, studio] = [new Map<number, boolean>(), new Studio()];
    studio.on('check', (result) => results.set(result.id, result.passed));
    const checksAt = (mark: number): Map<number, string> =>
      new Map(tried.flatMap((each, id) => (each.mark === mark ? [[id, each.code.join('\n')]] : [])));
    await run(
      delivery,
      places
        .map((place, mark) => ({ place, checks: checksAt(mark), atOnce }))
        .filter(({ checks }) => !atOnce || checks.size > 0),
      () => studio.call('settle'),
      studio,
    );
    return results;
  };
  if (tried.length > 0) context.progress?.(`Trying ${tried.length} assertions on both`);
  // An assertion that fails on a settled page may still pass on one that has not reacted yet.
  const [before, early, after] =
    tried.length > 0 ? await Promise.all([passed(wrong), passed(wrong, true), passed(solution, true)]) : [];
  const shownBefore = [...first.values()].flatMap(Object.values<PageFacts>).flatMap(textsOf);
  const wording = new KnownWording([authored.task.issue.markdown, ...stepsOf(source), ...shownBefore]);
  const offers = tried
    .filter((_, id) => before?.get(id) === false && early?.get(id) === false && after?.get(id) === true)
    .map(({ mark, code, summary, page, warning, assertion, score }) => {
      const { after: statement, test } = places[mark] as Place;
      const warnings = [...wording.warningsFor(assertion), ...(warning ? [warning] : [])];
      const whose = Object.keys(first.get(mark) ?? {}).length > 1 ? `${page}: ` : '';
      return {
        line: statement?.endLine ?? test.line,
        code,
        summary: whose + summary,
        warnings,
        rank: score - 15 * warnings.length + (echoesIssue(assertion, authored.task.issue.markdown) ? 12 : 0),
      };
    })
    .sort((a, b) => b.rank - a.rank)
    .map(({ rank: _rank, ...offer }) => offer);
  return { offers, notes };
}

/** The edits that accept some offers. The text must be the one that they were made for. */
export function editsFor(file: TestFile, offers: Suggestion[]): TextEdit[] {
  const source = parseTests(file.text, file.path);
  const places = offers.map(({ line }) => {
    const test = placeAt(source, line)?.test;
    return test && { test, after: test.statements.findLast(({ endLine }) => endLine <= line) };
  });
  const written = new Set<string>();
  const edits = offers.flatMap(({ code, line }, index) => {
    const lines = code.filter((text) => !written.has(line + text) && written.add(line + text));
    return places[index] ? [insertionAt(source, places[index], lines)] : [];
  });
  // Each test needs its own fixtures, and the file needs an import only once.
  const names = places.flatMap((place, index) => (place ? missingNames(source, place, offers[index]?.code ?? []) : []));
  return [...new Map(names.map((edit) => [`${edit.start} ${edit.text}`, edit])).values(), ...edits];
}

function placesIn(source: TestSource, { file, line }: SuggestRequest): Place[] {
  const named = line === undefined ? undefined : placeAt(source, line)?.test;
  const places = (named ? [named] : source.tests).flatMap((test) => {
    const textOf = ({ start, end }: { start: number; end: number }): string => source.text.slice(start, end);
    const acts = (text: string): boolean =>
      (source.language === 'python' ? text.includes('(') : /\bawait\b/.test(text)) &&
      !/\.(close|stop|once|on)\(|^return\b/.test(text);
    const steps = test.statements.filter((statement) => !statement.isAssertion && acts(textOf(statement)));
    return steps.slice(-MOST_STEPS).map((after) => ({ test, after }));
  });
  if (places.length === 0) throw badInput('no-steps', `${file.path} has no test with steps. Record some first.`);
  return places;
}

function worthTrying(found: Tried[]): Tried[] {
  const best = [...new Map(found.toReversed().map((each) => [each.code.join(), each])).values()].sort(
    (a, b) => b.score - a.score || b.mark - a.mark,
  );
  const marks = [...new Set(best.map(({ mark }) => mark))].slice(0, MOST_STEPS_TRIED);
  return best.filter(({ mark }) => marks.includes(mark)).slice(0, MOST_TRIED);
}

function textsOf({ aria, title, url }: PageFacts): string[] {
  return [
    title,
    url,
    ...descendants(pageTree(aria)).flatMap(({ name, text, states }) => [
      name,
      text,
      typeof states.url === 'string' ? states.url : '',
    ]),
  ];
}

/** What the test types and clicks on. Its titles and assertions may hold the solution's words. */
function stepsOf({ tests, text }: TestSource): string[] {
  return tests
    .flatMap(({ statements }) => statements.filter(({ isAssertion }) => !isAssertion))
    .map(({ start, end }) => text.slice(start, end));
}

async function runToMarks(
  context: TaskContext,
  authored: AuthoredTask,
  file: TestFile,
  delivery: Submission,
  studio: Studio,
  atMark: (mark: number, studio: Studio) => Promise<unknown>,
): Promise<Grading> {
  const faults: unknown[] = [];
  studio.on('mark', ({ mark }) => {
    void atMark(mark, studio)
      .catch((error: unknown) => faults.push(error))
      .then(() => studio.call('resume'))
      .catch(() => {});
  });
  const grading = await rehearse({ ...context, progress: undefined }, authored, {
    delivery,
    files: [file],
    equip: (grader) => studio.equip(grader),
    adjust: (spec) => ({ ...spec, limits: { ...spec.limits, testSeconds: NO_HURRY.testSeconds } }),
  });
  if (faults.length > 0) throw faults[0];
  return grading;
}
