import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { decisionPatch } from '../../src/formats/swe-lancer/decision.ts';
import { resolveTask } from '../../src/formats/tasks.ts';
import { tablesOf } from '../../src/model/report-tables.ts';
import { ReviewForm } from '../../src/model/review.ts';
import type { AttemptResult } from '../../src/model/run.ts';
import { driveRun } from '../../src/runs/drive.ts';
import { createRun, planRun, type RunRequest } from '../../src/runs/plan.ts';
import { renderReport } from '../../src/runs/report-files.ts';
import { buildReport, type ReportOptions } from '../../src/runs/report.ts';
import { resultOf } from '../../src/runs/result.ts';
import { exportSubmission } from '../../src/runs/submission.ts';
import { namedTasks } from '../../src/runs/task-list.ts';
import type { Store } from '../../src/store/store.ts';
import { saveValidation } from '../../src/validate/results.ts';
import { saveReview } from '../../src/validate/review-files.ts';
import { cli } from '../support/cli.ts';
import { CORPUS, folderWith } from '../support/files.ts';
import { newContext, newStore } from '../support/store.ts';
import { choiceTasks, modelServer } from './support.ts';

const HEADER = 'question_id,attempt_id,correct,input_tokens,output_tokens,reasoning_tokens,earned';
/** `110` is three attempts at a task, of which the first two passed. */
const csvOf = (...tasks: string[]) =>
  [
    HEADER,
    ...tasks.flatMap((marks, at) =>
      marks
        .split('')
        .map(
          (mark, n) =>
            `t${at + 1},${n},${mark === '1' ? 'True' : 'False'},1000,100,0,${mark === '1' ? (at + 1) * 100 : 0}.0`,
        ),
    ),
  ].join('\n');

async function reportOn(text: string | Uint8Array, options: ReportOptions = {}) {
  return buildReport(await newStore(), [join(await folderWith({ 'results.csv': text }), 'results.csv')], options);
}
const tasksOf = async (count: number) => (await namedTasks([await choiceTasks(count)])).tasks;

/** A run whose ledger has these results. In a task's text, p passed, f failed, e is an error and h passed with help. */
async function runWith(
  store: Store,
  marks: string[],
  request: Partial<RunRequest> = {},
  more: (n: number) => Partial<AttemptResult> = () => ({}),
) {
  const attempts = marks[0]?.length ?? 1;
  const tasks = request.tasks ?? (await tasksOf(marks.length || 1));
  const ledger = await createRun(
    store,
    await planRun({ baselines: ['nothing'], attempts, ...request, tasks }),
    'docker',
  );
  for (const { index, task, repeat } of marks.length > 0 ? ledger.slots : []) {
    const mark = marks[Math.floor(index / attempts)]![repeat]!;
    const verdict = mark === 'e' ? 'error' : mark === 'f' ? 'fail' : 'pass';
    const result = {
      task: task.id,
      repeat,
      verdict,
      passed: verdict === 'pass',
      helped: mark === 'h' || undefined,
      ...more(index),
    } as const;
    await ledger.append({ type: 'result', slot: index, timeMs: 0, result });
  }
  return ledger;
}

