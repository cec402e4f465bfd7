import { createInterface } from 'node:readline/promises';
import * as z from 'zod';
import { badInput, codeOf } from '../model/errors.ts';
import { LOCAL_SANDBOX_NOTICE, SandboxKind } from '../model/task.ts';
import { CONSENT_TOPICS, type ConsentRequest } from '../model/work.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { Store } from '../store/store.ts';
import type { Invocation, Outcome } from './command.ts';
import { harmless, printedFailure, printedOutcome, type Printed } from './printing.ts';

const Options = z.object({
  store: z.string().optional(),
  json: z.boolean().optional(),
  sandbox: SandboxKind.optional(),
  allow: z.array(z.string()).default([]),
});

const [SILENCE_MS, STOP_MS] = [2000, 1000];

let silence: NodeJS.Timeout | undefined;

function print({ stdout, stderr, exitCode }: Omit<Printed, 'stdout'> & { stdout?: string | Uint8Array }): void {
  if (stderr) process.stderr.write(stderr);
  if (stdout) process.stdout.write(stdout);
  process.exitCode = exitCode;
}

function progress(message: string): void {
  clearTimeout(silence);
  process.stderr.write(`${harmless(message)}\n`);
}

async function ask({ about, question }: ConsentRequest): Promise<boolean> {
  if (!process.stdin.isTTY || !process.stderr.isTTY) {
    progress(`${question} Nobody can answer here, so no. To agree, pass --allow ${about}.`);
    return false;
  }
  clearTimeout(silence);
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  return /^y/i.test(await terminal.question(`${harmless(question)} [y/N] `).finally(() => terminal.close()));
}

/** Runs a command's handler: opens what it asks for, prints its outcome or its error, and closes everything. */
export async function invoke(
  given: object,
  handler: (invocation: Invocation) => Promise<Outcome | undefined>,
): Promise<void> {
  const options = Options.parse(given);
  const cancel = new AbortController();
  // A second signal finds no listener, and ends the process at once.
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.once(name, () => cancel.abort());
  process.stdout.on('error', (error) => {
    if (codeOf(error) !== 'EPIPE') throw error;
  });

  let opened: Promise<Store> | undefined;
  const sandboxes: Sandbox[] = [];
  let runsTasks = false;
  const answers = new Map<string, Promise<boolean>>();
  const invocation: Invocation = {
    signal: cancel.signal,
    progress,
    store: () => (opened ??= Store.open(options.store, progress)),
    consent(request) {
      if (options.allow.includes(request.about)) return Promise.resolve(true);
      const answer = answers.get(request.question) ?? ask(request);
      answers.set(request.question, answer);
      return answer;
    },
    async context({ mayRunNothing, sandbox: usual } = {}) {
      runsTasks = true;
      const [store, { openSandbox }] = await Promise.all([invocation.store(), import('../sandbox/open.ts')]);
      const sandbox = await openSandbox({
        kind: options.sandbox ?? usual,
        storeId: store.id,
        storeFolder: store.folder,
        mayRunNothing,
        consent: invocation.consent,
        onNotice: progress,
      });
      sandboxes.push(sandbox);
      if (!sandbox.capabilities.isolates) progress(LOCAL_SANDBOX_NOTICE);
      await sandbox.clearOrphans();
      return { store, sandbox, consent: invocation.consent, signal: cancel.signal, progress };
    },
  };

  const fail = (error: unknown): void => print(printedFailure(error, cancel.signal.aborted, options.json));

  /** Where no task runs there is nothing to tidy, since the store survives a kill at any moment. */
  function stopUnlessRunningTasks(): void {
    if (runsTasks) return;
    fail(cancel.signal.reason);
    process.exit();
  }

  let stopping: NodeJS.Timeout | undefined;
  cancel.signal.addEventListener('abort', () => (stopping = setTimeout(stopUnlessRunningTasks, STOP_MS).unref()));
  if (process.stderr.isTTY) silence = setTimeout(progress, SILENCE_MS, 'Still working. Ctrl+C cancels.').unref();
  try {
    const unknown = options.allow.find((topic) => !CONSENT_TOPICS.some((known) => known === topic));
    if (unknown) throw badInput('usage', `--allow does not know "${unknown}". It takes: ${CONSENT_TOPICS.join(', ')}.`);
    const outcome = await handler(invocation);
    const bytes = options.json || process.stdout.isTTY ? undefined : outcome?.bytes;
    if (outcome && !bytes) print(printedOutcome(outcome, options.json));
    else print({ stdout: bytes, exitCode: outcome?.exitCode ?? 0 });
  } catch (error) {
    fail(error);
  } finally {
    for (const timer of [silence, stopping]) clearTimeout(timer);
    await Promise.allSettled(sandboxes.map((sandbox) => sandbox.dispose()));
  }
}
