import { existsSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { badInput, messageOf, type Problem } from '../model/errors.ts';
import { Dismissal, VALIDATION_VERSION, type Finding, type Validation } from '../model/validation.ts';
import { readRecord, writeRecord, type RecordKind } from './record-file.ts';
import { reviewFolderOf, type NamedTask } from './review-folder.ts';

const DismissalFile = Dismissal.extend({
  reason: z.string().trim().min(1),
  formatVersion: z.number().optional(),
  /** What was dismissed, for whoever reads the file in a pull request. */
  code: z.string().optional(),
  finding: z.string().optional(),
});
const DISMISSAL: RecordKind<z.infer<typeof DismissalFile>> = {
  name: 'dismissal',
  version: VALIDATION_VERSION,
  schema: DismissalFile,
};

const folderOf = (task: NamedTask): string => join(reviewFolderOf(task), 'dismissed');

/** Marks what is dismissed today. A dismissal that cannot be read is a problem, and its finding counts. */
export async function withDismissals(validation: Validation): Promise<Validation> {
  const folder = folderOf(validation);
  const names = new Set(await readdir(folder).catch(() => []));
  const problems: Problem[] = [];
  const findings: Finding[] = [];
  for (const each of validation.findings) {
    const path = join(folder, `${each.key}.json`);
    const note = (error: unknown): undefined => void problems.push({ path, message: messageOf(error) });
    const file = names.has(`${each.key}.json`) ? await readRecord(path, DISMISSAL).catch(note) : undefined;
    findings.push({ ...each, dismissed: file && Dismissal.parse(file) });
  }
  return { ...validation, findings, problems: problems.length > 0 ? problems : undefined };
}

/** Remembers why a finding of the task's last validation does not count. */
export async function dismiss(
  task: NamedTask,
  last: Validation | undefined,
  { key, reason, by }: { key: string; reason: string; by: string },
): Promise<void> {
  const found = last?.findings.find((each) => each.key === key);
  if (!found)
    throw badInput(
      'no-such-finding',
      `The last validation of ${task.id} has no finding ${key}. Validate it, and copy the key from there.`,
    );
  if (!reason.trim()) throw badInput('no-reason', 'A dismissal needs a reason.');
  const path = join(folderOf(task), `${key}.json`);
  if (existsSync(path)) await readRecord(path, DISMISSAL);
  const about = { formatVersion: VALIDATION_VERSION, code: found.code, finding: found.message };
  await writeRecord(path, DISMISSAL, { ...about, reason, by, time: new Date().toISOString() });
}

/** Makes a dismissed finding count again. */
export async function undismiss(task: NamedTask, key: string): Promise<void> {
  const path = join(folderOf(task), `${key}.json`);
  if (!/^\w+$/.test(key) || !existsSync(path))
    throw badInput('no-such-finding', `${task.id} has no dismissed finding ${key}. "validate" lists the keys.`);
  await rm(path);
}