describe("SWE-Lancer's results.csv", () => {
  test('the report command gives the fields that scripts depend on', async () => {
    const [folder, tasks, store] = [
      await folderWith({ 'results.csv': csvOf('1', '0', '0', '0') }),
      await choiceTasks(4),
      await newStore(),
    ];
    const { json, exitCode } = await cli([
      'report',
      join(folder, 'results.csv'),
      '--tasks',
      tasks,
      '--store',
      store.folder,
      '--json',
    ]);
    expect(exitCode).toBe(0);
    const interval = [expect.closeTo(0.04559, 5), expect.closeTo(0.69936, 5)];
    expect(json).toMatchObject({ tasks: 4, passAt: { 1: 0.25 }, interval, earned: 100, possible: 1000 });
  });

  test('averages over attempts, and gives groups, guessing, spread and the saving', async () => {
    const options = { tasks: await tasksOf(3), cutoff: '2022-01', price: { input: 1000, output: 0 } };
    const { entries, passAt, earned, possible } = await reportOn(csvOf('1111', '1000', '0000'), options);
    expect(passAt).toEqual({ 1: expect.closeTo(1.25 / 3), 2: 0.5, 3: expect.closeTo(1.75 / 3), 4: 2 / 3 });
    const { method, groups, guessing, spread, saving, earnRate } = entries[0]!;
    expect([earned, possible, earnRate, method, guessing?.guess]).toEqual([150, 600, 0.25, 'bootstrap', 0.5]);
    expect(groups.map(({ name, taskIds, earned: part }) => `${name}: ${taskIds.join(' ')} $${part}`)).toEqual([
      'Manager: t1 t2 t3 $150',
      'Under $250: t1 t2 $150',
      '$250 to $999: t3 $0',
      'even: t2 $50',
      'odd: t1 t3 $100',
      'On or before the cutoff: t1 t2 $150',
      'After the cutoff: t3 $0',
    ]);
    expect(spread).toMatchObject({ rates: [2 / 3, 1 / 3, 1 / 3, 1 / 3], mixed: ['t2'] });
    // An attempt costs $1. With two tries: t1 takes 1, t2 takes 1.75 and passes half the time, and t3 takes 2.
    expect(saving.slice(0, 2).map(({ dollars }) => dollars)).toEqual([147, 200 - 4.75]);
  });

  test('says what it cannot know, and shows no zero for it', async () => {
    const unpriced = await reportOn(csvOf('11', '0'), { k: [5] });
    expect(unpriced).toMatchObject({ passAt: { 1: 0.5, 2: null, 5: null }, earned: 100, possible: null });
    expect(unpriced.entries[0]!.notes.join('\n')).toMatch(
      /fewer than 2 attempts.* t2.*\n.*price for t2.*\n.*API cost is not known/,
    );
    expect((await reportOn(csvOf('1', '1').replace('200.0', 'n/a'))).earned).toBeNull();
    const free = await renderReport(
      await reportOn(csvOf('1').replace('200.0', 'n/a').replace('100.0', 'n/a')),
      'markdown',
    );
    expect([/pass@1/.test(free), /Earn|Possible/.test(free)]).toEqual([true, false]);
    const empty = await reportOn(HEADER);
    expect(empty).toMatchObject({ tasks: 0, passAt: { 1: null }, interval: null, earned: null, possible: null });
    expect(await renderReport(empty, 'markdown')).toMatch(/no score[^]*\| 0 \| not known/);
    expect((await reportOn(csvOf('11', '11'))).interval).toEqual([expect.closeTo(0.3424, 4), 1]);
  });

  const clean = csvOf('101', '001', '000', '110').replaceAll('t4', '14268');
  const rows = clean.split('\n');
  test.each([
    [
      'a BOM, CRLF and capitals',
      `\ufeff${clean.replaceAll('\n', '\r\n').replace(/True|False|question_id/g, (word) => word.toUpperCase())}`,
    ],
    ['semicolons and decimal commas', clean.replaceAll(',', ';').replaceAll('.0', ',00')],
    ['UTF-16 and tabs', Buffer.from(`\ufeff${clean.replaceAll(',', '\t')}`, 'utf16le')],
    ['a title, empty rows and a total', `My run\n\n${clean}\n,,,,,,\nTotal,,5,,,,1200\n`],
    ['its rows sorted', [rows[0], ...rows.slice(1).toReversed()].join('\n')],
    ['an id taken for a number', clean.replace('14268', '"14,268"').replace('14268', '14268.0')],
    ['a row twice', `${clean}\n${rows[1]}`],
  ])('reads the same with %s', async (_how, text) => {
    const numbers = async (saved: string | Uint8Array) => {
      const { passAt, interval, earned, entries, problems, taskList } = await reportOn(saved);
      return [passAt, interval, earned, entries[0]!.spread!.rates, problems, taskList.map(({ id }) => id).sort()];
    };
    expect(await numbers(text)).toEqual(await numbers(clean));
  });

  test('names each row that it cannot count', async () => {
    const { problems, tasks } = await reportOn(`${csvOf('1')}\nt1,0,False,1,1,0,0\nt2,0,maybe,1,1,0,0`);
    expect([tasks, problems]).toEqual([
      1,
      [expect.stringMatching(/Row 3 .*Row 2 gives attempt 0 of t1/), expect.stringMatching(/Row 4 .*"maybe"/)],
    ]);
    await expect(reportOn('a,b\n1,2')).rejects.toThrow('no header row with question_id');
  });

  test('takes a system error from the run.log beside it, and links the attempt', async () => {
    const log =
      "{'event': 'Evaluating task with ID t2 and variant ic_swe'}\n{'event': 'RolloutSystemError: no computer'}\n";
    const [store, folder] = [
      await newStore(),
      await folderWith({ 'results.csv': csvOf('1', '0'), 't2_abc/run.log': log }),
    ];
    const { errors, rate, results } = (await buildReport(store, [folder])).entries[0]!;
    expect([rate, errors.asZero.rate, errors.tasksLeftOut, store.attempts.has(results[1]!.attempt!)]).toEqual([
      1,
      0.5,
      ['t2'],
      true,
    ]);
  });
});

