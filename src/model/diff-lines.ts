export interface DiffLine {
  kind: 'same' | 'added' | 'removed' | 'note';
  text: string;
  /** The line's number: in the old file if it was removed, and otherwise in the new. */
  number?: number;
}

export interface FilePatch {
  path: string;
  added: number;
  removed: number;
  lines: DiffLine[];
}

/** Lays out a patch for reading. It never fails: a patch may be cut off, or written by a model. */
export function filePatches(patch: string): FilePatch[] {
  const files: FilePatch[] = [];
  const begin = (path: string): FilePatch => files[files.push({ path, added: 0, removed: 0, lines: [] }) - 1]!;
  let [oldAt, newAt, oldEnd, newEnd] = [0, 0, 0, 0];
  let binary = false;
  for (const line of patch.replace(/\n$/, '').split('\n')) {
    const file = files.at(-1);
    const hunk = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/.exec(line);
    if (line.startsWith('diff --git ')) {
      begin(pathInHeader(line));
      [oldEnd, newEnd, binary] = [0, 0, false];
    } else if (hunk) {
      [oldAt, newAt] = [Number(hunk[1]), Number(hunk[3])];
      [oldEnd, newEnd] = [oldAt + Number(hunk[2] ?? 1), newAt + Number(hunk[4] ?? 1)];
      (file ?? begin('')).lines.push({ kind: 'note', text: line });
    } else if (file && (oldAt < oldEnd || newAt < newEnd) && !line.startsWith('\\')) {
      const kind = line.startsWith('+') ? 'added' : line.startsWith('-') ? 'removed' : 'same';
      file.lines.push({ kind, text: line.slice(1), number: kind === 'removed' ? oldAt : newAt });
      if (kind !== 'added') oldAt++;
      if (kind !== 'removed') newAt++;
      if (kind !== 'same') file[kind]++;
    } else if (/^(---|\+\+\+) /.test(line)) {
      const startsFile = line.startsWith('-') && (!file || file.lines.some((shown) => shown.number !== undefined));
      const named = startsFile || !file ? begin('') : file;
      const path = unquote(line.slice(4).split('\t')[0] ?? '');
      if (path !== '/dev/null') named.path = path.replace(/^[ab]\//, '');
    } else if (line.startsWith('GIT binary patch')) {
      binary = true;
      file?.lines.push({ kind: 'note', text: 'Binary file' });
    } else if (line && !binary && !line.startsWith('index ')) {
      (file ?? begin('')).lines.push({ kind: 'note', text: line });
    }
  }
  return files;
}

function pathInHeader(line: string): string {
  const at = Math.max(line.lastIndexOf(' b/'), line.lastIndexOf(' "b/'));
  return unquote(line.slice(at + 1)).replace(/^b\//, '');
}

/** Git quotes an unusual path, and writes its UTF-8 bytes in octal. */
function unquote(path: string): string {
  if (!path.startsWith('"')) return path;
  return path.slice(1, -1).replace(/((?:\\[0-7]{3})+)|\\(["\\])/g, (_all, octal?: string, plain?: string) => {
    const bytes = octal
      ?.split('\\')
      .slice(1)
      .map((digits) => parseInt(digits, 8));
    return bytes ? new TextDecoder().decode(Uint8Array.from(bytes)) : (plain ?? '');
  });
}
