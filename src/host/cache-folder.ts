import envPaths from 'env-paths';
import { join, resolve } from 'node:path';

const usualFolder = (): string => envPaths('task-replay', { suffix: '' }).cache;

/** A place in the user's cache, which all stores share. */
export function userCachePath(...segments: string[]): string {
  return join(resolve(process.env.TASK_REPLAY_CACHE || usualFolder()), ...segments);
}

/** As that, but never in TASK_REPLAY_CACHE, which other people may share. */
export function ownCachePath(...segments: string[]): string {
  return join(usualFolder(), ...segments);
}
