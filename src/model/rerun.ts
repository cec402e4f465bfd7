import type { AttemptHeader, AttemptSummary } from './attempt.ts';
import { plural, someIds } from './wording.ts';

/** How a re-run went. It is kept as `rerun` in the new attempt's header. */
export interface RerunReport {
  /** The imported attempt. */
  of: string;
  /** Counts of steps. */
  same: number;
  differs: number;
  notRun: number;
  /** The final files against the recorded patch. */
  patch: 'same' | 'differs' | 'not-recorded';
  /** The files that differ. */
  files?: string[];
  /** Why the recorded patch does not apply to the snapshot. */
  refusal?: string;
}

export function canRerun({ header }: AttemptSummary): boolean {
  return header.source !== undefined && !header.snapshot;
}

/** The imported attempt that this one ran again. A fork of a re-run is not one. */
export function rerunOf({ rerun, parent }: AttemptHeader): string | undefined {
  const of = (rerun as Partial<RerunReport> | null | undefined)?.of;
  return typeof of === 'string' && !parent ? of : undefined;
}

export function describeRerun({ same, differs, notRun, patch, files = [], refusal }: RerunReport): string {
  const steps = `Re-run: ${plural(same, 'step')} as recorded, ${differs} different, ${notRun} not run.`;
  if (patch === 'same') return `${steps} The final patch matches the recorded one.`;
  if (patch === 'not-recorded') return `${steps} The record has no final patch to compare with.`;
  if (refusal) return `${steps} The recorded patch does not apply to this task (${refusal}).`;
  return `${steps} The final patch differs from the recorded one in ${someIds(files)}.`;
}
