import { posix } from 'node:path';
import yaml from 'yaml';
import { at, parseJson } from '../../model/loose-json.ts';
import type { Codebase } from '../commit-specs.ts';
import { textIn } from './codebase.ts';

/** Each package that an npm or pnpm lock file pins, as name@version. One for a single platform comes with the package that needs it. */
export async function lockedPackages(code: Codebase, path: string): Promise<string[]> {
  const name = posix.basename(path);
  if (name !== 'package-lock.json' && name !== 'pnpm-lock.yaml') return [];
  const text = await textIn(code, path);
  const lock: unknown = name === 'pnpm-lock.yaml' ? yaml.parseDocument(text).toJS() : parseJson(text);
  return Object.entries(at(lock, 'packages') ?? {}).flatMap(([key, entry]) => {
    const pinned =
      name === 'pnpm-lock.yaml'
        ? /^\/?((?:@[^/]+\/)?[^@/]+)[@/](\d[^(_]*)/.exec(key)?.slice(1)
        : [
            key.includes('node_modules/') && (at(entry, 'name') ?? key.split('node_modules/').at(-1)),
            at(entry, 'version'),
          ];
    return pinned?.every((part) => typeof part === 'string') && !at(entry, 'os') ? pinned.join('@') : [];
  });
}
