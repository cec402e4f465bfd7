import type { JSX } from 'preact';
import { showControls } from '../../src/model/ansi.ts';
import type { AttemptRow } from '../../src/model/attempt-row.ts';
import { CAUSE_NAMES } from '../../src/model/explanation.ts';
import type { Column, TableGroup, TablePlace } from '../../src/model/table-view.ts';
import { VERDICT_ICONS } from '../../src/model/verdict-icons.ts';
import { plural } from '../../src/model/wording.ts';
import { Glyph } from '../steps/parts.tsx';

const TITLES: Record<Column, string> = {
  task: 'Task',
  model: 'Model',
  verdict: 'Verdict',
  cause: 'Cause',
  test: 'Failing test',
  steps: 'Steps',
  cost: 'Cost',
  labels: 'Labels',
  started: 'Started',
};
const LARGEST_FIRST: Column[] = ['steps', 'cost', 'started'];
/** SWE-bench's ids start with the repository's owner, which would leave no room for the number. */
const withoutOwner = (task: string): string => task.replace(/^[\w.-]+__(?=[\w.-]+-\d+$)/, '');
const SUSPECT = 'Every attempt fails this task in the same way, so it may be broken';
const when = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric', hour: 'numeric', minute: '2-digit' });

export function Headings({
  place,
  move,
}: {
  place: TablePlace;
  move: (change: Partial<TablePlace>) => void;
}): JSX.Element {
  const { sort, descending } = place;
  return (
    <div role="row" aria-rowindex={1} class="cells headings">
      {(Object.keys(TITLES) as Column[]).map((column) => (
        <div
          role="columnheader"
          class={`cell-${column}`}
          aria-sort={column !== sort ? undefined : descending ? 'descending' : 'ascending'}
        >
          <button
            type="button"
            onClick={() =>
              move({ sort: column, descending: column === sort ? !descending : LARGEST_FIRST.includes(column) })
            }
          >
            {TITLES[column]}
            {column === sort && <Glyph name={descending ? 'arrow-down' : 'arrow-up'} />}
          </button>
        </div>
      ))}
    </div>
  );
}

/** A test's own name tells more than its file, and a narrow cell keeps only the start. */
function failingTest({ failure }: AttemptRow): { text: string; title?: string } {
  if (!failure) return { text: '' };
  if (failure === 'hidden') return { text: 'hidden while an attempt is open' };
  const { test, tests, message } = failure;
  const more = tests > 1 ? ` and ${tests - 1} more` : '';
  return { text: test.replace(/^\S+?\.\w+::/, '') + more, title: [test + more, message].filter(Boolean).join('\n') };
}

export function RowCells({ row, isSuspect }: { row: AttemptRow; isSuspect: boolean }): JSX.Element {
  const { task, title, model, verdict, marks, cost, labels } = row;
  const [test, started] = [failingTest(row), Date.parse(row.createdAt)];
  const said = [verdict ?? (row.open ? 'open' : 'not graded'), ...marks.filter((mark) => mark !== 'recorded')].join(
    ', ',
  );
  return (
    <>
      <div role="gridcell" class="cell-task" title={[...new Set([task, title, row.id])].join('\n')}>
        {isSuspect && <Glyph name="warning" tone="flaky" label={SUSPECT} />}
        {showControls(withoutOwner(task))} {title !== task && <span class="muted">{showControls(title)}</span>}
      </div>
      <div role="gridcell" class="cell-model" title={model}>
        {showControls(model.replace(/^.*\//, ''))}
      </div>
      <div role="gridcell" class="cell-verdict" title={marks.includes('recorded') ? `${said} (imported result)` : said}>
        {verdict && <Glyph name={VERDICT_ICONS[verdict].icon} tone={verdict} />}
        {said}
        {marks.includes('recorded') && <span class="muted"> (imported)</span>}
      </div>
      <div role="gridcell" class="cell-cause" title={row.cause && CAUSE_NAMES[row.cause]}>
        {row.cause && CAUSE_NAMES[row.cause]}
      </div>
      <div role="gridcell" class={`cell-test ${row.failure === 'hidden' ? 'muted' : ''}`} title={test.title}>
        {showControls(test.text)}
      </div>
      <div role="gridcell" class="cell-steps">
        {row.steps}
      </div>
      <div role="gridcell" class="cell-cost">
        {cost !== undefined && `$${cost.toFixed(cost < 0.01 ? 4 : 2)}`}
      </div>
      <div role="gridcell" class="cell-labels" title={labels.join(', ')}>
        {labels.map((label) => (
          <span class="badge">{showControls(label)}</span>
        ))}
      </div>
      <div role="gridcell" class="cell-started muted">
        {!Number.isNaN(started) && when.format(started)}
      </div>
    </>
  );
}

export function GroupCell({
  group,
  isOpen,
  isSuspect,
}: {
  group: TableGroup;
  isOpen: boolean;
  isSuspect: boolean;
}): JSX.Element {
  const { name, rows } = group;
  const [passed, tasks] = [
    rows.filter(({ verdict }) => verdict === 'pass').length,
    new Set(rows.map(({ task }) => task)).size,
  ];
  const counts = [plural(rows.length, 'attempt'), tasks > 1 && plural(tasks, 'task'), passed > 0 && `${passed} passed`];
  return (
    <div role="gridcell" class="group-cell" title={name}>
      <Glyph name={isOpen ? 'chevron-down' : 'chevron-right'} />
      <strong>{showControls(name)}</strong>
      <span class="muted">{counts.filter(Boolean).join(' · ')}</span>
      {isSuspect && (
        <span title={SUSPECT}>
          <Glyph name="warning" tone="flaky" /> all fail the same way
        </span>
      )}
    </div>
  );
}
