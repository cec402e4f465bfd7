import * as z from 'zod';

/** The prefix lets export and prune find every blob that a journal or a JSON blob refers to. */
export const BLOB_ID_PATTERN = /sha256-[0-9a-f]{64}/;
export const BlobId = z.string().regex(new RegExp(`^${BLOB_ID_PATTERN.source}$`));
export type BlobId = z.infer<typeof BlobId>;

/** A git tree in the store's checkpoint repository. */
export const Checkpoint = z.string().regex(/^[0-9a-f]{40}$/);
export type Checkpoint = z.infer<typeof Checkpoint>;

/** Short text is kept in place. Long text is a blob, with its start kept in place. */
export const Text = z.union([z.string(), z.object({ head: z.string(), blob: BlobId, bytes: z.number() })]);
export type Text = z.infer<typeof Text>;

export function headOf(text: Text | undefined): string {
  return typeof text === 'object' ? text.head : (text ?? '');
}
