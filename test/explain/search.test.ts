import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { valuesIn } from '../../src/explain/assertion.ts';
import { editsBetween, withEdits, type Files } from '../../src/explain/edits.ts';
import { findCause } from '../../src/explain/find-cause.ts';
import { shrink } from '../../src/explain/shrink.ts';
import { summaryOf } from '../../src/explain/summary.ts';

const SEEDED = { seed: 17, numRuns: 300 };
type Tree = Record<string, string | undefined>;

const filesOf = (tree: Tree, paths: string[]): Files =>
  new Map(paths.map((path) => [path, tree[path] === undefined ? undefined : { text: tree[path], mode: 'file' }]));
const treeOf = (files: Files): Tree => Object.fromEntries([...files].map(([path, version]) => [path, version?.text]));

/** Searches with a grader that is a function of the files' texts. Each side is given as its changes to `base`. */
async function search({ base, own, solution, earlier = [], grader, issue = '', spec = '', scratch = [] }) {
  const paths = Object.keys(Object.assign({}, base, own, solution));
  const side = (changes: Tree) => filesOf({ ...base, ...changes }, paths);
  const graded = new Map<string, Tree>();
  const gradingOf = (tree: Tree, repeat = 0) => {
    const result = grader(tree, repeat);
    return {
      verdict: result === true ? 'pass' : 'fail',
      cause: result === 'build' ? result : undefined,
      reason: '',
      tests: [],
    };
  };
  const finding = await findCause(
    {
      base: side({}),
      own: side(own),
      reference: solution && side(solution),
      earlier: earlier.map((changes, step) => ({ step, files: side(changes) })),
      scratch: new Set(scratch),
      grading: gradingOf({ ...base, ...own }),
      texts: {
        issue,
        grader: [{ name: 'a.spec.ts', text: spec }],
        inSnapshot: async (text) => Object.values(base).join().includes(text),
      },
    },
    {
      async grade(files, _what, repeat = 0) {
        graded.set(JSON.stringify([treeOf(files), repeat]), treeOf(files));
        return gradingOf(treeOf(files), repeat);
      },
      beforeWriting: async () => side(earlier[0] ?? {}),
      found: async () => {},
    },
  );
  const at = (edits) => edits?.map(({ path, own: [line] }) => `${path}:${line + 1}`);
  const repaired = finding.repair && treeOf(finding.repair.files);
  return {
    ...finding,
    culprits: at(finding.culprits),
    edits: at(finding.repair?.edits),
    repaired,
    graded: [...graded.values()],
  };
}

describe('the edits between two sides', () => {
  const text = fc
    .array(fc.constantFrom('a\n', 'b\n', 'c\n', 'd\r\n', '}\n', '\n', 'e'), { maxLength: 12 })
    .map((lines) => lines.join(''));
  const tree = fc.record({ x: fc.option(text, { nil: undefined }), y: text });

  it('lead to the reference when all are applied, whatever the sides are', () => {
    fc.assert(
      fc.property(tree, tree, tree, (...trees) => {
        const [base, own, reference] = trees.map((each) => filesOf(each, ['x', 'y']));
        expect(treeOf(withEdits(own, editsBetween(base, own, reference)))).toEqual(treeOf(reference));
        expect(editsBetween(base, own, own)).toEqual([]);
        expect(editsBetween(base, own, base).every(({ kind }) => kind === 'take-out')).toBe(true);
        expect(editsBetween(base, base, reference).every(({ kind }) => kind === 'put-in')).toBe(true);
      }),
      SEEDED,
    );
  });
});

describe('shrinking', () => {
  const edits = fc
    .array(
      fc.record({ kind: fc.constantFrom('take-out', 'put-in', 'replace'), path: fc.constantFrom('a', 'b', 'c') }),
      { minLength: 1, maxLength: 40 },
    )
    .map((all) => all.toSorted((a, b) => a.path.localeCompare(b.path)));

  it('finds just the edits that are needed, in gradings that grow with the logarithm of the rest', async () => {
    await fc.assert(
      fc.asyncProperty(edits, fc.array(fc.nat(), { minLength: 1, maxLength: 3 }), async (all, picks) => {
        const needed = all.filter((_, at) => picks.some((pick) => pick % all.length === at));
        const asked = new Set();
        const found = await shrink(all, async (some) => {
          asked.add(some.map((edit) => all.indexOf(edit)).join());
          return needed.every((edit) => some.includes(edit));
        });
        expect(found.map((edit) => all.indexOf(edit))).toEqual(needed.map((edit) => all.indexOf(edit)));
        expect(asked.size).toBeLessThanOrEqual(needed.length * (2 * Math.log2(all.length) + 7));
      }),
      SEEDED,
    );
  });

  it('ends on edits that work, none of which can go, however the grader behaves', async () => {
    await fc.assert(
      fc.asyncProperty(edits, fc.func(fc.boolean()), async (all, answer) => {
        const works = (some) => some.length === all.length || answer(some.map((edit) => all.indexOf(edit)).join());
        const found = await shrink(all, async (some) => works(some));
        expect(works(found)).toBe(true);
        for (const edit of found.length > 1 ? found : [])
          expect(works(found.filter((other) => other !== edit))).toBe(false);
      }),
      SEEDED,
    );
  });
});

