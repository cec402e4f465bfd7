// A page's script with a syntax error breaks no build and no start. Its tests just fail, as if the logic were wrong.
import { parse, type ParserPlugin } from '@babel/parser';
import type { Files } from './edits.ts';

/** Undefined for a file that is no script. */
export function parses(files: Files, path: string): boolean | undefined {
  const [, language] = /\.[cm]?([jt]sx?)$/.exec(path) ?? [];
  const text = files.get(path)?.text;
  if (!language || text === undefined) return undefined;
  const plugins: ParserPlugin[] =
    language === 'ts' ? ['typescript'] : language === 'tsx' ? ['typescript', 'jsx'] : ['jsx'];
  try {
    parse(text, { sourceType: 'unambiguous', allowReturnOutsideFunction: true, plugins: [...plugins, 'decorators'] });
    return true;
  } catch {
    return false;
  }
}
