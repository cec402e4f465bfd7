import type { z } from 'zod';
import { writeFileAtomically } from '../host/durable-file.ts';
import { readTextFile } from '../host/text-file.ts';
import { badInput, messageOf } from '../model/errors.ts';

const LIMIT_BYTES = 2 ** 20;

/** A small JSON file that people may edit by hand and merge in git. */
export interface RecordKind<T> {
  name: 'review' | 'dismissal' | 'draft';
  version: number;
  schema: z.ZodType<T>;
}

export async function readRecord<T>(path: string, { name, version, schema }: RecordKind<T>): Promise<T> {
  const text = await readTextFile(path, LIMIT_BYTES);
  let json: { formatVersion?: unknown } | null;
  try {
    json = JSON.parse(text) as typeof json;
  } catch (error) {
    const cause = /^<{7}/m.test(text) ? 'has a merge conflict' : `is not valid JSON (${messageOf(error)})`;
    throw badInput(`bad-${name}`, `${path} ${cause}. Mend it, or delete it.`, error);
  }
  refuseNewer(json, version, path);
  const parsed = schema.safeParse(json);
  if (parsed.success) return parsed.data;
  throw badInput(`bad-${name}`, `${path} is not a ${name}: ${faultsOf(parsed.error)}. Mend it, or delete it.`);
}

export async function writeRecord<T>(path: string, { name }: RecordKind<T>, record: T): Promise<void> {
  const text = `${JSON.stringify(record, null, 2)}\n`;
  if (Buffer.byteLength(text) > LIMIT_BYTES)
    throw badInput(`bad-${name}`, `A ${name} holds up to 1 MB. Shorten the text.`);
  await writeFileAtomically(path, text);
}

export function refuseNewer(json: { formatVersion?: unknown } | null, version: number, path: string): void {
  if (Number(json?.formatVersion) > version)
    throw badInput('newer-format', `${path} is from a newer Task Replay. Update Task Replay.`);
}

export function faultsOf({ issues }: z.ZodError): string {
  const faults = issues.map(({ path, message }) => (path.length ? `"${path.join('.')}": ${message}` : message));
  return faults.slice(0, 3).join('; ').slice(0, 500);
}
