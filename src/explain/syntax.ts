// A page's script with a syntax error breaks no build and no start. Its tests just fail, as if the logic were wrong.
import { isScript, syntaxOf } from '../host/script-syntax.ts';
import type { Files } from './edits.ts';

/** Undefined for a file that is no script. */
export function parses(files: Files, path: string): boolean | undefined {
  const text = files.get(path)?.text;
  return isScript(path) && text !== undefined ? syntaxOf(path, text) !== undefined : undefined;
}
