import { isAbsolute, relative, sep } from 'node:path';

/** `path` relative to `folder` with forward slashes: '' for the folder itself, and undefined for a path outside it. */
export function pathWithin(folder: string, path: string): string | undefined {
  const inner = relative(folder, path);
  return inner === '..' || inner.startsWith(`..${sep}`) || isAbsolute(inner) ? undefined : inner.replaceAll(sep, '/');
}

export function isInside(folder: string, path: string): boolean {
  return pathWithin(folder, path) !== undefined;
}
