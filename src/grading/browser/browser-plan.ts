// The plan of the `browser` tool: the app, and beside it a browser that does as it is told. No test goes into either.
import type { TaskContext } from '../../environment/environment.ts';
import type { BrowserUse } from '../../model/browser-use.ts';
import type { BrowserAction } from '../../model/browser.ts';
import { machineFault } from '../../model/errors.ts';
import { within } from '../deadline.ts';
import type { Execution } from '../execute.ts';
import type { Plan, Stop } from '../plan.ts';
import type { Submission } from '../submission.ts';
import { launchApp, noAnswer, notStarted } from './app.ts';
import { Evidence } from './evidence.ts';
import { jobFor } from './job.ts';
import { appContainer } from './kept-build.ts';
import { TestRunner } from './runner.ts';
import { graderContainer } from './trusted-copy.ts';
import { limitsOf, type WebAppSpec } from './web-app-spec.ts';

const USE_SECONDS = 180;
const NO_TESTS = { folder: '' };

export interface OpenBrowser {
  /** The page to open first. */
  path: string;
  /** Whether its app holds a port that a grading would need. */
  holdsPort: boolean;
  /** The actions that a use led to, or why it was not tried. */
  use(use: BrowserUse, signal?: AbortSignal): Promise<{ actions: BrowserAction[]; refusal?: string }>;
}

export async function browserPlan(
  context: TaskContext,
  spec: WebAppSpec,
  submission: Submission,
): Promise<Plan<OpenBrowser>> {
  const home = await appContainer(context, spec, submission);
  let browser: OpenBrowser;

  async function start(execution: Execution, given: TaskContext): Promise<Stop | undefined> {
    const runner = new TestRunner(execution, { runner: 'browse', fixedPort: spec.app.port });
    const app = await launchApp(execution, given, spec, submission, home);
    const actions: BrowserAction[] = [];
    const evidence = new Evidence(given.store.blobs, execution.container('grader'), (action) => actions.push(action));
    let answer = (_refusal?: string): void => {};
    let close = (_error: Error): void => {};
    const closed = Promise.race([runner.lost, new Promise<never>((_, reject) => (close = reject))]);
    closed.catch(() => {});
    const next = (): Promise<string | undefined> => new Promise((resolve) => (answer = resolve));
    const ready = next().then(() => undefined);
    const job = { ...jobFor(spec, NO_TESTS, 'user-tool', app.port), har: undefined };
    await runner.assign(job, [], (event) => {
      evidence.add(event);
      if (event.type === 'app-ready') answer();
      if (event.type === 'answered') answer(event.refusal);
      if (event.type === 'closed') close(machineFault('browser-lost', `The browser stopped. ${event.output}`.trim()));
    });
    browser = {
      path: job.readyPath,
      holdsPort: spec.app.port !== undefined,
      async use(use, signal) {
        const answered = next();
        await runner.send(use);
        const refusal = await within(USE_SECONDS, signal, [answered, closed], () => {
          execution.usable = false;
          return `The page did not answer within ${USE_SECONDS} s. The next call starts the app again.`;
        });
        await evidence.runs();
        return { actions: actions.splice(0), refusal };
      },
    };
    const unbuilt = await app.built;
    if (unbuilt) return unbuilt;
    await runner.awaitApp();
    const starting = [ready, app.failed, closed];
    const stop = await within(limitsOf(spec).startSeconds, given.signal, starting, () => noAnswer(spec));
    app.port.release();
    return stop;
  }

  const call = async (execution: Execution, given: TaskContext): Promise<void> => {
    execution.results.stop = await start(execution, given);
  };
  return {
    submission,
    containers: {
      app: home.spec,
      grader: await graderContainer(context, spec, NO_TESTS, 'playwright'),
    },
    phases: [{ do: 'call', call }],
    judge(results) {
      if (!results.stop) return browser;
      throw notStarted(spec, results, results.stop);
    },
  };
}