describe('the cause', () => {
  const base = { 'total.js': 'total = all\n', 'label.js': 'label = one\n', 'tax.js': 'tax = 1\n' };
  const solution = { 'total.js': 'total = shown\n', 'label.js': 'label = many\n' };
  const grader = (tree) =>
    Object.values(tree).join().includes('((')
      ? 'build'
      : /shown|visible/.test(tree['total.js']) && /many/.test(tree['label.js']) && /= 1/.test(tree['tax.js']);
  const explain = (own: Tree, more = {}) => search({ base, solution, grader, own, ...more });

  it.each([
    ['incomplete', { 'total.js': 'total = visible\n' }, [], ['label.js:1']],
    ['regression', { ...solution, 'tax.js': 'tax = 2\n', 'new.js': 'x\n' }, ['tax.js:1'], ['tax.js:1']],
    ['regression', { ...solution, 'total.js': 'total = visible\n', 'tax.js': '' }, ['tax.js:1'], ['tax.js:1']],
    ['wrong-logic', { ...solution, 'total.js': 'total = some\n' }, ['total.js:1'], ['total.js:1']],
    ['wrong-logic', { 'total.js': 'total = all\ntotal++\n' }, ['total.js:2'], ['total.js:1', 'label.js:1']],
    ['wrong-place', { 'tax.js': 'tax = 1.0\n' }, ['tax.js:1'], ['total.js:1', 'label.js:1']],
    [
      'does-not-run',
      { 'total.js': 'total = visible\n', 'tax.js': 'tax = ((1\n' },
      ['tax.js:1'],
      ['label.js:1', 'tax.js:1'],
    ],
    ['does-not-run', { ...solution, 'total.js': 'total = {few\n' }, ['total.js:1'], ['total.js:1']],
    ['no-change', { 'tax.js': '// Right?\ntax = 1\n', 'docs/a.md': 'Done\n' }, [], ['total.js:1', 'label.js:1']],
  ])('is %s for %j', async (cause, own, culprits, edits) => {
    const found = await explain(own);
    expect(found).toMatchObject({ cause, culprits, edits });
    expect(grader(found.repaired)).toBe(true);
  });

  it("keeps a fix of its own that works in another place, though it clashes with the solution's", async () => {
    const given = {
      base: { ...base, 'view.js': 'show(total)\n' },
      grader: (tree) =>
        /shown/.test(tree['total.js']) !== /hidden/.test(tree['view.js']) && grader({ ...tree, 'total.js': 'shown' }),
    };
    const own = { 'view.js': 'show(total - hidden)\n' };
    expect(await explain(own, given)).toMatchObject({ cause: 'incomplete', edits: ['label.js:1'] });
    expect(await explain({ ...own, 'label.js': 'label = many\n', 'tax.js': 'tax = 2\n' }, given)).toMatchObject({
      cause: 'regression',
      edits: ['tax.js:1'],
    });
  });

  it('spends no grading on scratch files, and leaves them in the repair', async () => {
    const own = { 'total.js': 'total = visible\n' };
    const scratch = Array.from({ length: 9 }, (_, at) => `repro${at}.js`);
    const scripts = Object.fromEntries(scratch.map((path) => [path, 'try\n']));
    const found = await explain({ ...own, ...scripts }, { scratch });
    expect(found.graded.length).toBe((await explain(own)).graded.length);
    expect(found.repaired).toMatchObject(scripts);
    expect(await explain(scripts, { scratch })).toMatchObject({ cause: 'no-change', graded: [] });
  });

  it('finds a file at fault that it took for scratch', async () => {
    const found = await explain({ ...solution, 'debug.js': '((' }, { scratch: ['debug.js'] });
    expect(found).toMatchObject({ cause: 'does-not-run', culprits: ['debug.js:1'] });
  });

  it('is a regression where a later step spoilt a fix of its own, with a solution or without', async () => {
    const [own, earlier] = [
      { ...solution, 'total.js': 'total = few\n' },
      [{ ...solution, 'total.js': 'total = visible\n' }],
    ];
    for (const reference of [solution, undefined])
      expect(await explain(own, { earlier, solution: reference })).toMatchObject({
        cause: 'regression',
        repaired: earlier[0],
      });
  });

  it('is flaky when the same files pass, and unknown when nothing does', async () => {
    const own = { 'total.js': 'total = few\n' };
    expect(await explain(own, { grader: (tree, repeat) => repeat === 2 || grader(tree) })).toMatchObject({
      cause: 'flaky',
    });
    expect(await explain(own, { grader: () => false })).toMatchObject({ cause: 'unknown', referenceFails: true });
    expect(await explain(own, { solution: undefined })).toMatchObject({ cause: 'unknown', referenceFails: false });
  });

  it.each([
    [
      'a text',
      "if (empty) say('No rows match')\n",
      "if (isEmpty) {\n  say('Nothing here')\n}\n",
      'No rows match',
      /mpty\)[^]*No rows match/,
    ],
    ['a test id', '<b data-testid="row-count">{empty}</b>\n', '<b>{isEmpty}</b>\n', 'row-count', /"row-count".*mpty/],
    [
      'an attribute',
      '<b data-testid="row-count" title={empty} />\n',
      '<b id="rows">{isEmpty}</b>\n',
      'row-count',
      /testid="row-count".*mpty/,
    ],
    ['a name', 'export const countRows = empty\n', 'export const rowTotal = isEmpty\n', 'countRows', /countRows.*mpty/],
  ])(
    'is an unfair test where only %s is missing that the issue never gives',
    async (_kind, solved, own, name, passing) => {
      const given = {
        base: { 'a.jsx': 'isEmpty, empty, say, full\n' },
        solution: { 'a.jsx': `isEmpty, empty, say, full\n${solved}` },
        spec: name === 'countRows' ? 'expect(countRows)' : `page.locator('${name}')`,
        grader: (tree) => passing.test(tree['a.jsx'].split('full\n')[1]),
      };
      const attempt = (text) => ({ 'a.jsx': given.base['a.jsx'] + text });
      const found = await search({ ...given, own: attempt(own) });
      expect(found).toMatchObject({ cause: 'unfair-test', name, culprits: [] });
      expect(found.repaired['a.jsx'].split('full\n')[1]).toContain('isEmpty');
      expect((await search({ ...given, own: attempt(own), issue: `Call it ${name}.` })).cause).toBe('wrong-logic');
      expect(await search({ ...given, own: attempt(own.replace('isEmpty', 'full')) })).toMatchObject({
        cause: 'wrong-logic',
        unstated: [name],
      });
    },
  );
});

