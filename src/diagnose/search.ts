import { setImmediate } from 'node:timers/promises';
import { filterRows, type AttemptQuery, type Term } from '../model/attempt-query.ts';
import type { AttemptSummary } from '../model/attempt.ts';
import { standingAnswer } from '../model/finding.ts';
import { isBlind, isGraderHidden, pointsToAnswer, withoutGrader } from '../model/hidden.ts';
import { patchedFiles } from '../model/patch-changes.ts';
import { excerptOf, patternOf, searchSlice, type SearchReader } from '../model/step-search.ts';
import { headOf } from '../model/text.ts';
import { plural } from '../model/wording.ts';
import { pacer, type Work } from '../model/work.ts';
import { holdsAnswer, rememberLook } from '../replay/looks.ts';
import { notesOf } from '../replay/notes.ts';
import { piecesOf } from '../replay/text-pages.ts';
import type { Journal } from '../store/journal.ts';
import type { Store } from '../store/store.ts';
import { browserRunsOf, patchOf } from '../store/whole-step.ts';
import { answersOf, describeAnswer } from './answers.ts';
import type { Diagnoser } from './diagnose.ts';

interface Match {
  step: number | null;
  excerpt: string;
  /** The excerpt is the grader's. */
  isLook?: boolean;
}

export type AttemptHit = Omit<Match, 'isLook'> & { summary: AttemptSummary };

/** What a search may read of an attempt. Less than `all` is for one that is open, or beside a person's blind attempt. */
type Sight = 'all' | 'no-grader' | 'names';

const isText = ({ field }: Term): boolean => field === undefined || field === 'text';

const toGo = (attempts: number): string => `Searching: ${plural(attempts, 'attempt')} to go`;

function labelIn(journal: Journal, label: string): Match {
  const isWanted = (one: string): boolean => one.toLowerCase() === label.toLowerCase();
  const note = notesOf(journal).find(({ labels }) => labels.some(isWanted));
  if (note) return { step: note.step, excerpt: note.text || label };
  const answer = answersOf(journal).find((one) => isWanted(standingAnswer(one).label));
  return {
    step: (answer && standingAnswer(answer).steps[0]) ?? null,
    excerpt: answer ? describeAnswer(answer) : label,
  };
}

async function fileIn(store: Store, journal: Journal, part: string): Promise<Match | undefined> {
  const pattern = patternOf(part.replaceAll('\\', '/'));
  for await (const { index, files, kind, text, failed } of journal.steps()) {
    const paths = files?.map(({ path }) => path) ?? (kind === 'edit' && !failed ? headOf(text).split('\n', 1) : []);
    const excerpt = paths.find((path) => pattern.test(path.replaceAll('\\', '/')));
    if (excerpt) return { step: index, excerpt };
  }
  const file = patchedFiles(await store.blobs.getText(journal.header.recorded?.patch)).find(({ path }) =>
    pattern.test(path),
  );
  return file && { step: null, excerpt: file.path };
}

async function textIn(store: Store, journal: Journal, text: string, sight: Sight): Promise<Match | undefined> {
  const { id, taskId, task, run, attempter, recorded } = journal.header;
  const pattern = patternOf(text);
  const name = [id, taskId, run, attempter.model, task?.title].find((one) => one && pattern.test(one));
  const byName = name ? { step: null, excerpt: name } : undefined;
  if (sight === 'names') return byName;
  const notes = new Map(notesOf(journal).map((note) => [note.step, note]));
  // The final patch is searched once, below: a diff of every step would start git thousands of times.
  const reader: SearchReader = {
    text: ({ blob }) => piecesOf(store.blobs, blob, text),
    runs: (browser) => browserRunsOf(store, { browser }),
    patch: async () => '',
  };
  for await (const step of journal.steps()) {
    const searched = {
      index: step.index,
      step: sight === 'all' ? step : withoutGrader(step),
      note: notes.get(step.index),
    };
    const [hit] = (await searchSlice([searched], text, reader)).hits;
    if (hit) return { step: hit.step, excerpt: hit.excerpt, isLook: sight === 'all' && step.grading !== undefined };
  }
  if (byName) return byName;
  const excerpt = excerptOf((await patchOf(store, journal.summary)).toString(), pattern);
  if (excerpt !== undefined) return { step: null, excerpt };
  const failed = sight === 'all' ? (recorded?.grading?.tests.filter(({ status }) => status !== 'passed') ?? []) : [];
  const ofTests = excerptOf(failed.flatMap((test) => [test.name, test.failure]).join('\n'), pattern);
  return ofTests === undefined ? undefined : { step: null, excerpt: ofTests, isLook: true };
}

