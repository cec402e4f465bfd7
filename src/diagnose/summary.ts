import { standingAnswer, type Finding } from '../model/finding.ts';
import type { ReplayFinding } from '../model/replay.ts';
import type { Journal } from '../store/journal.ts';
import { answersOf, describeAnswer } from './answers.ts';

export function shownFinding({ code, step, message }: Finding): ReplayFinding {
  return { code, step: step ?? undefined, message };
}

/** The answers to the user's questions, as they stand below the findings. */
export function shownAnswers(journal: Journal): ReplayFinding[] {
  return answersOf(journal).map((answer) => {
    const { by, steps } = standingAnswer(answer);
    return { code: by, step: steps[0], message: `${answer.question} ${describeAnswer(answer)}` };
  });
}