it.each([
  ['Locator: x\nExpected substring: "$44.95"\nReceived string:    "Total$814.45"\n', '"$44.95"', '"Total$814.45"'],
  ['Expected: visible\nTimeout: 5000ms\nError: element(s) not found\n', 'visible', 'element(s) not found'],
  ['- Expected  - 1\n+ Received  + 1\n\n  Array [\n-   "Dinner",\n+   "Recipes",\n  ]', '["Dinner"]', '["Recipes"]'],
  [
    '- Expected  - 1\n+ Received  + 1\n\n  Array [\n-   "b",\n    "C",\n+   "b",\n  ]\n\nCall log:\n  - x',
    '["b", "C"]',
    '["C", "b"]',
  ],
  ['- Expected  - 3\n+ Received  + 1\n\n- Array [\n-   "Bern",\n- ]\n+ Array []', '["Bern"]', '[]'],
  ["E   AssertionError: Locator expected to have text '3 items'\nE   Actual value: 3 item", "'3 items'", '3 item'],
  [
    "AssertionError: assert ['', ...] == ['', ...] At index 9 diff: 'E()' != 'E(a)' Use -v to get more diff",
    "'E(a)'",
    "'E()'",
  ],
  ['>   assert add(1, 2) == 3\nE   assert -1 == 3', '3', '-1'],
  ['assert add(1, 2) == 3\nAssertionError', undefined, undefined],
])('reads expected and received from %j', (failure, expected, received) => {
  expect(valuesIn(failure)).toEqual({ expected, received });
});

it('quotes an error that has no expected value, and says when it names what only the solution has', () => {
  const place = { path: 'a.py', line: 3, step: 4 };
  const facts: any = {
    cause: 'wrong-logic',
    from: 'own',
    culprits: [place],
    repair: null,
    assertion: { test: 'test_a', text: "ImportError: cannot import name 'label_of'\nmore", others: 2 },
  };
  expect(summaryOf({ ...facts, unstated: ['other'] })).toMatch(
    /"test_a" fails with "ImportError: cannot import name 'label_of'"\. So do 2 other tests\.$/,
  );
  expect(summaryOf({ ...facts, unstated: ['other', 'label_of'] })).toMatch(/names "label_of".*may be unfair too\.$/);
});
