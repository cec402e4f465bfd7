import { basename, dirname } from 'node:path';
import * as vscode from 'vscode';
import type { Problem } from '../../model/errors.ts';
import type { Item } from './steady-tree.ts';

/** Plain text, since titles come from tasks. */
export function tooltip(title: string, facts: Record<string, string | undefined | false>): string {
  const lines = Object.entries(facts).flatMap(([name, value]) => (value ? [`${name}: ${value}`] : []));
  return [title, '', ...lines].join('\n');
}

export function problemItem(problem: Problem): Item {
  const { path, message } = problem;
  return {
    id: `problem:${path}\0${message}`,
    label: `${basename(dirname(path))}/${basename(path)}`,
    description: message.replace(path, '').replace(/^[:\s]+/, ''),
    tooltip: message,
    iconPath: new vscode.ThemeIcon('warning', new vscode.ThemeColor('problemsWarningIcon.foreground')),
    contextValue: 'problem',
    command: { command: 'taskReplay.showProblem', title: 'Show Problem', arguments: [problem] },
  };
}
