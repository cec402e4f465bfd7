import { codeOf, forUser, messageOf, TaskReplayError } from '../model/errors.ts';
import { FLAG_ADVICE } from './advice.ts';
import type { Outcome } from './command.ts';

const CANCELLED_EXIT_CODE = 130;

/** How a command ends. */
export interface Printed {
  stdout?: string;
  stderr?: string;
  exitCode: number;
}

/** Shows control characters as pictures, so that a task's or a model's text cannot drive the terminal. */
export function harmless(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(/(?![\n\t])\p{Cc}/gu, (character) => {
    const code = character.charCodeAt(0);
    return code < 0x20 ? String.fromCharCode(0x2400 + code) : '\ufffd';
  });
}

export function printedOutcome({ json, text, exitCode = 0 }: Outcome, asJson?: boolean): Printed {
  return { stdout: `${asJson ? JSON.stringify(json, null, 2) : harmless(text)}\n`, exitCode };
}

export function printedFailure(error: unknown, cancelled: boolean, asJson?: boolean): Printed {
  const { exitCode, ...said } = failure(forUser(error), cancelled);
  const message = process.env.TASK_REPLAY_DEBUG && error instanceof Error ? String(error.stack) : said.message;
  return { stdout: asJson ? `${JSON.stringify({ error: said })}\n` : '', stderr: `${harmless(message)}\n`, exitCode };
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