describe('our own runs', () => {
  test('reviews reject a task by the rule that is asked for', async () => {
    const store = await newStore();
    const { id, manifest } = await runWith(store, ['p', 'f']);
    const task = await resolveTask(manifest.tasks[1]!.path);
    for (const [reviewer, fairness] of Object.entries({ a: 0, b: 0, c: 3 }))
      await saveReview(task, { reviewer }, ReviewForm.parse({ clarity: 0, fairness, fixTime: 'more' }));
    const rejectedBy = async (...flags: string[]) =>
      (await cli(['report', id, '--json', '--store', store.folder, ...flags])).json.entries[0].withoutRejected
        ?.rejected ?? [];
    expect(await rejectedBy()).toEqual([{ id: 't2', reason: '1 of 3 reviews found: unfair tests (3)' }]);
    expect(await rejectedBy('--review-rule', 'majority')).toEqual([]);
  });

  test('errors, helped attempts and rejected tasks stand apart, and each number has its attempts', async () => {
    const store = await newStore();
    const findings = (n: number) => (n === 1 ? { findings: ['loop', 'empty-patch'] } : n > 5 ? { findings: [] } : {});
    const { id, manifest } = await runWith(store, ['pf', 'ee', 'hp', 'ff'], {}, findings);
    for (const [at, taskHash] of [
      [3, manifest.tasks[3]!.taskHash],
      [0, 'an earlier version'],
    ] as const) {
      const found = {
        findings: [{ code: 'solution-fails' as const, message: '', key: 'k', dependsOn: ['solution:earlier'] }],
        unchecked: [],
        tests: [],
      };
      await saveValidation(store, {
        ...manifest.tasks[at]!,
        taskHash,
        formatVersion: 1,
        time: '',
        level: 'full',
        repeats: 1,
        ...found,
      });
    }
    const report = await buildReport(store, [id]);
    expect(report.entries[0]).toMatchObject({
      tasks: 3,
      rate: 0.5,
      earned: 350,
      possible: 800,
      errors: { attempts: 2, tasksLeftOut: ['t2'], asZero: { tasks: 4, rate: 0.375, possible: 1000 } },
      withoutRejected: { rate: 0.75, rejected: [{ id: 't4', reason: 'Validation found: solution-fails' }] },
      apart: { tasks: 1, rate: 1 },
      losses: [
        { code: null, attempts: 2, dollars: 400 },
        { code: 'loop', dollars: 50 },
        { code: 'empty-patch', dollars: 50 },
      ],
    });
    const tables = tablesOf(report);
    expect(tables[0]!.rows.map((row) => row[2]!.attempts!().length)).toEqual([5, 7, 3, 1]);
    const numbers = tables.filter(({ long }) => !long).flatMap(({ rows }) => rows.flatMap((row) => row.slice(1)));
    expect(numbers.filter(({ text, attempts }) => /\d/.test(text) && !attempts)).toEqual([]);
    const again = (await reportOn(await renderReport(report, 'attempts-csv'))).entries[0]!;
    expect([again.rate, again.errors.attempts, again.apart.tasks]).toEqual([0.5, 2, 1]);
  });

  test('a run with no result yet says so', async () => {
    const store = await newStore();
    const { entries, passAt } = await buildReport(store, [(await runWith(store, [])).id]);
    expect([passAt, entries[0]!.notes]).toEqual([
      { 1: null },
      [expect.stringContaining('no score'), expect.stringContaining('not finished')],
    ]);
  });

  test('two runs are paired by task, with a warning for whatever else differs', async () => {
    const [store, tasks] = [await newStore(), await tasksOf(8)];
    const before = await runWith(store, 'p p f f f f f e'.split(' '), { tasks });
    const after = await runWith(store, 'p f p p p p f p'.split(' '), { tasks, baselines: ['solution'] });
    for (const [ledger, digest] of [
      [before, 'sha256:a'],
      [after, 'sha256:b'],
    ] as const)
      await ledger.append({ type: 'image', task: 't3', digest });
    const repeated = await runWith(store, 'pp pp pf pf pf ff ff ff'.split(' '), { tasks });
    const { comparisons } = await buildReport(store, [before.id, `${after.id}#1`, repeated.id]);
    expect(comparisons[0]).toMatchObject({
      gained: ['t3', 't4', 't5', 't6'],
      lost: ['t2'],
      difference: 3 / 7,
      p: expect.closeTo(0.375),
    });
    expect(comparisons[0]!.warnings).toEqual([
      'Left out, for having a result in only one of the two: 1 task.',
      'Harness differs: nothing, then solution.',
      'The image differs in 1 task: t3.',
    ]);
    expect(comparisons[1]).toMatchObject({
      difference: 1.5 / 7,
      p: 0.25,
      method: expect.stringContaining('permutation'),
    });
  });

  test('with and without the user tool differ in that alone', async () => {
    const store = await newStore();
    const agent = { model: 'openai/m', baseUrl: (await modelServer([])).baseUrl };
    const plan = await planRun({ tasks: await tasksOf(1), agents: [agent, { ...agent, userTool: false }] });
    const { entries, comparisons } = await buildReport(store, [(await createRun(store, plan, 'docker')).id]);
    expect([entries[1]!.label, comparisons[0]!.warnings]).toEqual([
      'openai/m, no user tool',
      ['User tool differs: on, then off.'],
    ]);
  });

  test('visible and held-out scores are side by side, with their range over builds', async () => {
    const store = await newStore();
    const summary = await store.attempts.create({ attempter: { type: 'patch' } });
    const { id } = await runWith(store, ['ff'], {}, (n) => {
      const cases = [
        { id: 'a', set: 'visible', score: 90 },
        { id: 'b', set: 'held-out', score: 20 + 40 * n },
      ];
      const { visible, heldOut, gapClosed } = resultOf(
        summary,
        { task: 't1', repeat: n },
        { grading: { verdict: 'fail', reason: '', tests: [], cases, scores: { gapClosed: 30 * n - 10 } } },
      );
      return { visible, heldOut, gapClosed };
    });
    const table = tablesOf(await buildReport(store, [id])).find(({ title }) => title.includes('held-out'));
    expect(table!.rows[0]!.map(({ text }) => text)).toEqual([
      't1',
      '2',
      '90.0 (90.0 to 90.0)',
      '40.0 (20.0 to 60.0)',
      '5.0 (-10.0 to 20.0)',
    ]);
  });

  test('both exports grade the same again, and a later verdict is said and not counted', async () => {
    const [context, tasks, out] = [await newContext(), await tasksOf(2), await folderWith()];
    const { store } = context;
    const run = async (patches: string[]) =>
      driveRun(context, (await createRun(store, await planRun({ tasks, patches }), 'local')).id);
    const first = await run([await folderWith({ 't1.diff': decisionPatch('2'), 't2.diff': decisionPatch('1') })]);
    const lancer = await exportSubmission(store, first.id, { format: 'swe-lancer', out, name: '../Team/One' });
    const bench = await exportSubmission(store, first.id, { format: 'swe-bench', out: join(out, 'preds.jsonl') });
    expect(lancer.path).toBe(join(out, 'submissions', '_._Team_One'));
    expect(await readFile(join(lancer.path, 'submission_details.txt'), 'utf8')).toBe('submitter_name: ../Team/One\n');
    const again = await buildReport(store, [(await run([lancer.path, bench.path])).id]);
    expect(again.entries.map(({ earned, tasks: count }) => [earned, count])).toEqual([
      [100, 2],
      [100, 2],
    ]);

    const journal = await store.attempts.open(first.attempts.get(1)!);
    await journal.append({ kind: 'grading', actor: 'system', grading: { verdict: 'pass', reason: '', tests: [] } });
    const [measured, latest] = [
      await buildReport(store, [first.id]),
      await buildReport(store, [first.id], { latest: true }),
    ];
    expect([measured.earned, latest.earned]).toEqual([100, 300]);
    expect(measured.entries[0]!.notes.join()).toContain('another verdict: t2');
  });
});

