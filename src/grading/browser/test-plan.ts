// The plan that every run of browser tests shares: a grading, the user tool, and an author's runs.
import type { Job } from '../../../runtime/grader/messages.ts';
import { unusualAmong } from '../../environment/capabilities.ts';
import type { TaskContext } from '../../environment/environment.ts';
import { hashOf } from '../../host/hash.ts';
import type { BrowserRun } from '../../model/browser.ts';
import type { ContainerSpec } from '../../sandbox/sandbox.ts';
import { firstOf, within } from '../deadline.ts';
import type { Execution } from '../execute.ts';
import type { ActionListener, Ahead, Plan, Results, Stop } from '../plan.ts';
import { Pool } from '../pool.ts';
import { hashOfChanges, UNTOUCHED, type Submission } from '../submission.ts';
import { launchApp, noAnswer, type LaunchedApp } from './app.ts';
import { buildAhead } from './build.ts';
import { Evidence } from './evidence.ts';
import { jobFor } from './job.ts';
import { appContainer } from './kept-build.ts';
import { lastPair, rememberPair, type Pair } from './last-pair.ts';
import { withRunner } from './runner-image.ts';
import { RunnerReport } from './runner-report.ts';
import { clearForNextJob, namesRunFolder, TestRunner, type RunnerOptions } from './runner.ts';
import { graderContainer, hiddenFilesOf } from './trusted-copy.ts';
import { limitsOf, type TestFolder, type WebAppSpec } from './web-app-spec.ts';

export interface TestOptions extends Pick<RunnerOptions, 'equip' | 'practise'> {
  tests: TestFolder;
  purpose: Job['purpose'];
  coverage?: Job['coverage'];
  slowed?: Job['slowed'];
  onAction?: ActionListener;
  /** Has the app built and started ahead too, for a submission that is known before its tests are. */
  appAhead?: boolean;
}

export interface TestRun extends Results {
  report: RunnerReport;
  /** By the runner's id of each test. Undefined if the app never answered, so that no test began. */
  runs?: Map<string, BrowserRun>;
}

/** What was started ahead, maybe by another plan. */
const started = new WeakMap<Execution, { runner: TestRunner; app?: LaunchedApp }>();

