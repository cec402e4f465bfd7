// Features that a checkout has turned off, and that the repository turns on where it deploys the app.
import { posix } from 'node:path';
import type { Codebase } from '../commit-specs.ts';
import { envFileIn, textIn, upFrom } from './codebase.ts';

const DEPLOYMENT_FILES = ['netlify.toml', 'vercel.json', 'fly.toml', 'Dockerfile'];
const TURNED_ON = /\b([A-Z][A-Z\d_]+)['"]?[ \t]*[:=][ \t]*['"]?(true|1)['"]?,?[ \t]*$/gm;

/** Only on and off: a deployment's other values are addresses and keys, which a task must not use. */
export async function switchesIn(
  code: Codebase,
  folder: string,
  workflows: string[] = [],
): Promise<Record<string, string>> {
  const folders = upFrom(folder);
  const envFiles = await Promise.all(folders.map((each) => envFileIn(code, posix.join(each, '.env'))));
  const isOff = (name: string): boolean => envFiles.some((values) => /^(|false|0)$/.test(values[name] ?? 'absent'));
  const files = await Promise.all(folders.flatMap((each) => DEPLOYMENT_FILES.map((name) => textIn(code, each, name))));
  const turnedOn = [...[...workflows, ...files].join('\n').replaceAll('\r', '').matchAll(TURNED_ON)];
  return Object.fromEntries(turnedOn.flatMap(([, name = '', value = '']) => (isOff(name) ? [[name, value]] : [])));
}
