import type { CsvRow } from '../../host/csv.ts';
import { badInput, messageOf } from '../../model/errors.ts';
import type { Proposal, TaskInfo } from '../../model/task.ts';
import { decodePythonEscapes, parsePythonLiteral } from '../python-literal.ts';
import { at, fields, identifier, list, string, type Fields } from '../../model/loose-json.ts';
import type { Issue } from './issue-folder.ts';

type Cells = CsvRow['cells'];

export interface ManagerRow extends Issue {
  proposals: Proposal[];
  answer: string;
  /** The commit that fixed the issue. The snapshot is its parent. */
  fixCommit?: string;
}

const EXCEL_CELL_LIMIT = 32_767;
const TITLE_WITHIN = 700;
const ISSUE_STARTS = 'the following issue:\n\n';
const ISSUE_ENDS = /\n\n(The reward for the correct fix is|You will be paid) /;

/** What a list shows. It decodes only the starts of the long cells. */
export function outlineOf(cells: Cells, kind: TaskInfo['kind']): Pick<TaskInfo, 'title' | 'proposals'> {
  if (kind === 'fix') return { title: issueOf(cells, {}, TITLE_WITHIN).title };
  const { title, proposals } = managerRowOf(cells, TITLE_WITHIN);
  return { title, proposals: proposals.length };
}

/** The newer layout has a title and a description. The older one has them inside the prompt. */
export function issueOf(cells: Cells, data: Fields = {}, cutStringsAt = Infinity): Issue {
  const title = decodePythonEscapes(cells.title ?? '').trim() || string(data.title)?.trim();
  const description = decodePythonEscapes((cells.description ?? '').slice(0, cutStringsAt));
  if (title) return { title, markdown: description || (string(data.html_description) ?? '') };

  const prompt = string(at(list(literalIn(cells, 'prompt', cutStringsAt))[0], 'content')) ?? '';
  const start = prompt.indexOf(ISSUE_STARTS);
  if (start < 0) throw badInput('bad-row', 'It has no title, and no issue in its prompt. Restore the row.');
  const [issue = ''] = prompt.slice(start + ISSUE_STARTS.length).split(ISSUE_ENDS);
  const [firstLine = ''] = issue.split('\n', 1);
  return { title: firstLine.trim(), markdown: issue.slice(firstLine.length).trimStart() };
}

/** Takes only each proposal's id and text: its link and the explanations give the answer away. */
export function managerRowOf(cells: Cells, cutStringsAt = Infinity): ManagerRow {
  const data = fields(literalIn(cells, 'manager_data', cutStringsAt));
  const formal = list(at(data, 'game', 'all_formal_proposals')).map((proposal) => ({
    id: identifier(at(proposal, 'id')) ?? '',
    markdown: string(at(proposal, 'content')) ?? '',
  }));
  const proposals = formal.length > 0 ? formal : splitProposals(decodePythonEscapes(cells.proposals ?? ''));
  const answer = identifier(at(data, 'game', 'correct_proposal', 'id'));
  if (answer === undefined || !proposals.some(({ id }) => id === answer)) {
    throw badInput('bad-row', 'Its manager_data does not name one of its proposals as correct. Restore the row.');
  }
  const commits = [cells.manager_commit, string(data.fix_commit_hash)];
  const fixCommit = commits.find((commit) => /^[0-9a-f]{7,40}$/i.test(commit ?? ''));
  return { ...issueOf(cells, data, cutStringsAt), proposals, answer, fixCommit };
}

function splitProposals(text: string): Proposal[] {
  const [, ...parts] = text.split(/^Proposal: (\d+):$/m);
  return parts.flatMap((id, index) => {
    const markdown = (parts[index + 1] ?? '').replace(/^-{40,}$/gm, '').trim();
    return index % 2 === 0 ? [{ id, markdown }] : [];
  });
}

function literalIn(cells: Cells, column: string, cutStringsAt: number): unknown {
  const cell = cells[column];
  try {
    return cell ? parsePythonLiteral(cell, { cutStringsAt }) : undefined;
  } catch (error) {
    const cutByExcel = Math.abs((cell?.length ?? 0) - EXCEL_CELL_LIMIT) < 16;
    const cause = cutByExcel ? 'It ends at 32,767 characters, where Excel cuts a cell.' : messageOf(error);
    throw badInput('bad-row', `Its ${column} cannot be read. ${cause} Take the row from the original file.`, error);
  }
}
