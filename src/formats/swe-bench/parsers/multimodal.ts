import stripAnsi from 'strip-ansi';
import { at, list, parseJson, string } from '../../../model/loose-json.ts';
import { indentOf, Outline, type Finding, type LogParser } from './lines.ts';

const oneLine = (text: string): string => text.replace(/\s+/g, ' ').trim();

/** For runners that name only what failed. Each pattern's first group is the name. */
function failuresOnly(patterns: RegExp[], tidy: (name: string) => string = (name) => name): LogParser {
  return (log) =>
    patterns.flatMap((pattern) => [...log.matchAll(pattern)].map(([, name = '']): Finding => [tidy(name), 'failed']));
}

export const eslint = failuresOnly([/\s{2}\d+\)([^]*?)\s+.*Error/g], oneLine);
export const marked = failuresOnly([/^\d+\)[^\S\n](.*)/gm], (name) => name.trim());
export const chartJs: LogParser = (log, origin) =>
  failuresOnly([/Chrome\s[\d.]+ \(.+?\) (.*)FAILED$/gm])(stripAnsi(log), origin);
export const bpmnJs = failuresOnly([
  /2KPhantomJS\s[\d.]+\s\(Linux\s(?:[\d.]+|x86_64)\)\s(.*)FAILED\n/g,
  /Chrome\sHeadless\s.*\s\(Linux\sx86_64\)\s(.*)FAILED\n/g,
  /HeadlessChrome\s[\d.]+\s\(Linux\s[\d.]+\)\s(.*)FAILED\n/g,
]);
export const openlayers = failuresOnly(
  [
    /Chrome\s(?:Headless\s)?[\d.]+\s\(Linux\s\S+\)\s(.*)FAILED\n/g,
    /^\s{2}\d+\)([^]*?)Error:/gm,
    /^case\s(.*):\smismatch/gm,
  ],
  oneLine,
);

/** Jest's line for a whole file. */
export const jestFiles: LogParser = (log) =>
  [...log.matchAll(/^(PASS|FAIL)[^\S\n](?:(.*)\s\([\d.]+(?:ms| ?s)\)|(.*))/gm)].map(
    ([, word, timed, plain]): Finding => [timed ?? plain ?? '', word === 'PASS' ? 'passed' : 'failed'],
  );

/** A file that passes on a retry counts as passed, wherever its failure is printed. */
export const grommet: LogParser = (log, origin) => {
  const findings = [...jestFiles(log, origin)].map(([name, status]): Finding => [name.trim(), status]);
  return [...findings, ...findings.filter(([, status]) => status === 'passed')];
};

export const calypso: LogParser = function* (log) {
  const outline = new Outline();
  for (const run of log.split(' ./node_modules/.bin/jest ').slice(1)) {
    for (const line of run.split('\n')) {
      if (/^(Test Suites| {2}● )/.test(line)) break;
      const [, mark, name] = /^\s*([✓✕])\s(.*?)(?:\(\d+ms\))?$/.exec(line) ?? [];
      if (mark) yield [`${outline.titles.join(' - ')} - ${name}`.trim(), mark === '✓' ? 'passed' : 'failed'];
      else outline.enter(line);
    }
  }
};

/** The datasets' names have only the nearest suite. */
export const highlightjs: LogParser = function* (log) {
  let suite = '';
  for (const line of (log.split(/\n[ \t]*\d+ passing/)[0] ?? '').split('\n')) {
    const [, mark, name = ''] = /^\s*([✓✔]|\d+\))(.*)/.exec(line) ?? [];
    if (mark) yield [suite + name.replace(/\(\d+ms\)/g, '').trim(), mark.endsWith(')') ? 'failed' : 'passed'];
    else if (line.startsWith('  ')) suite = `${line.trim()}.`;
  }
};

