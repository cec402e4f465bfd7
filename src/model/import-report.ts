import type { AttemptSummary } from './attempt.ts';
import type { Problem } from './errors.ts';
import { plural } from './wording.ts';

/** `updated`: the file has grown, or has gained a verdict, since it was imported. */
export type ImportStatus = 'added' | 'updated' | 'unchanged';

export interface ImportResult {
  attempts: { summary: AttemptSummary; format: string; status: ImportStatus }[];
  problems: Problem[];
}

export function describeImport({ attempts, problems }: ImportResult): string {
  const count = (wanted: ImportStatus): number => attempts.filter(({ status }) => status === wanted).length;
  const unlinked = attempts.filter(({ summary }) => !summary.header.task).length;
  const sentences = [
    (count('added') > 0 || attempts.length === 0) && `Imported ${plural(count('added'), 'attempt')}.`,
    count('updated') > 0 && `Updated ${plural(count('updated'), 'attempt')}.`,
    count('unchanged') > 0 && `${plural(count('unchanged'), 'attempt')} had been imported already.`,
    unlinked > 0 && `${unlinked} ${unlinked === 1 ? 'is' : 'are'} linked to no task.`,
    problems.length > 0 && `Found ${plural(problems.length, 'problem')}.`,
  ];
  return sentences.filter(Boolean).join(' ');
}
