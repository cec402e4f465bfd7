import * as z from 'zod';
import { Annotation, AttemptHeader } from '../../model/attempt.ts';
import { Checkpoint } from '../../model/text.ts';

export const ARCHIVE_VERSION = 1;
export const ARCHIVE_EXTENSION = 'task-replay';

/** Members of the zip. Beside them are `steps/N.json`, `blobs/BLOB_ID` and `files/GIT_OBJECT`. */
export const MANIFEST = 'task-replay-attempt.json';

const ArchivedFile = z.object({
  path: z.string(),
  mode: z.enum(['file', 'executable', 'symlink']),
  object: z.string().regex(/^[0-9a-f]{40}$/),
});

/** A checkpoint, as what changed since the one before it in the list. The first begins from no files. */
export const ArchivedCheckpoint = z.object({
  id: Checkpoint,
  remove: z.array(z.string()),
  write: z.array(ArchivedFile),
});
export type ArchivedCheckpoint = z.infer<typeof ArchivedCheckpoint>;

export const Manifest = z.object({
  formatVersion: z.number(),
  header: AttemptHeader,
  /** How many files of steps there are. Each is a JSON array. */
  stepFiles: z.number().int().min(0),
  annotations: z.array(Annotation),
  checkpoints: z.array(ArchivedCheckpoint),
});
export type Manifest = z.infer<typeof Manifest>;
