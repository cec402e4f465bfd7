import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import manifest from '../../package.json' with { type: 'json' };

export const VERSION: string = manifest.version;

let root: string | undefined;

/** A file that ships with Task Replay, whether it runs from source, an npm install or a .vsix. */
export function packageFile(...segments: string[]): string {
  root ??= findRoot(dirname(fileURLToPath(import.meta.url)));
  return join(root, ...segments);
}

function findRoot(folder: string): string {
  const isRoot = basename(folder) !== 'dist' && existsSync(join(folder, 'package.json'));
  return isRoot || dirname(folder) === folder ? folder : findRoot(dirname(folder));
}
