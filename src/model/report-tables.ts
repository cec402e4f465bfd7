import {
  amountText,
  behind,
  countText,
  intervalText,
  percent,
  SCORE_COLUMNS,
  scoreCells,
  UNKNOWN,
  type Cell,
  type Table,
} from './report-cells.ts';
import {
  casesTable,
  comparisonTables,
  conditionsTable,
  errorsTable,
  gridTable,
  rejectedTable,
  type Namer,
} from './report-task-tables.ts';
import { isApart, whyApart, isScored, type Report, type ReportEntry, type Total } from './report.ts';
import { longDuration, money } from './run-wording.ts';
import { plural } from './wording.ts';

const DOLLAR_COLUMNS = [...SCORE_COLUMNS.slice(3), 'Lost'];

/** Everything that a report shows. What has no rows is left out. */
export function tablesOf(report: Report): Table[] {
  const { entries } = report;
  const named = (entry: ReportEntry, text: string): Cell => ({
    text: entries.length > 1 ? `${text}: ${entry.label}` : text,
  });
  return [
    scoreTable(entries),
    partialScoreTable(entries),
    ...report.comparisons.flatMap((comparison) => comparisonTables(report, comparison)),
    passAtTable(entries),
    spreadTable(entries),
    ...groupTables(report, named),
    guessingTable(entries),
    casesTable(entries, named),
    lossTable(entries, named),
    usageTable(entries),
    savingTable(entries, named),
    errorsTable(entries, named),
    rejectedTable(entries, named),
    gridTable(report),
    conditionsTable(entries),
  ]
    .filter(({ rows }) => rows.length > 0)
    .map(withoutUnknownDollars);
}

/** Most benchmarks have no prices. */
function withoutUnknownDollars(table: Table): Table {
  const { columns, rows } = table;
  const isShown = (_: unknown, at: number): boolean =>
    !DOLLAR_COLUMNS.includes(columns[at] ?? '') || rows.some((row) => row[at]?.text !== UNKNOWN);
  return { ...table, columns: columns.filter(isShown), rows: rows.map((row) => row.filter(isShown)) };
}

/** Each note once, with its entry's name unless it holds for them all. */
export function notesOf({ entries }: Report): string[] {
  const notes = entries.flatMap(({ label, notes: own }) =>
    own.map((note) => (entries.every((other) => other.notes.includes(note)) ? note : `${label}: ${note}`)),
  );
  return [...new Set(notes)];
}

function scoreTable(entries: ReportEntry[]): Table {
  const rows = entries.flatMap((entry) => {
    const { label, errors, withoutRejected, apart } = entry;
    const rejected = new Set(withoutRejected?.rejected.map(({ id }) => id));
    const lines = [
      [label, entry, isScored],
      errors.attempts > 0 && [
        `${label}, with ${plural(errors.attempts, 'error')} as zero`,
        errors.asZero,
        (result) => !isApart(result),
      ],
      withoutRejected && [
        `${label}, without ${plural(rejected.size, 'rejected task')}`,
        withoutRejected,
        (result) => isScored(result) && !rejected.has(result.task),
      ],
      entry.results.some(isApart) && [`${label}, ${whyApart(entry.results)}`, apart, isApart],
    ] satisfies ([string, unknown, typeof isScored] | false | null)[];
    return lines.flatMap((line) =>
      line ? [[{ text: line[0] }, ...scoreCells(line[1], behind(entry, undefined, line[2]))]] : [],
    );
  });
  const methods = new Set(
    entries.flatMap(({ method }) => (method ? [{ wilson: "Wilson's", bootstrap: 'a seeded bootstrap' }[method]] : [])),
  );
  const tampered = entries.reduce((sum, entry) => sum + entry.tampered, 0);
  const tampering =
    tampered > 0 ? ` ${plural(tampered, 'attempt')} tampered with the grading, and none counts as a pass.` : '';
  const how = methods.size > 0 ? ` Intervals are over tasks: ${[...methods].join(' or ')}.` : '';
  return {
    title: 'Score',
    caption: `${entries.some(({ earned }) => earned !== null) ? 'Dollars are averaged over attempts. ' : ''}An error is left out, not failed.${how}${tampering}`,
    columns: ['Entry', ...SCORE_COLUMNS],
    rows,
  };
}

function partialScoreTable(entries: ReportEntry[]): Table {
  return {
    title: 'Partial scores',
    caption: 'The mean over tasks, where full marks are 1. Only full marks count as a pass.',
    columns: ['Entry', 'Mean score'],
    rows: entries.flatMap((entry) =>
      entry.meanScore === null
        ? []
        : [[{ text: entry.label }, { text: entry.meanScore.toFixed(3), attempts: behind(entry) }]],
    ),
  };
}

function passAtTable(entries: ReportEntry[]): Table {
  const ks = [...new Set(entries.flatMap(({ passAt }) => Object.keys(passAt)))].sort((a, b) => Number(a) - Number(b));
  const cell = (entry: ReportEntry, value: number | null | undefined): Cell =>
    typeof value === 'number'
      ? { text: percent(value), attempts: behind(entry), bar: { value } }
      : { text: 'too few attempts' };
  return {
    title: 'pass@k',
    caption: 'The chance that at least one of k attempts passes, by the unbiased estimator.',
    columns: ['k', ...entries.map(({ label }) => label)],
    rows:
      ks.length > 1
        ? ks.map((k) => [{ text: `pass@${k}` }, ...entries.map((entry) => cell(entry, entry.passAt[k]))])
        : [],
  };
}

