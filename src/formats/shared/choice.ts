import type { Grading } from '../../model/grading.ts';

export function gradeChoice(chosen: string | undefined, answer: string | undefined): Grading {
  if (chosen === undefined) return { verdict: 'fail', reason: 'No proposal was chosen.', tests: [] };
  const right = chosen === answer;
  const reason = `Proposal ${chosen} is ${right ? '' : 'not '}the one that the manager chose.`;
  return { verdict: right ? 'pass' : 'fail', reason, tests: [] };
}