function* mochaJson(log: string, command: string, order: ('passes' | 'failures')[]): Iterable<Finding> {
  for (const run of log.split(command).slice(1)) {
    const report = parseJson(
      run.slice(Math.max(run.search(/\{\s*"stats"/), run.indexOf('{')), run.lastIndexOf('}') + 1),
    );
    for (const group of order) {
      for (const test of list(at(report, group))) {
        yield [string(at(test, 'fullTitle')) ?? '', group === 'passes' ? 'passed' : 'failed'];
      }
    }
  }
}

export const prismjs: LogParser = (log) =>
  mochaJson(log, './node_modules/.bin/mocha tests/run.js --reporter json', ['failures', 'passes']);

export const lighthouse: LogParser = function* (log, origin) {
  const version = origin.version ?? '';
  if (parseFloat(version) < 3) {
    // The datasets keep JSON's escapes in these names.
    for (const [name, status] of mochaJson(log, './node_modules/.bin/mocha --reporter json', ['passes', 'failures'])) {
      yield [JSON.stringify(name).slice(1, -1), status];
    }
  } else if (!['9.5', '10.0', '10.2'].includes(version)) yield* jestFiles(log, origin);
  else {
    for (const run of log.split(/running\s\d+\stest\sfiles/).slice(1)) {
      const outline = new Outline();
      for (const line of (run.split(/\d+\spassing/)[0] ?? '').trim().split('\n')) {
        const [, mark, timed, plain = timed ?? ''] = /^(✔|\d+\))\s(?:(.*)\s\(\d+ms\)|(.*))/.exec(line.trim()) ?? [];
        if (mark) yield [[...outline.titles, plain].join(' - '), mark === '✔' ? 'passed' : 'failed'];
        else outline.enter(line);
      }
    }
  }
};

const nextWithCypress: LogParser = function* (log) {
  const [, ...parts] = log.split(/Running:.*\)\n{3}\s{2}(.*)\n/);
  for (let index = 0; index < parts.length; index += 2) {
    const [suite, text = ''] = [parts[index], parts[index + 1]];
    for (const [, name = ''] of text.matchAll(/^\s{4}\d+\)\s(.*)/gm)) yield [`${suite}: ${name.trim()}`, 'failed'];
    for (const [, name = ''] of text.matchAll(/^\s{4}✓\s(.*)\(/gm)) yield [`${suite}: ${name.trim()}`, 'passed'];
  }
};

export const next: LogParser = function* (log, origin) {
  if (origin.version === '1.27') return yield* nextWithCypress(log, origin);
  const outline = new Outline();
  const withoutAssertions = stripAnsi(log).replace(/AssertionError:\s+#[^]*?\n\n/g, '');
  for (const run of withoutAssertions.split(' xvfb-run ').slice(1)) {
    for (const line of (run.split('Starting browser Chrome').at(-1) ?? '').split('\n')) {
      if (line.startsWith('TOTAL')) break;
      if (/^\s*(ERROR|LOG|WARN|Check|in)/.test(line)) continue;
      const [, mark, name = ''] = /(✗)\s*(.*)/.exec(line) ?? /(✓)\s*(.*)/.exec(line) ?? [];
      if (mark) yield [[...outline.titles, name].join(' - '), mark === '✓' ? 'passed' : 'failed'];
      else outline.enter(line);
    }
  }
};

/** Mocha's list of failures, in which each suite's title is indented further, among data that the tests print. */
export const p5js: LogParser = function* (log) {
  const open = new Set<string>();
  const kept = stripAnsi(log)
    .split('\n')
    .filter((whole) => {
      const line = whole.trimEnd();
      if (/[[{]$/.test(line)) open.add(line.endsWith('{') ? '}' : ']');
      else if (!open.delete(line)) return open.size === 0 && !/^(\{.*\}|\[.*\])$/.test(line);
      return false;
    });
  const text = kept.join('\n').replace(/<(\w+)>[^]*?<\/\1>/g, '');
  for (const [, title = ''] of text.matchAll(/^\s*\d+\)([^]{0,1000}?):/gm)) {
    const lines = title.split('\n');
    const nested = lines.every((line, index) => indentOf(line) > indentOf(lines[index - 1] ?? ''));
    if (nested) yield [lines.map((line) => line.trim()).join(':'), 'failed'];
  }
};

/** Temporary files are numbered in the order in which they appear. */
export const quarto: LogParser = function* (log) {
  const temporary = new Map<string, number>();
  const seen = new Set<string>();
  for (let line of log.split('\n')) {
    if (/ERRORS|failures:/.test(line)) return;
    if (!/\[(smoke|unit)\]/.test(line)) continue;
    for (const pattern of [/\/tmp\/\w+\.qmd/g, /\/tmp\/\w+\//g]) {
      const path = line.match(pattern)?.[0];
      if (path === undefined) continue;
      if (!temporary.has(path)) temporary.set(path, temporary.size);
      line = line.replace(pattern, `/tmp/${temporary.get(path)}`);
    }
    const summary = ['passed', 'failed', 'steps'].every((word) => line.includes(word));
    if (summary || /^test result:|34mINFO/.test(line)) continue;
    const name = (line.split('...')[0] ?? '').trim();
    if (line.includes('32mok')) yield [name, 'passed'];
    else if (line.includes('31mFAILED') || !seen.has(name)) yield [name, 'failed'];
    seen.add(name);
  }
};
