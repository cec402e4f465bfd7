import { basename, dirname, join } from 'node:path';
import { hashOf } from '../../host/hash.ts';
import { readTextFile } from '../../host/text-file.ts';
import type { Grading, Verdict } from '../../model/grading.ts';
import { at, fields, isFields, list, parseJson, type Fields } from '../../model/loose-json.ts';
import type { ReadContext, TrajectoryFormat } from '../trajectories/trajectory-format.ts';
import { EXIT_CODE_MARKER, judgeLog, spoiledBy, statusesIn } from './judge.ts';
import type { LogOrigin, LogParser } from './parsers/lines.ts';
import { pytest, pytestVerbose } from './parsers/python.ts';
import { namesFailuresOnly, parserOfRepository, PARSERS } from './parsers/registry.ts';
import { repositoryOfId } from './row.ts';

const OUTPUT = 'test_output.txt';
const HARNESS_LOG = 'run_instance.log';

/** One instance's folder in `logs/run_evaluation/<run>/<model>/`. */
export const harnessLogsFormat: TrajectoryFormat = {
  name: 'swe-bench-logs',

  recognises: ({ entries = [] }) =>
    entries.includes(OUTPUT) || (entries.includes(HARNESS_LOG) && entries.includes('patch.diff')),

  async *read({ path, entries = [] }, context) {
    const textOf = async (name: string): Promise<string | undefined> =>
      entries.includes(name) ? readTextFile(join(path, name)) : undefined;
    const [output, reportText, patch, harnessLog] = await Promise.all(
      [OUTPUT, 'report.json', 'patch.diff', HARNESS_LOG].map(textOf),
    );
    const { id, report } = reportOf(reportText, path, context);
    const log = output ?? harnessLog ?? '';
    const grading = { ...gradingOf(id, log, report), log };
    const reported: Verdict | undefined = report && (report.resolved === true ? 'pass' : 'fail');
    const official = grading.official?.verdict ?? grading.verdict;
    if (reported && reported !== official) {
      grading.official = reported === grading.verdict ? undefined : { verdict: reported, rule: 'report.json says so.' };
      grading.warnings = [
        ...(grading.warnings ?? []),
        `report.json says ${reported}, and ${OUTPUT} does not bear that out.`,
      ];
    }
    const inRun = basename(dirname(dirname(dirname(path)))) === 'run_evaluation';
    const model = inRun ? basename(dirname(path)).replaceAll('__', '/') : undefined;
    const facts = {
      taskId: id,
      attempter: { type: 'agent', model },
      recorded: { verdict: reported ?? grading.verdict, grading, patch },
    } as const;
    yield { key: hashOf([id, log, patch]), steps: [], facts: () => facts };
  },
};

/** SWE-bench puts the report under the instance's id, and SWE-smith does not. */
function reportOf(text: string | undefined, folder: string, context: ReadContext): { id: string; report?: Fields } {
  const document = fields(parseJson(text ?? ''));
  if ('resolved' in document) return { id: basename(folder), report: document };
  const [id = basename(folder), report] =
    Object.entries(document).find(([, value]) => 'resolved' in fields(value)) ?? [];
  if (isFields(report)) return { id, report };
  if (text !== undefined)
    context.problem(join(folder, 'report.json'), 'It is not a report of SWE-bench, and was left out.');
  return { id };
}

function gradingOf(id: string, log: string, report: Fields | undefined): Grading {
  const named = (group: string): string[] =>
    ['success', 'failure'].flatMap((outcome) => list(at(report, 'tests_status', group, outcome)).map(String));
  const [failToPass, passToPass] = [named('FAIL_TO_PASS'), named('PASS_TO_PASS')];
  const origin: LogOrigin = {
    id,
    rules: log.includes(EXIT_CODE_MARKER) || (report && 'infra_failure' in report) ? 5 : 4,
  };
  const { parser, version } = bestReading(log, origin, [...failToPass, ...passToPass]);
  if (report?.tests_status) {
    return judgeLog(log, {
      ...origin,
      version,
      parser,
      failToPass,
      passToPass,
      failuresOnly: namesFailuresOnly(parser),
    });
  }
  const tests = [...statusesIn(log, parser, origin)].map(([name, status]) => ({ name, status }));
  const reason = 'No report.json says which of these tests count. Grade the patch against its task.';
  return { ...(spoiledBy(log) ?? { verdict: 'error', reason }), tests };
}

/** A log folder names neither its parser nor its version. Where the id does not settle it, take what finds most tests. */
function bestReading(log: string, origin: LogOrigin, names: string[]): { parser: LogParser; version?: string } {
  const known = parserOfRepository(repositoryOfId(origin.id));
  const versions = /lighthouse|alibaba-fusion/i.test(origin.id) ? [undefined, '1.27', '9.5'] : [undefined];
  const parsers = known ? [known] : names.length > 0 ? [...new Set(PARSERS.values())] : [pytest, pytestVerbose];
  const readings = parsers.flatMap((parser) => versions.map((version) => ({ parser, version })));
  let best = { found: -1, parser: known ?? pytest, version: versions[0] };
  for (const reading of readings.length > 1 ? readings : []) {
    const statuses = statusesIn(log, reading.parser, { ...origin, version: reading.version });
    const found = names.length > 0 ? names.filter((name) => statuses.has(name)).length : statuses.size;
    if (found > best.found) best = { found, ...reading };
    if (found > 0 && found === names.length) break;
  }
  return best;
}
