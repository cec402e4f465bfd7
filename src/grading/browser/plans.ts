// A web app's plans: its grading, its user tool, and the app alone.
import type { Duplex } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { SLOWDOWN } from '../../../runtime/grader/messages.ts';
import type { TaskContext } from '../../environment/environment.ts';
import { appScheme } from '../../host/app-scheme.ts';
import { cutMiddle } from '../../model/wording.ts';
import { within } from '../deadline.ts';
import type { Execution } from '../execute.ts';
import type { ActionListener, AppAddress, Judgement, Plan, Stop, UserToolResult } from '../plan.ts';
import type { Submission } from '../submission.ts';
import { withWarnings } from '../verdict.ts';
import { appEnding, appLog, launchApp, noAnswer, notStarted } from './app.ts';
import { judge } from './judge.ts';
import { appContainer } from './kept-build.ts';
import { testPlan, type TestOptions, type TestRun } from './test-plan.ts';
import { limitsOf, type WebAppSpec } from './web-app-spec.ts';

const OBSTACLE_CHARACTERS = 8000;
/** Stands for a test's time where the task sets none. */
const SLOWED_TEST_SECONDS = 30;

/** By default the task's own grader runs, and nothing watches it. */
export function gradingPlan(
  context: TaskContext,
  spec: WebAppSpec,
  submission: Submission,
  options: Partial<TestOptions> = {},
): Promise<Plan<Judgement>> {
  return testPlan(context, spec, submission, { tests: spec.grader, purpose: 'verdict', ...options }, (run) => {
    const { report, runs = [] } = run;
    if (spec.groups) report.group(spec.groups);
    const judged = judge(report);
    const ending = judged.verdict === 'fail' && appEnding(run);
    const reason = ending ? `${judged.reason} The app ${ending} meanwhile.` : judged.reason;
    return {
      grading: withWarnings({ ...judged, reason, tests: report.tests }, ...report.warnings),
      log: [appLog(spec, run), report.noBrowser, ...report.errors, report.output].filter(Boolean).join('\n\n'),
      runs: [...runs].map(([id, each]) => ({ name: report.nameOf(id), ...each })),
    };
  });
}

/** The grader on slowed pages. Its limits grow too, so that only a test that does not wait can fail by it. */
export function slowedPlan(context: TaskContext, spec: WebAppSpec, submission: Submission): Promise<Plan<Judgement>> {
  const { testSeconds = SLOWED_TEST_SECONDS, graderSeconds } = limitsOf(spec);
  const limits = { ...spec.limits, testSeconds: SLOWDOWN * testSeconds, graderSeconds: SLOWDOWN * graderSeconds };
  return gradingPlan(context, { ...spec, limits }, submission, { slowed: true });
}

export function userToolPlan(
  context: TaskContext,
  spec: WebAppSpec,
  submission: Submission,
  onAction?: ActionListener,
): Promise<Plan<UserToolResult>> {
  const options = { tests: spec.userTool ?? spec.grader, purpose: 'user-tool', practise: true, onAction } as const;
  return testPlan(context, spec, submission, options, (run) => {
    const obstacle = obstacleOf(spec, run);
    return { runs: [...(run.runs?.values() ?? [])], ...(obstacle && { obstacle }) };
  });
}

/** The app's output is shown only if the tests never began: after that it could repeat what they sent. */
function obstacleOf(spec: WebAppSpec, run: TestRun): string | undefined {
  const { stop, outOfMemory, warnings, report, runs } = run;
  if (!runs) return [stop?.reason, ...warnings, cutMiddle(appLog(spec, run), OBSTACLE_CHARACTERS)].join('\n\n');
  if (report.noBrowser !== undefined) return 'The browser did not start. The machine is at fault, not your change.';
  if (outOfMemory ?? stop) return outOfMemory?.reason ?? 'The user ran out of time.';
  if (runs.size > 0) return undefined;
  const broken = report.errors.length > 0 || report.tests.length === 0;
  return broken
    ? "The user's script does not run. The task is at fault, not your change."
    : 'The user did nothing in a browser.';
}

/** Runs the submission in a container of its own, which holds no grader. */
export async function appPlan(given: TaskContext, spec: WebAppSpec, submission: Submission): Promise<Plan<AppAddress>> {
  const home = await appContainer(given, spec, submission);
  const address: AppAddress = { in: 'app', port: 0, path: spec.app.readyPath ?? '/' };
  async function start(execution: Execution, context: TaskContext): Promise<void> {
    const { port, built, failed } = await launchApp(execution, context, spec, submission, home);
    const polling = new AbortController();
    const poll = async (): Promise<undefined> => {
      const { signal } = polling;
      const connect = (): Promise<Duplex> => execution.container('app').connect(port.port);
      while (!(address.scheme = await appScheme(connect, port.port, address.path)))
        await sleep(100, undefined, { signal });
    };
    address.port = port.port;
    try {
      execution.results.stop =
        (await built) ??
        (await within<Stop | undefined>(limitsOf(spec).startSeconds, context.signal, [failed, poll()], () =>
          noAnswer(spec),
        ));
    } finally {
      polling.abort();
      // A person may keep the app open for hours. A grading that needs its port should say so, not wait.
      port.release();
    }
  }
  return {
    submission,
    containers: { app: home.spec },
    phases: [{ do: 'call', call: start }],
    judge(results) {
      if (!results.stop) return address;
      throw notStarted(spec, results, results.stop);
    },
  };
}
