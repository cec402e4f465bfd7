import { createInterface } from 'node:readline/promises';
import * as z from 'zod';
import { badInput, codeOf, messageOf, TaskReplayError, forUser } from '../model/errors.ts';
import { LOCAL_SANDBOX_NOTICE, SandboxKind } from '../model/task.ts';
import { CONSENT_TOPICS, type ConsentRequest } from '../model/work.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { Store } from '../store/store.ts';
import { FLAG_ADVICE } from './advice.ts';
import type { Invocation, Outcome } from './command.ts';

const Options = z.object({
  store: z.string().optional(),
  json: z.boolean().optional(),
  sandbox: SandboxKind.optional(),
  allow: z.array(z.string()).default([]),
});

const CANCELLED_EXIT_CODE = 130;
const [SILENCE_MS, STOP_MS] = [2000, 1000];

let silence: NodeJS.Timeout | undefined;

/** Shows control characters as pictures, so that a task's or a model's text cannot drive the terminal. */
export function harmless(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(/(?![\n\t])\p{Cc}/gu, (character) => {
    const code = character.charCodeAt(0);
    return code < 0x20 ? String.fromCharCode(0x2400 + code) : '\ufffd';
  });
}

function printable({ text, bytes }: Outcome): string | Uint8Array {
  return bytes && !process.stdout.isTTY ? bytes : `${harmless(text)}\n`;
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

function failure(error: unknown, cancelled: boolean): { code: string; message: string; exitCode: number } {
  if (cancelled) return { code: 'cancelled', message: 'Cancelled.', exitCode: CANCELLED_EXIT_CODE };
  if (error instanceof TaskReplayError) {
    const message = [error.message, FLAG_ADVICE[error.code]].filter(Boolean).join(' ');
    return { code: error.code, message, exitCode: error.blame === 'input' ? 2 : 3 };
  }
  const way = codeOf(error) === 'ENOSPC' ? ' Free some disk space, or prune the store, and try again.' : '';
  return { code: codeOf(error) ?? 'fault', message: messageOf(error) + way, exitCode: 3 };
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

  function fail(error: unknown): void {
    const { exitCode, ...said } = failure(forUser(error), cancel.signal.aborted);
    progress(process.env.TASK_REPLAY_DEBUG && error instanceof Error ? String(error.stack) : said.message);
    if (options.json) process.stdout.write(`${JSON.stringify({ error: said })}\n`);
    process.exitCode = exitCode;
  }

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
    if (outcome) process.stdout.write(options.json ? `${JSON.stringify(outcome.json, null, 2)}\n` : printable(outcome));
    process.exitCode = outcome?.exitCode ?? 0;
  } catch (error) {
    fail(error);
  } finally {
    for (const timer of [silence, stopping]) clearTimeout(timer);
    await Promise.allSettled(sandboxes.map((sandbox) => sandbox.dispose()));
  }
}
