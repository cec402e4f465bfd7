import * as z from 'zod';
import { plural } from './wording.ts';

export const VALIDATION_VERSION = 1;

export const Level = z.enum(['read', 'quick', 'full']);
export type Level = z.infer<typeof Level>;

export const FindingCode = z.enum([
  'grader-error',
  'passes-unfixed',
  'solution-fails',
  'flaky',
  'weak-grader',
  'narrow-grader',
  'leak',
  'secret',
  'fixed-sleep',
  'needs-network',
]);

export const Dismissal = z.object({ reason: z.string(), by: z.string(), time: z.string() });
export type Dismissal = z.infer<typeof Dismissal>;

export const Finding = z.object({
  code: FindingCode,
  message: z.string(),
  /** Names it for a dismissal. It stays the same from one validation to the next. */
  key: z.string(),
  /** A warning does not make a task unsound. */
  warning: z.boolean().optional(),
  /** The attempt whose replay shows it. */
  attempt: z.string().optional(),
  /** For `flaky`: a repeat that went the other way. */
  otherAttempt: z.string().optional(),
  /** For `flaky`: the share of repeats that passed. */
  rate: z.number().optional(),
  /** For `flaky`: the first browser state that differs, as `+` and `-` lines. */
  difference: z.string().optional(),
  /** The wrong fix that passed, or the right one that failed. */
  patch: z.string().optional(),
  /** For a wrong fix made from the solution: the patch from the solution to it. */
  change: z.string().optional(),
  /** In the grader. `path` is set where that is a file on the host. Lines count from 1. */
  location: z.object({ name: z.string(), path: z.string().optional(), line: z.number() }).optional(),
  dismissed: Dismissal.optional(),
});
export type Finding = z.infer<typeof Finding>;

export const Validation = z.object({
  formatVersion: z.number(),
  id: z.string(),
  path: z.string(),
  /** The result is stale once the task's hash is another. */
  taskHash: z.string(),
  /** And once the patches that are kept beside it are others. */
  keptHash: z.string().optional(),
  time: z.string(),
  level: Level,
  repeats: z.number(),
  findings: z.array(Finding),
  /** `byLevel` marks a check that the chosen level leaves out. */
  unchecked: z.array(z.object({ check: z.string(), reason: z.string(), byLevel: z.boolean().optional() })),
  tests: z.array(
    z.object({ name: z.string(), group: z.enum(['fail-to-pass', 'pass-to-pass', 'fail-to-fail', 'pass-to-fail']) }),
  ),
  /** Attempts, with their browser runs. */
  unfixed: z.string().optional(),
  fixed: z.string().optional(),
  /** Dismissals that cannot be read. */
  problems: z.array(z.object({ path: z.string(), message: z.string() })).optional(),
});
export type Validation = z.infer<typeof Validation>;

export type Soundness = 'sound' | 'unsound' | 'unchecked';

export function counts({ warning, dismissed }: Finding): boolean {
  return !warning && !dismissed;
}

export function soundnessOf({ findings, unchecked }: Pick<Validation, 'findings' | 'unchecked'>): Soundness {
  if (findings.some(counts)) return 'unsound';
  return unchecked.length > 0 ? 'unchecked' : 'sound';
}

export function ranNothing({ unchecked }: Validation): boolean {
  return unchecked.some(({ check }) => check === 'grader-error');
}

/** Nothing was found, and all that the level includes could run. */
export function passesLevel({ findings, unchecked, problems }: Validation): boolean {
  return !findings.some(counts) && unchecked.every(({ byLevel }) => byLevel) && !problems;
}

/** Each reason why checks did not run, once. Those that the level leaves out come last. */
export function uncheckedLines({ unchecked, level }: Validation): string[] {
  const why = ({ reason, byLevel }: (typeof unchecked)[number]): string =>
    byLevel ? `Level ${level} leaves them out.` : reason;
  const sorted = unchecked.toSorted((a, b) => Number(a.byLevel ?? 0) - Number(b.byLevel ?? 0));
  return [...new Set(sorted.map(why))].map((reason) => {
    const checks = sorted.flatMap((each) => (why(each) === reason ? each.check : []));
    return `Not checked: ${checks.join(', ')}. ${reason}`;
  });
}

export function validationsText(results: Validation[]): string {
  const totals = (['sound', 'unsound', 'unchecked'] as const).map(
    (state) => `${results.filter((each) => soundnessOf(each) === state).length} ${state}`,
  );
  const findings = results.flatMap((each) => each.findings);
  const codes = FindingCode.options.filter((code) => findings.some((each) => each.code === code && counts(each)));
  const warnings = findings.filter(({ warning, dismissed }) => warning && !dismissed).length;
  const blocked = results.filter((each) => each.level !== 'read' && ranNothing(each));
  return [
    `${plural(results.length, 'task')}: ${totals.join(', ')}.`,
    ...(codes.length > 0 ? [`Found: ${codes.join(', ')}.`] : []),
    ...(warnings > 0 ? [`${plural(warnings, 'warning')}.`] : []),
    ...(blocked.length > 0 ? [`${blocked.length} could not run here.`] : []),
  ].join(' ');
}
