import type { Fields } from '../../model/loose-json.ts';
import { shellWords } from './shell-words.ts';

/** The part of a file that SWE-agent's older editor has open. Its commands do not name it. */
export interface EditorWindow {
  path?: string;
  start?: number;
}

const LOOKS = /^(find_file|search_dir|search_file|open|goto|scroll_up|scroll_down|filemap|submit|exit_forfeit)$/;

function editorArguments([command, path, ...options]: string[]): Fields {
  const input: Fields = { command, path };
  for (let index = 0; index < options.length; index += 2) {
    const name = options[index]?.replace(/^--/, '') ?? '';
    if (name === 'view_range') input[name] = [options[index + 1], options[index++ + 2]].map(Number);
    else if (name === 'insert_line') input[name] = Number(options[index + 1]);
    else if (/^(file_text|old_str|new_str)$/.test(name)) input[name] = options[index + 1];
  }
  return input;
}

/** SWE-agent records every call as a command line. This gives the tool and the arguments that it stands for. */
export function parseAction(action: string, { path, start }: EditorWindow): [name: string, input: Fields] {
  const range = /^edit (\d+)[: ](\d+)(?!\d)[^\n]*\n/.exec(action);
  const end = action.lastIndexOf('end_of_edit');
  if (range && end >= range[0].length) {
    const text = action.slice(range[0].length, end);
    return ['edit', { path, start_line: Number(range[1]), end_line: Number(range[2]), replacement_text: text }];
  }
  const [name = '', ...words] = shellWords(action) ?? [];
  const [first, second, third] = words;
  if (name === 'str_replace_editor') return [name, editorArguments(words)];
  if (name === 'create' && words.length === 1) return [name, { path: first }];
  if (name === 'insert' && first !== undefined) return [name, { path, text: first, line: second }];
  if (name === 'edit' && second !== undefined) {
    // The tool reads its last argument with Python's bool(), to which "False" is true as well.
    return [name, { path, search: first, replace: second, replace_all: Boolean(third), window_start: start }];
  }
  if (name === 'edit') return [name, { path, arguments: words }];
  return LOOKS.test(name) ? [name, { arguments: words }] : ['bash', { command: action }];
}
