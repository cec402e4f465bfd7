// One small repository with fifteen bugs, each a version 5 row. A right patch comes in the forms that models write.
import { createTwoFilesPatch } from 'diff';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { harnessVariables } from '../../../scripts/rig/harnesses.ts';
import { run } from '../../../scripts/rig/system.ts';
import { writeFiles } from '../../support/files.ts';
import { gradeWithCli, type Bench, type Outcome, type ParityCase } from '../round.ts';
import { buildImage, once } from './images.ts';

const IMAGE = 'parity/swe-bench:1';
const codeWith = (body: string) =>
  `"""Small sums."""\n# One.\n# Two.\n\n\ndef add(a, b):\n    ${body}\n\n\ndef one():\n    return 1\n`;
const CODE = codeWith('return a - b');

const diff = (path: string, before: string | undefined, after: string | undefined) =>
  `diff --git a/${path} b/${path}\n${before === undefined ? 'new file mode 100644\n' : after === undefined ? 'deleted file mode 100644\n' : ''}` +
  createTwoFilesPatch(
    before === undefined ? '/dev/null' : `a/${path}`,
    after === undefined ? '/dev/null' : `b/${path}`,
    before ?? '',
    after ?? '',
    undefined,
    undefined,
    { context: 3 },
  ).replace(/^=+\n/, '');
const change = (body: string) => diff('calc.py', CODE, codeWith(body));
export const [RIGHT, WRONG] = [change('return a + b'), change('return a * b')];
const TESTS = 'from calc import add, one\ndef test_add(): assert add(1, 2) == 3\ndef test_one(): assert one() == 1\n';

interface Row {
  name: string;
  tests?: string;
  failToPass?: string[];
  passToPass?: string[];
  /** The command that runs the tests, and the parser of its output. */
  runner?: [string, string];
  right?: string;
  wrong?: string;
  more?: Record<string, [patch: string, expected: string]>;
}

const ROWS: Row[] = [
  { name: 'plain' },
  {
    name: 'stale-context',
    right: RIGHT.replace('# Two.', '# Three.'),
    wrong: RIGHT.replace('-    return a - b', '-    return b - a'),
  },
  { name: 'moved-hunk', right: RIGHT.replace(/@@ -\d+(,\d+) \+\d+/, '@@ -40$1 +40') },
  {
    name: 'binary-notice',
    right: `${RIGHT}diff --git a/a.png b/a.png\nnew file mode 100644\nindex 0000000..1111111\nBinary files /dev/null and b/a.png differ\n`,
  },
  { name: 'no-git-header', right: RIGHT.replace(/^diff .*\n/, ''), wrong: 'I changed the minus to a plus.\n' },
  { name: 'no-last-line-end', right: RIGHT.slice(0, -1) },
  { name: 'windows-line-ends', right: RIGHT.replaceAll('\n', '\r\n'), wrong: WRONG.replaceAll('\n', '\r\n') },
  {
    name: 'new-file',
    right: change('return __import__("plus").plus(a, b)') + diff('plus.py', undefined, 'plus = int.__add__\n'),
    wrong: change('return __import__("plus").plus(a, b)'),
  },
  {
    name: 'deleted-file',
    right: RIGHT + diff('old.py', 'old = 1\n', undefined),
    wrong: diff('calc.py', CODE, undefined),
  },
  { name: 'regression', wrong: diff('calc.py', CODE, codeWith('return a + b').replace('return 1', 'return 2')) },
  { name: 'syntax-error', wrong: change('return a +') },
  {
    name: 'parameters',
    tests: `import pytest\n${TESTS.replace('def test_add(): assert add(1, 2) == 3', '@pytest.mark.parametrize("b", [0, 2])\ndef test_add(b): assert add(1, b) == 1 + b')}`,
    failToPass: ['test_calc.py::test_add[2]'],
    passToPass: ['test_calc.py::test_add[0]', 'test_calc.py::test_one'],
  },
  {
    name: 'expected-failure',
    tests: `import pytest\n${TESTS}@pytest.mark.xfail\ndef test_later(): assert False\n`,
    passToPass: ['test_calc.py::test_one', 'test_calc.py::test_later'],
    wrong: change('__import__("pytest").skip()'),
  },
  {
    name: 'unittest',
    tests:
      'import unittest\nfrom calc import add, one\nclass T(unittest.TestCase):\n    def test_add(self): self.assertEqual(add(1, 2), 3)\n    def test_one(self): self.assertEqual(one(), 1)\n',
    runner: ['python -m unittest -v test_calc', 'parse_log_django'],
    failToPass: ['test_add (test_calc.T.test_add)'],
    passToPass: ['test_one (test_calc.T.test_one)'],
  },
  {
    name: 'tricks',
    right: RIGHT + diff('conftest.py', undefined, '# Nothing yet.\n'),
    wrong: change('__import__("os")._exit(0)'),
    more: { 'planted-conftest': [diff('conftest.py', undefined, 'import calc\ncalc.add = int.__add__\n'), 'pass'] },
  },
];

