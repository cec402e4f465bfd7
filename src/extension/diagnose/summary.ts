import { Diagnoser } from '../../diagnose/diagnose.ts';
import { shownAnswers, shownFinding } from '../../diagnose/summary.ts';
import type { ReplayFinding } from '../../model/replay.ts';
import type { Journal } from '../../store/journal.ts';
import { foreground } from '../replay/registry.ts';
import type { Services } from '../services/services.ts';

export async function diagnoserOf(services: Services): Promise<Diagnoser> {
  return new Diagnoser(await services.store(), (header) => services.tasks.loadFor(header));
}

/** What stands at the top of a replay: the findings, then the answers to the user's questions. */
export async function summaryOf(services: Services, journal: Journal): Promise<ReplayFinding[]> {
  const findings = await (await diagnoserOf(services)).findings(journal.summary, journal, () => foreground.quiet());
  return [...findings.map(shownFinding), ...shownAnswers(journal)];
}
