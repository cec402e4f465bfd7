// From a format's judgement to a grading, by the rules that hold in every format.
import type { Grading } from '../model/grading.ts';
import type { Blobs } from '../store/blobs.ts';
import type { Judgement, Plan, Results } from './plan.ts';
import { lostWork } from './saved-container.ts';

export function withWarnings(grading: Grading, ...more: (string | false | undefined)[]): Grading {
  const warnings = [...new Set([...(grading.warnings ?? []), ...more])].filter((warning) => !!warning) as string[];
  return { ...grading, warnings: warnings.length > 0 ? warnings : undefined };
}

export function patchDoesNotApply(refusal: string): Grading {
  return { verdict: 'fail', cause: 'patch', reason: `The patch does not apply: ${refusal}`, tests: [] };
}

/** The same plan, with a whole grading for its outcome. Its log and its browser runs go into the store. */
export function graded(blobs: Blobs, plan: Plan<Judgement>): Plan<Grading> {
  const { live, saved } = plan.submission;
  const lost = saved && lostWork(saved.state, { restored: !live || !plan.target });
  return {
    ...plan,
    async judge(results) {
      const { grading, log, runs = [] } = await plan.judge(results);
      const [stored, browser] = await Promise.all([
        blobs.putText(
          [log, ...[...results.serviceLogs].flatMap(([name, text]) => (text ? `--- ${name} ---\n${text}` : []))].join(
            '\n\n',
          ),
        ),
        runs.length > 0 ? blobs.putJson(runs) : undefined,
      ]);
      return { ...verdictOf(grading, results, lost), log: stored, ...(browser && { browser }) };
    },
  };
}

/** A limit overrules the format, and lost work overrules a failure. A fault of the machine comes before both. */
export function verdictOf(judged: Grading, results: Results, lost?: string): Grading {
  const stop =
    (judged.verdict === 'pass' || results.stop?.cause === 'memory' ? undefined : results.outOfMemory) ?? results.stop;
  const limited: Grading =
    stop && !judged.fault ? { ...judged, verdict: 'fail', official: undefined, ...stop } : judged;
  const grading = withWarnings(limited, ...results.warnings);
  if (!lost || grading.verdict === 'pass' || grading.cause === 'patch') return grading;
  const reason = `Not all of the attempt's work was there to be graded: ${lost}.`;
  return { ...grading, verdict: 'error', fault: 'work-lost', reason };
}

/** Repeats that disagree are `flaky`. One that gave no result is only named. */
export function combine(gradings: Grading[]): Grading {
  // A spec's own retries can make one grading flaky.
  const flaky = gradings.find(({ verdict }) => verdict === 'flaky');
  if (flaky) return flaky;
  const [passes, failures, errors] = (['pass', 'fail', 'error'] as const).map((verdict) =>
    gradings.filter((grading) => grading.verdict === verdict),
  );
  if (passes?.length && failures?.[0]) {
    const reason = `Repeats disagree: ${passes.length} of ${gradings.length} passed. A failure: ${failures[0].reason}`;
    return { ...failures[0], verdict: 'flaky', reason };
  }
  const grading = passes?.[0] ??
    failures?.[0] ??
    gradings[0] ?? { verdict: 'error', reason: 'Nothing ran.', tests: [] };
  if (!errors?.[0] || grading.verdict === 'error') return grading;
  return withWarnings(grading, `${errors.length} of ${gradings.length} repeats gave no result: ${errors[0].reason}`);
}

/** A graded run, with the states and pictures of the run that was watched afterwards. */
export function withEvidence(grading: Grading, watched: Grading): Grading {
  const statuses = ({ tests }: Grading): string => JSON.stringify(tests.map(({ status }) => status === 'passed'));
  if (!watched.browser) {
    const broke = watched.verdict === 'error' || watched.tests.length === 0;
    return withWarnings(
      grading,
      broke && `There are no browser states, since the run that takes them failed: ${watched.reason}`,
    );
  }
  const differs = `The browser states are from a second, watched run, which ended differently: ${watched.verdict}. The verdict is the unwatched run's.`;
  return withWarnings({ ...grading, browser: watched.browser }, statuses(watched) !== statuses(grading) && differs);
}

export function reachedTests(grading: Grading | undefined): boolean {
  return (
    grading !== undefined && grading.verdict !== 'error' && !['patch', 'build', 'start'].includes(grading.cause ?? '')
  );
}

/** The same for two runs that ran out of time at the same places. */
export function limitsMetBy({ timedOut, cause, tests }: Grading): string {
  return JSON.stringify([
    timedOut,
    cause,
    tests.filter(({ status }) => status === 'timed-out').map(({ name }) => name),
  ]);
}
