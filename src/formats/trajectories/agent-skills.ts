import { readPythonLiteral } from '../python-literal.ts';
import type { Fields } from '../../model/loose-json.ts';

/** The file functions of OpenHands's 2024 notebook: the tool that each stands for, and its parameters as that tool names them. */
const SKILLS = new Map<string, [tool: string, parameters: Record<string, string>]>([
  ['edit_file_by_replace', ['str_replace', { file_name: 'path', to_replace: 'old_str', new_content: 'new_str' }]],
  ['insert_content_at_line', ['insert', { file_name: 'path', line_number: 'before_line', content: 'text' }]],
  ['append_file', ['insert', { file_name: 'path', content: 'text' }]],
  ['create_file', ['create', { filename: 'path' }]],
  ['open_file', ['open', { path: 'path' }]],
]);

/** Reads a cell that is one call of such a function, with literal arguments. */
export function skillCall(code: string): [tool: string, input: Fields] | undefined {
  const opening = /^\s*(\w+)\(/.exec(code);
  const [tool, parameters] = SKILLS.get(opening?.[1] ?? '') ?? [];
  if (!opening || !tool || !parameters) return undefined;
  const input: Fields = {};
  const next = /[\s,]*(?:(\)\s*$)|(\w+)\s*=\s*)?/y;
  for (let [position, place] = [opening[0].length, 0]; place < 8; place++) {
    next.lastIndex = position;
    const [, isEnd, keyword] = next.exec(code) ?? [];
    if (isEnd) return [tool, typeof input.before_line === 'number' ? { ...input, line: input.before_line - 1 } : input];
    try {
      const { value, end } = readPythonLiteral(code, next.lastIndex);
      input[
        Object.entries(parameters).find(([name], index) => (keyword ? name === keyword : index === place))?.[1] ??
          'other'
      ] = value;
      position = end;
    } catch {
      return undefined;
    }
  }
  return undefined;
}