/** Each word may be in another step. The step given is the one that has them all in a row, if any has. */
async function wordsIn(store: Store, journal: Journal, words: string[], sight: Sight): Promise<Match | undefined> {
  let first: Match | undefined;
  for (const word of words.toSorted((a, b) => b.length - a.length)) {
    const match = await textIn(store, journal, word, sight);
    if (!match) return undefined;
    first ??= match;
  }
  return (words.length > 1 && (await textIn(store, journal, words.join(' '), sight))) || first;
}

/** The look blocks, so the editor gets a turn after each. */
function isRuledOut(store: Store, id: string, words: string[]): Promise<boolean> {
  return setImmediate(!store.searchIndex.mayHold(id, words));
}

async function anyHolds(store: Store, ids: Set<string>, words: string[], work: Work): Promise<boolean> {
  const pace = pacer(work);
  for (const [done, id] of [...ids].entries()) {
    pace(() => toGo(ids.size - done));
    if (await isRuledOut(store, id, words)) continue;
    const journal = await store.attempts.open(id).catch(() => undefined);
    if (journal && (await wordsIn(store, journal, words, 'all'))) return true;
  }
  return false;
}

/** Gives each attempt that matches as soon as it is found, newest first, with the step that shows it. */
export async function* searchAttempts(
  store: Store,
  { terms }: AttemptQuery,
  options: Work & { diagnoser?: Diagnoser } = {},
): AsyncGenerator<AttemptHit> {
  const words = terms.filter((term) => isText(term) && !term.negated).map(({ value }) => value);
  // A journal may spell a path with either slash.
  const paths = terms.filter(({ field, negated }) => field === 'file' && !negated);
  const phrases = [...words, ...paths.flatMap(({ value }) => value.split(/[\\/]/))];
  const candidates = phrases.length > 0 ? await store.searchIndex.candidates(phrases, options) : undefined;
  // Listing every attempt costs more than ruling out the few that the index lets through.
  if (candidates && words.length === terms.length && !(await anyHolds(store, candidates, words, options))) return;
  const listed = await store.attempts.list();
  const rows = await (await import('./table.ts')).attemptRows(store, listed);
  const fitting = new Set(filterRows(rows, terms).map(({ id }) => id));
  const blindTasks = new Set(listed.filter(isBlind).flatMap(({ header }) => header.taskId ?? []));
  let { diagnoser } = options;

  async function matchOf(summary: AttemptSummary): Promise<Match | undefined> {
    const isBeside = blindTasks.has(summary.header.taskId ?? '') && !isBlind(summary);
    let opened: Promise<Journal> | undefined;
    const journal = (): Promise<Journal> => (opened ??= store.attempts.open(summary.header.id));
    const sight =
      isBeside && holdsAnswer(await journal()) ? 'names' : isBeside || isGraderHidden(summary) ? 'no-grader' : 'all';
    let match: Match | undefined = { step: null, excerpt: '' };
    for (const { field, value, negated = false } of terms) {
      let found: Match | undefined;
      if (field === 'finding') {
        diagnoser ??= new (await import('./diagnose.ts')).Diagnoser(store);
        const finding = (await diagnoser.findings(summary)).find(({ code }) => code === value);
        found =
          finding && !(isBeside && pointsToAnswer(finding))
            ? { step: finding.step, excerpt: finding.message }
            : undefined;
      } else if (field === 'file') found = sight === 'names' ? undefined : await fileIn(store, await journal(), value);
      else if (field === 'label' && !negated) found = labelIn(await journal(), value);
      else if (field === 'text' && negated) found = await textIn(store, await journal(), value, sight);
      else continue;
      if (negated === (found !== undefined)) return undefined;
      match = found ?? match;
    }
    if (sight === 'names') match = { step: null, excerpt: '' };
    if (words.length > 0) match = await wordsIn(store, await journal(), words, sight);
    if (match?.isLook) await rememberLook(await journal(), 'the grader');
    return match;
  }

  const due = listed.filter(({ header: { id } }) => fitting.has(id) && candidates?.has(id) !== false);
  const pace = pacer(options);
  for (const [done, summary] of due.entries()) {
    pace(() => toGo(due.length - done));
    if (candidates && (await isRuledOut(store, summary.header.id, phrases))) continue;
    const match = await matchOf(summary);
    if (match) yield { step: match.step, excerpt: match.excerpt, summary };
  }
}
