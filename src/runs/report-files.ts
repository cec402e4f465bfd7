import { basename, extname, isAbsolute } from 'node:path';
import { badInput } from '../model/errors.ts';
import { headlinesOf, notesOf, tablesOf } from '../model/report-tables.ts';
import type { Report } from '../model/report.ts';

export const REPORT_FORMATS = ['json', 'csv', 'attempts-csv', 'markdown', 'html'] as const;
export type ReportFormat = (typeof REPORT_FORMATS)[number];

const BY_ENDING: Record<string, ReportFormat> = {
  '.json': 'json',
  '.csv': 'csv',
  '.md': 'markdown',
  '.html': 'html',
  '.htm': 'html',
};

export function formatOfFile(path: string): ReportFormat {
  const format = BY_ENDING[extname(path).toLowerCase()];
  if (format) return format;
  throw badInput('usage', `${path} does not end in .json, .csv, .md or .html. Rename it, or give --format.`);
}

export async function renderReport(report: Report, format: ReportFormat): Promise<string> {
  if (format === 'json') return `${JSON.stringify(report, null, 2)}\n`;
  if (format === 'markdown') return markdownOf(report);
  if (format !== 'html')
    return (await import('./report-csv.ts')).reportCsv(report, format === 'csv' ? 'scores' : 'attempts');
  // The page is for sharing, so a source's folder is left out.
  const entries = report.entries.map((entry) => ({
    ...entry,
    source: isAbsolute(entry.source) ? basename(entry.source) : entry.source,
  }));
  const { standalonePage } = await import('../host/standalone-page.ts');
  return standalonePage({ bundle: 'report-page', title: report.title, dataId: 'report', data: { ...report, entries } });
}

function markdownOf(report: Report): string {
  const plain = (text: string): string => text.replace(/\s+/g, ' ').replace(/[\\`*_[\]<>|&~#$]/g, '\\$&');
  const line = (cells: string[]): string => `| ${cells.map(plain).join(' | ')} |`;
  const list = (items: string[]): string => items.map((item) => `- ${plain(item)}`).join('\n');
  const headlines = report.entries
    .filter(({ tasks }) => tasks > 0)
    .map(
      (entry) =>
        `${entry.label}. ${headlinesOf(entry)
          .map(({ name, cell, detail }) => `${name} ${cell.text}, ${detail}.`)
          .join(' ')}`,
    );
  const sections = tablesOf(report).flatMap(({ title, caption = '', warnings = [], columns, rows }) => [
    `## ${plain(title)}`,
    plain(caption),
    list(warnings),
    [line(columns), line(columns.map(() => '---')), ...rows.map((row) => line(row.map(({ text }) => text)))].join('\n'),
  ]);
  return `${[`# ${plain(report.title)}`, list([...report.problems, ...headlines, ...notesOf(report)]), ...sections].filter(Boolean).join('\n\n')}\n`;
}