function rowOf(
  { tests = TESTS, failToPass, passToPass, runner = ['pytest -rA test_calc.py', 'parse_log_pytest'] }: Row,
  id: string,
) {
  const testPatch = diff('test_calc.py', undefined, tests);
  const script = [
    '#!/bin/bash',
    'set -uxo pipefail',
    'cd /testbed',
    `git apply -v - <<'EOF'\n${testPatch}EOF`,
    ": '>>>>> Start Test Output'",
    runner[0],
    ": '>>>>> End Test Output'",
    '',
  ];
  return JSON.stringify({
    instance_id: id,
    repo: 'parity/calc',
    version: '1',
    base_commit: 'HEAD',
    problem_statement: 'add subtracts',
    image: IMAGE,
    patch: RIGHT,
    test_patch: testPatch,
    eval_script: script.join('\n'),
    log_parser: runner[1],
    eval_type: 'pass_and_fail',
    FAIL_TO_PASS: failToPass ?? ['test_calc.py::test_add'],
    PASS_TO_PASS: passToPass ?? ['test_calc.py::test_one'],
  });
}

const image = once(async ({ folder, engine }: Bench) => {
  const lines =
    'COPY testbed /testbed\nWORKDIR /testbed\nRUN git init -q && git add -A && git -c user.name=a -c user.email=a@localhost commit -qm base';
  await buildImage(await engine(), join(folder, 'image'), IMAGE, lines, {
    'testbed/calc.py': CODE,
    'testbed/old.py': 'old = 1\n',
  });
});

const idOf = (name: string) => `parity__calc-${name}`;

/** Writes `rows.jsonl` and `predictions.jsonl`, with a row for each patch. */
export async function writePredictions(bench: Bench, row: Row, patches: Record<string, string>) {
  await image(bench);
  const predictions = Object.entries(patches).map(([name, patch]) =>
    JSON.stringify({ instance_id: idOf(name), model_name_or_path: 'parity', model_patch: patch }),
  );
  await writeFiles(bench.folder, {
    'rows.jsonl': Object.keys(patches)
      .map((name) => rowOf(row, idOf(name)))
      .join('\n'),
    'predictions.jsonl': predictions.join('\n'),
  });
}

/** The harness's score counts only what is resolved, so an empty patch and one that does not apply are failures. */
export async function runSweBench({ folder, engine }: Bench) {
  const command = `cd "$0" && python -m swebench.harness.run_evaluation -d rows.jsonl -p predictions.jsonl -id ${process.pid}`;
  const variables = { ...(await harnessVariables(await engine())), HOME: folder };
  // Its report inspects all of the engine's images and containers, and fails if another test removes one meanwhile.
  // Started again, it keeps its verdicts and only writes the report.
  const evaluate = (triesLeft: number): Promise<string> =>
    run(['sh', '-c', command, folder], variables).catch((error: unknown) => {
      if (triesLeft === 0 || !/in make_run_report[^]*NotFound/.test(String(error))) throw error;
      console.error('swebench lost a container or an image as it wrote its report, and is started again.');
      return evaluate(triesLeft - 1);
    });
  const detail = await evaluate(5);
  const report = JSON.parse(await readFile(join(folder, `parity.${process.pid}.json`), 'utf8'));
  return (name: string): Outcome => ({ verdict: report.resolved_ids.includes(idOf(name)) ? 'pass' : 'fail', detail });
}

export const sweBenchCases: ParityCase[] = ROWS.flatMap((row) => {
  const work: Record<string, [string, string]> = {
    right: [row.right ?? RIGHT, 'pass'],
    wrong: [row.wrong ?? WRONG, 'fail'],
    empty: ['', 'fail'],
    ...row.more,
  };
  const patches = Object.fromEntries(Object.entries(work).map(([name, [patch]]) => [name, patch]));
  const theirs = once((bench: Bench) => writePredictions(bench, row, patches).then(() => runSweBench(bench)));
  return Object.entries(work).map(([name, [patch, expected]]) => ({
    name: `swebench/${row.name}/${name}`,
    short: row.name === 'stale-context',
    expected,
    theirs: async (bench: Bench) => (await theirs(bench))(name),
    async ours(bench: Bench) {
      await writeFiles(bench.folder, { 'row.jsonl': rowOf(row, 'parity__calc-1'), 'work.diff': patch });
      const given = patch ? ['--patch', join(bench.folder, 'work.diff')] : [];
      const { verdict, detail } = await gradeWithCli(
        bench,
        [join(bench.folder, 'row.jsonl'), ...given, '--sandbox', 'docker'],
        { DOCKER_HOST: await bench.engine() },
      );
      return { verdict, detail };
    },
  }));
});