test("a task's text stays text in Markdown, CSV and HTML", async () => {
  const report = await reportOn(`${HEADER}\n"=1+1|<img src=x></script>[a](b)",0,True,1,1,0,5`);
  expect(await renderReport(report, 'markdown')).toContain('| =1+1\\|\\<img src=x\\>\\</script\\>\\[a\\](b) |');
  expect(await renderReport(report, 'attempts-csv')).toContain(`\r\n"'=1+1`);
  expect(await renderReport(report, 'html')).not.toContain('<img src=x');
});

test("SWE-bench's summary of a run", async () => {
  const summary = {
    schema_version: 2,
    resolved_ids: ['a'],
    unresolved_ids: ['b'],
    empty_patch_ids: ['c'],
    error_ids: ['d'],
    incomplete_ids: ['e'],
  };
  const folder = await folderWith({ 'model.run.json': JSON.stringify(summary) });
  const { entries } = await buildReport(await newStore(), [join(folder, 'model.run.json')]);
  expect(entries[0]).toMatchObject({ tasks: 3, rate: 1 / 3, earned: null, errors: { asZero: { rate: 0.2 } } });
});

describe.skipIf(!CORPUS)('real files of the corpus', () => {
  const entriesOf = async (path: string) => (await buildReport(await newStore(), [join(CORPUS!, path)])).entries;

  test("SWE-bench's logs score as their own report.json does", async () => {
    const [entry] = await entriesOf('swebench/logs');
    expect(entry!.tasks).toBeGreaterThan(10);
    for (const { task, passed } of entry!.results) {
      const official = JSON.parse(await readFile(join(CORPUS!, 'swebench/logs', task, 'report.json'), 'utf8'));
      expect(passed, task).toBe(official[task].resolved);
    }
  });

  test("an Inspect log's epochs are attempts at one task", async () => {
    const [entry] = await entriesOf('trajectories/inspect/two-epochs.eval');
    expect(Object.keys(entry!.passAt)).toEqual(['1', '2']);
    expect(entry!.attempts).toBe(2 * entry!.tasks);
  });

  test('a Harbor trial', async () => {
    const [entry] = await entriesOf('harbor/trial/result.json');
    expect(entry!.results).toMatchObject([{ verdict: 'pass' }]);
  });
});
