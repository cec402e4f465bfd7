import * as vscode from 'vscode';
import type { AttemptHeader, AttemptSummary } from '../../model/attempt.ts';
import type { Verdict } from '../../model/grading.ts';
import { replayTitle, verdictText } from '../../model/replay-wording.ts';
import { VERDICT_ICONS } from '../../model/verdict-icons.ts';
import { shortTitle } from '../../model/wording.ts';

export function verdictIcon(verdict: Verdict): vscode.ThemeIcon {
  const { icon, color } = VERDICT_ICONS[verdict];
  return new vscode.ThemeIcon(icon, new vscode.ThemeColor(color));
}

export function attemptTitle(header: AttemptHeader): string {
  return shortTitle(replayTitle(header));
}

/** Whether it can be taken up again as it is. An import that has no files cannot. */
export function canGoOn({ ending, snapshot, attempter, source }: AttemptHeader): boolean {
  return snapshot !== undefined && !source && attempter.type !== 'patch' && (!ending || ending.reason === 'error');
}

const isRerun = ({ source, snapshot }: AttemptHeader): boolean => Boolean(source && snapshot);

export function attemptIcon({ verdict, header }: AttemptSummary): vscode.ThemeIcon {
  if (verdict) return verdictIcon(verdict);
  if (isRerun(header)) return new vscode.ThemeIcon('debug-restart');
  // A recorded verdict is not ours, so it gets no colour.
  if (header.recorded?.verdict) return new vscode.ThemeIcon(VERDICT_ICONS[header.recorded.verdict].icon);
  const open = header.attempter.type === 'agent' ? 'hubot' : 'edit';
  return new vscode.ThemeIcon(header.source ? 'archive' : canGoOn(header) ? open : 'circle-large-outline');
}

export function attempterName({ attempter }: AttemptHeader): string {
  return attempter.model ?? attempter.harness ?? attempter.type;
}

export function attemptDescription(summary: AttemptSummary, withAttempter = true): string {
  const { header, updatedAt } = summary;
  const parts = [
    isRerun(header) && 're-run',
    verdictText(summary),
    canGoOn(header) && 'open',
    withAttempter && attempterName(header),
    shortTime(updatedAt),
  ];
  return parts.filter(Boolean).join(' · ');
}

const CLOCK_TIME: Intl.DateTimeFormatOptions = { hour: 'numeric', minute: '2-digit' };
const DAY: Intl.DateTimeFormatOptions = { month: 'short', day: 'numeric' };
const FULL: Intl.DateTimeFormatOptions = { dateStyle: 'medium', timeStyle: 'medium' };
const formats = new Map<Intl.DateTimeFormatOptions, Intl.DateTimeFormat>();

export const fullTime = (iso: string): string => formatted(new Date(iso), FULL);

/** A time of day for today, and otherwise a date. Unlike "5 minutes ago", it does not go stale. */
function shortTime(iso: string): string {
  const date = new Date(iso);
  return formatted(date, date.toDateString() === new Date().toDateString() ? CLOCK_TIME : DAY);
}

function formatted(date: Date, style: Intl.DateTimeFormatOptions): string {
  if (Number.isNaN(date.getTime())) return '';
  const format = formats.get(style) ?? new Intl.DateTimeFormat(undefined, style);
  formats.set(style, format);
  return format.format(date);
}
