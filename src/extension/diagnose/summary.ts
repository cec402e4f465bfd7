import { answersOf, describeAnswer } from '../../diagnose/answers.ts';
import { Diagnoser } from '../../diagnose/diagnose.ts';
import { standingAnswer } from '../../model/finding.ts';
import type { ReplayFinding } from '../../model/replay.ts';
import type { Journal } from '../../store/journal.ts';
import type { Services } from '../services/services.ts';

export async function diagnoserOf(services: Services): Promise<Diagnoser> {
  return new Diagnoser(await services.store(), (header) => services.tasks.loadFor(header));
}

/** What stands at the top of a replay: the findings, then the answers to the user's questions. */
export async function summaryOf(services: Services, journal: Journal): Promise<ReplayFinding[]> {
  const findings = await (await diagnoserOf(services)).findings(journal.summary, journal);
  return [
    ...findings.map(({ code, step, message }) => ({ code, step: step ?? undefined, message })),
    ...answersOf(journal).map((answer) => {
      const { by, steps } = standingAnswer(answer);
      return { code: by, step: steps[0], message: `${answer.question} ${describeAnswer(answer)}` };
    }),
  ];
}
