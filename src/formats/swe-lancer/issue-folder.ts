import { basename, join } from 'node:path';
import { csvNumber } from '../../host/csv.ts';
import { readListedFile } from '../shared/small-file.ts';
import { badInput, messageOf, TaskReplayError } from '../../model/errors.ts';
import type { TaskInfo } from '../../model/task.ts';
import { fields, number, string } from '../../model/loose-json.ts';

export const SWE_LANCER = 'swe-lancer';
export const REPOSITORY = 'Expensify/App';
export const ISSUE_DATA = 'issue_data.json';
export const BUG_PATCH = 'bug_reintroduce.patch';
export const TEST_FILE = 'test.py';

export interface Issue {
  title: string;
  price?: number;
  markdown: string;
}

export function isIssueFolder(entries: string[]): boolean {
  return entries.includes(ISSUE_DATA) || (entries.includes(BUG_PATCH) && entries.includes('commit_id.txt'));
}

/** Upstream's playbook puts the id into shell commands unquoted, and it is part of an image's name. */
export function idFault(id: string): string | undefined {
  if (/^[a-z0-9][\w.-]*$/i.test(id)) return undefined;
  return `Its id "${id}" may hold only letters, digits, "_", "." and "-". Rename it.`;
}

export async function readIssue(folder: string): Promise<Issue> {
  const path = join(folder, ISSUE_DATA);
  const text = await readListedFile(path, 16 * 2 ** 20);
  try {
    const data = fields(JSON.parse(text));
    const title = string(data.title)?.trim();
    if (!title) throw badInput('bad-issue', 'It has no "title". Add one.');
    // Upstream's prompt has the description alone: the steps are a copy of a part of it.
    const markdown = string(data.html_description) ?? string(data.issue_repo_steps) ?? string(data.issue_repro_steps);
    return { title, price: number(data.price) ?? csvNumber(string(data.price)), markdown: markdown ?? '' };
  } catch (error) {
    const cause = error instanceof TaskReplayError ? error.message : `It is not valid JSON (${messageOf(error)}).`;
    throw badInput('bad-issue', `${path}: ${cause}`, error);
  }
}

export async function issueFolderInfo(folder: string, entries: string[]): Promise<TaskInfo> {
  const { title, price } = await readIssue(folder);
  const id = basename(folder);
  // Any other file that it lacks is taken from the image.
  const unsupported = entries.includes(BUG_PATCH) ? idFault(id) : `Its folder has no ${BUG_PATCH}.`;
  return { id, title, kind: 'fix', price, format: SWE_LANCER, path: folder, repository: REPOSITORY, unsupported };
}
