import * as z from 'zod';

export type FileMode = 'file' | 'executable' | 'symlink';

/** Paths are relative, with forward slashes. A symlink's content is its target. */
export interface FileEntry {
  path: string;
  mode: FileMode;
  content: Uint8Array;
}

/** What turns one tree of files into another. Removals come first. */
export interface FileChanges {
  remove: string[];
  write: FileEntry[];
}

/** The paths that are removed, and then those that are written. */
export function changedPaths({ remove, write }: { remove: string[]; write: { path: string }[] }): string[] {
  return [...remove, ...write.map(({ path }) => path)];
}

export const ChangedFile = z.object({
  path: z.string(),
  change: z.enum(['added', 'modified', 'deleted', 'renamed']),
  from: z.string().optional(),
});
export type ChangedFile = z.infer<typeof ChangedFile>;