export async function testPlan<Outcome>(
  context: TaskContext,
  spec: WebAppSpec,
  submission: Submission,
  options: TestOptions,
  judge: (run: TestRun) => Outcome,
): Promise<Plan<Outcome>> {
  const { tests, purpose, practise, equip, appAhead } = options;
  const { writes, runner, codebase } = await hiddenFilesOf(spec, tests);
  const [home, { spec: grader, hasRunner }] = await Promise.all([
    appContainer(context, spec, submission),
    graderContainer(context, spec, tests, runner).then((plain) =>
      runner === 'playwright' ? withRunner(context, plain) : { spec: plain, hasRunner: false },
    ),
  ]);
  const containers = { app: home.spec, grader };
  const pair = { containers, options: { runner, fixedPort: spec.app.port, codebase, hasRunner } };
  if (purpose === 'verdict' && !equip) await rememberPair(context, tests.folder, pair);
  const report = new RunnerReport();
  let runs: TestRun['runs'];

  async function launchAhead(execution: Execution, given: TaskContext): Promise<void> {
    const app = await launchApp(execution, given, spec, submission, home);
    execution.settled = Promise.allSettled([execution.settled, app.built]);
    Object.assign(started.get(execution) ?? {}, { app });
  }

  async function runTests(execution: Execution, given: TaskContext): Promise<Stop | undefined> {
    const { signal, progress } = given;
    const { startSeconds, graderSeconds } = limitsOf(spec);
    const { runner: waiting, app: launched } = started.get(execution) as { runner: TestRunner; app?: LaunchedApp };
    await firstOf(signal, [waiting.mayLaunch, waiting.lost]);
    const app = launched ?? (await launchApp(execution, given, spec, submission, home));
    const evidence = new Evidence(given.store.blobs, execution.container('grader'), options.onAction);
    const [ready, ended] = [signalled(), signalled()];
    const job = { ...jobFor(spec, tests, purpose, app.port), coverage: options.coverage, slowed: options.slowed };
    const assigned = waiting.assign(job, writes, (event) => {
      report.add(event);
      evidence.add(event);
      if (event.type === 'app-ready') ready.raise();
      if (event.type === 'app-ready' && purpose === 'user-tool') progress?.('The user is trying the app');
      // The user tool gives no verdict, so it need not wait to see the runner end well.
      const allTold = purpose === 'user-tool' && event.type === 'browsers-closed';
      if (allTold || event.type === 'finished') execution.endedWell = report.allPassed;
      if ((allTold && execution.endedWell) || event.type === 'closed') ended.raise();
      if ((event.type === 'tests' || event.type === 'result') && purpose !== 'user-tool') progress?.(report.progress);
    });
    try {
      const [unbuilt] = await Promise.all([firstOf(signal, [app.built]), assigned]);
      if (unbuilt) return unbuilt;
      await waiting.awaitApp();
      const unstarted = await within<Stop | undefined>(
        startSeconds,
        signal,
        [ready.raised, app.failed, waiting.lost],
        () => noAnswer(spec),
      );
      if (unstarted) return unstarted;
      // The app may end as it likes once the tests have begun, but the loss of its container is no fault of the patch.
      const appLost = app.failed.then(() => new Promise<never>(() => {}));
      const late = (): Stop => ({
        cause: 'time',
        reason: `The tests did not end within ${graderSeconds} s.`,
        timedOut: true,
      });
      const overdue = await within(graderSeconds, signal, [ended.raised, waiting.lost, appLost], late);
      waiting.stopListening();
      runs = await evidence.runs();
      return overdue;
    } finally {
      waiting.stopListening();
    }
  }

  const suitsKeptRunner = mayKeepRunner(pair) && !(practise || equip || appAhead);
  const namesFolder = suitsKeptRunner && namesRunFolder(writes);
  const served = appAhead && [spec.app, spec.limits, hashOfChanges(submission.changes)];
  // Equipment belongs to one run, so no other may take its containers.
  const key = keyOf(pair, served, namesFolder, equip && Math.random());
  return {
    submission,
    containers,
    hasBrowser: true,
    ahead: {
      key,
      build: purpose === 'user-tool' ? buildAhead(context, key, spec, submission, home) : undefined,
      first: runnerStart({ ...pair.options, practise, equip }),
      phases: appAhead ? [{ do: 'call', call: launchAhead }] : [],
      host: suitsKeptRunner && !namesFolder ? { name: 'grader', clear: clearForNextJob } : undefined,
    },
    phases: [
      {
        do: 'call',
        call: async (execution, given) => void (execution.results.stop = await runTests(execution, given)),
      },
    ],
    judge: (results) => judge({ ...results, report, runs }),
  };
}

/** A trusted copy is too large to search for what a job left, and an app with a network or more rights could leave more. */
function mayKeepRunner({ containers: { app, grader }, options }: Pair): boolean {
  const isConfined = ({ network, capabilities }: ContainerSpec): boolean =>
    !network && unusualAmong(capabilities).length === 0;
  const all = [app, grader, ...Object.values(app.services ?? {})];
  return options.runner === 'playwright' && !options.codebase && all.every(isConfined);
}

function runnerStart(options: RunnerOptions): Ahead['first'] {
  return (execution) => void started.set(execution, { runner: new TestRunner(execution, options) });
}

function keyOf(pair: Pair, ...particulars: unknown[]): string {
  return hashOf([pair, particulars.filter(Boolean)]);
}

/** Starts the pair that these tests last had, if there is one, for the next plan to take. */
export async function startLastPair(context: TaskContext, graderFolder: string): Promise<void> {
  const pair = await lastPair(context, graderFolder);
  if (!pair) return;
  const ahead = { key: keyOf(pair), first: runnerStart(pair.options) };
  const plan = { submission: UNTOUCHED, containers: pair.containers, ahead, phases: [], judge: (): void => {} };
  void Pool.of(context.sandbox).prepare(context, plan);
}

function signalled(): { raised: Promise<undefined>; raise(): void } {
  let raise = (): void => {};
  return { raised: new Promise((resolve) => (raise = () => resolve(undefined))), raise: () => raise() };
}
