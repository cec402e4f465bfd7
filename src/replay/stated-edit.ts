import { parseJson } from '../model/loose-json.ts';
import { toolActionOf, type ToolAction } from '../formats/trajectories/tool-action.ts';
import { filePatches, type DiffLine, type FilePatch } from '../model/diff-lines.ts';
import { diffStates } from '../model/state-diff.ts';
import type { Step } from '../model/step.ts';

/** The edit that a tool call asks for, where no checkpoint shows it: the attempt is imported, or the edit was refused. */
export function statedEdit({ kind, call, files }: Step): FilePatch[] | undefined {
  if (kind !== 'edit' || files?.length || typeof call?.arguments !== 'string') return undefined;
  const patches = patchesOf(toolActionOf(call.name, parseJson(call.arguments) ?? call.arguments));
  return patches.length > 0 ? patches : undefined;
}

const note = (text: string): DiffLine => ({ kind: 'note', text });
const added = (text: string): DiffLine[] => diffStates('', text.replace(/\n$/, ''));

function patchesOf(action: ToolAction): FilePatch[] {
  switch (action.type) {
    case 'create':
      return [patchOf(action.path, added(action.content))];
    case 'insert': {
      const place = action.afterLine === undefined ? 'At the end' : `After line ${action.afterLine}`;
      return [patchOf(action.path, [note(place), ...added(action.text)])];
    }
    case 'lines':
      return [
        patchOf(action.path, [note(`In place of lines ${action.first} to ${action.last}`), ...added(action.text)]),
      ];
    case 'replace': {
      const parts = action.replacements.flatMap((one) => [note('…'), ...diffStates(one.old, one.new)]);
      return [patchOf(action.path, parts.slice(1))];
    }
    case 'patch':
      return action.patch.includes('*** Begin Patch') ? envelopePatches(action.patch) : filePatches(action.patch);
    default:
      return [];
  }
}

/** The format of `apply_patch`, whose hunks have no line numbers. */
function envelopePatches(patch: string): FilePatch[] {
  const lineOf = (text: string): DiffLine => {
    const kind = ({ '+': 'added', '-': 'removed', ' ': 'same' } as const)[text.charAt(0)];
    return kind ? { kind, text: text.slice(1) } : note(text);
  };
  const [, ...sections] = patch
    .replace(/^\*\*\* End Patch[^]*/m, '')
    .split(/^\*\*\* (?=(?:Add|Update|Delete) File: )/m);
  return sections.map((section) => {
    const [heading = '', ...lines] = section.trimEnd().split('\n');
    const path = heading.slice(heading.indexOf(': ') + 2).trim();
    return patchOf(path, heading.startsWith('Delete') ? [note('Deleted')] : lines.map(lineOf));
  });
}

function patchOf(path: string, lines: DiffLine[]): FilePatch {
  const count = (wanted: DiffLine['kind']): number => lines.filter(({ kind }) => kind === wanted).length;
  return { path, lines, added: count('added'), removed: count('removed') };
}
