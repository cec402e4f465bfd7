import type * as vscode from 'vscode';

/** A first look, by name alone, at whether a file may be part of a grader. */
export function isInGraderFolder({ scheme, path }: vscode.Uri): boolean {
  return scheme === 'file' && path.includes('/grader/');
}