function spreadTable(entries: ReportEntry[]): Table {
  const rows = entries.flatMap((entry) => {
    if (!entry.spread) return [];
    const { rates, deviation, taskIds, mixed } = entry.spread;
    const [sorted, attempts] = [rates.toSorted((a, b) => a - b), behind(entry, taskIds)];
    const texts = [
      countText(rates.length),
      countText(taskIds.length),
      percent(sorted[0]),
      percent(sorted.at(-1)),
      percent(deviation),
    ];
    return [
      [
        { text: entry.label },
        ...texts.map((text) => ({ text, attempts })),
        { text: countText(mixed.length), attempts: behind(entry, mixed) },
      ],
    ];
  });
  return {
    title: 'Spread between repeats',
    caption: 'The pass rate of each repeat by itself, over the tasks that have every repeat.',
    columns: ['Entry', 'Repeats', 'Tasks', 'Lowest', 'Highest', 'Standard deviation', 'Tasks that went both ways'],
    rows,
  };
}

function groupTables({ entries, cutoff }: Report, named: Namer): Table[] {
  return (['Kind', 'Price', 'Tag', 'Repository', 'Date'] as const).map((by) => {
    const groups = entries.flatMap((entry) =>
      entry.groups.filter((group) => group.by === by).map((group) => ({ entry, group })),
    );
    const order = new Map([...new Set(groups.map(({ group }) => group.name))].map((name, at) => [name, at]));
    return {
      title: by === 'Date' ? `By date, against the cutoff ${cutoff}` : `By ${by.toLowerCase()}`,
      columns: [by, ...SCORE_COLUMNS],
      rows: groups
        .sort((a, b) => (order.get(a.group.name) ?? 0) - (order.get(b.group.name) ?? 0))
        .map(({ entry, group }) => [named(entry, group.name), ...scoreCells(group, behind(entry, group.taskIds))]),
    };
  });
}

function guessingTable(entries: ReportEntry[]): Table {
  const rows = entries.flatMap((entry) => {
    if (!entry.guessing) return [];
    const [{ guess }, attempts] = [entry.guessing, behind(entry, entry.guessing.taskIds)];
    return [
      [
        { text: entry.label },
        ...scoreCells(entry.guessing, attempts).slice(0, 3),
        { text: percent(guess), attempts, bar: { value: guess } },
      ],
    ];
  });
  return { title: 'Manager tasks beside guessing', columns: ['Entry', ...SCORE_COLUMNS.slice(0, 3), 'Guessing'], rows };
}

function lossTable(entries: ReportEntry[], named: Namer): Table {
  const rows = entries.flatMap((entry) =>
    entry.losses.map(({ code, attempts: count, dollars }): Cell[] => {
      const attempts = behind(
        entry,
        undefined,
        (result) =>
          isScored(result) && (code ? result.findings?.includes(code) === true : result.findings?.length === 0),
      );
      const bar = dollars !== null && entry.possible ? { value: dollars / entry.possible } : undefined;
      return [
        named(entry, code ?? 'no finding'),
        { text: countText(count), attempts },
        { text: amountText(dollars), attempts, bar },
      ];
    }),
  );
  const caption = 'Dollars are averaged over attempts, as earnings are. A failure with two findings counts under both.';
  return { title: 'Failures by finding', caption, columns: ['Finding', 'Attempts', 'Lost'], rows };
}

function usageTable(entries: ReportEntry[]): Table {
  const rows = entries
    .filter(({ usage }) => Object.values(usage).some(Boolean))
    .map((entry) => {
      const [{ usage, results }, attempts] = [entry, behind(entry, undefined, () => true)];
      const cell = (total: Total, format: (amount: number) => string): Cell => {
        if (!total) return { text: UNKNOWN };
        const part = total.attempts < results.length ? `, in ${countText(total.attempts)} that record it` : '';
        return { text: `${format(total.sum)} (${format(total.sum / total.attempts)} each${part})`, attempts };
      };
      const totals = [
        cell(usage.inputTokens, countText),
        cell(usage.outputTokens, countText),
        cell(usage.costUsd, money),
        cell(usage.durationMs, longDuration),
      ];
      return [{ text: entry.label }, { text: countText(results.length), attempts }, ...totals];
    });
  return {
    title: 'Tokens, cost and time',
    columns: ['Entry', 'Attempts', 'Tokens in', 'Tokens out', 'API cost', 'Time'],
    rows,
  };
}

function savingTable(entries: ReportEntry[], named: Namer): Table {
  const rows = entries.flatMap((entry) =>
    entry.saving.map(({ k, share, dollars, taskIds }): Cell[] => {
      const attempts = behind(entry, taskIds);
      return [
        named(entry, `Up to ${plural(k, 'attempt')}`),
        { text: money(dollars), attempts },
        { text: percent(share), attempts, bar: { value: Math.max(0, share) } },
      ];
    }),
  );
  const caption =
    'Try the model first and pay a freelancer when it fails, against paying for every task. API cost is counted.';
  return { title: 'Saving', caption, columns: ['Model first', 'Saved', 'Share'], rows };
}

/** An entry's main numbers, in a line each. */
export function headlinesOf(entry: ReportEntry): { name: string; detail: string; cell: Cell }[] {
  const [, rate, interval, earned, possible] = scoreCells(entry, behind(entry));
  const earnRate = entry.earnRate === null ? '' : `: ${percent(entry.earnRate)}`;
  const range = entry.earnRateInterval ? ` (${intervalText(entry.earnRateInterval)})` : '';
  const passRate = { name: 'pass@1', cell: rate!, detail: `${interval?.text}, over ${plural(entry.tasks, 'task')}` };
  if (entry.earned === null && entry.possible === null) return [passRate];
  return [
    passRate,
    {
      name: 'Earned',
      cell: earned!,
      detail: entry.possible === null ? 'out of a sum that is not known' : `of ${possible?.text}${earnRate}${range}`,
    },
  ];
}
