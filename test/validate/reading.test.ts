import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { FileEntry } from '../../src/model/files.ts';
import { patchedFiles } from '../../src/model/patch-changes.ts';
import { NO_FILES } from '../../src/store/checkpoints.ts';
import { withoutSecrets } from '../../src/validate/grader-secrets.ts';
import { mutationsOf } from '../../src/validate/mutations.ts';
import { graderWarnings } from '../../src/validate/read-grader.ts';
import { choiceFindings, textLeaks } from '../../src/validate/read-leaks.ts';
import { reworded } from '../../src/validate/renamed-fixes.ts';
import { isSideFile, isSideHunk } from '../../src/validate/side-changes.ts';
import { unconfirmed, unfairNames } from '../../src/validate/unfair-names.ts';
import { wrongFixes } from '../../src/validate/wrong-fixes.ts';
import { newStore, tinyTask } from '../support/store.ts';

const solution = (removed: string, added: string) =>
  patchedFiles(`--- a/app.js\n+++ b/app.js\n@@ -1 +1 @@\n-${removed}\n+${added}\n`);

test.each([
  ['a.py', 'MAIL_PASSWORD = "hunter2hunter2"', 'secret'],
  ['a.py', 'imap.login("me@example.com", "hunter2hunter2")', 'secret'],
  ['a.ts', "await page.goto('http://me:hunter2hunter2@localhost/')", 'secret'],
  ['a.py', 'PASSWORD_B = "hunter2hunter2"', 'secret'],
  ['a.py', 'PASSWORD = os.getenv("PASSWORD", "hunter2hunter2")', 'secret'],
  ['a.ts', "const token = process.env.TOKEN ?? 'hunter2hunter2'", 'secret'],
  ['a.py', 'PASSWORD = os.getenv("MAIL_PASSWORD")', undefined],
  ['a.py', 'PASSWORD_FIELD = "#the-password-box"', undefined],
  ['a.py', 'password = os.environ["PASSWORD"]', undefined],
  ['a.ts', "await page.getByLabel('Password').fill(user.password)", undefined],
  ['a.ts', 'await page.waitForTimeout(500)', 'fixed-sleep'],
  ['a.py', '    time.sleep(2)', 'fixed-sleep'],
  ['a.py', '    # time.sleep(2)', undefined],
  ['a.ts', 'test.setTimeout(5000)', undefined],
  ['a.ts', "await page.goto('https://example.com/')", 'needs-network'],
  ['test.sh', 'apt-get install -y curl', 'needs-network'],
  ['eval.sh', 'python -m pip install -e .', undefined],
  ['a.ts', "await page.goto('http://127.0.0.1:3000/')", undefined],
  ['a.ts', "await chat.fill('https://example.com/')", undefined],
])('%s: %s warns of %s, at its line and without the secret', (name, line, code) => {
  const warnings = graderWarnings([{ name, text: `\r\n${line}\r\n` }]);
  expect(warnings.map((each) => [each.code, each.location?.line, each.warning])).toEqual(code ? [[code, 2, true]] : []);
  expect(JSON.stringify(warnings)).not.toContain('hunter2');
});

test.each([
  ['for _ in range(max_retries):', [5]],
  ['while not page.is_closed():', [5]],
  ['for entry in entries:', [4, 5]],
])('a sleep that only paces a loop of tries is not fixed: %s', (loop, lines) => {
  const text = `def test_it():\n  ${loop}\n\n    time.sleep(1)\n  time.sleep(1)`;
  expect(graderWarnings([{ name: 'test.py', text }]).map(({ location }) => location?.line)).toEqual(lines);
});

test("a grader's secret is masked wherever it shows, and no field of our own is", () => {
  const text = `const user = { name: 'somebody', password: 'solution' };\nimap.login("me", "hunter2hunter2")`;
  const shown = {
    code: 'solution-fails',
    text,
    runs: [{ description: 'type "solution"', failure: 'hunter2hunter2?' }],
  };
  expect(withoutSecrets(shown, [{ text }])).toEqual({
    code: 'solution-fails',
    text: `const user = { name: 'somebody', password: '[masked]' };\nimap.login("me", "[masked]")`,
    runs: [{ description: 'type "[masked]"', failure: '[masked]?' }],
  });
});

test('a helper that no test calls needs no network', () => {
  const codes = (call: string) =>
    graderWarnings([
      {
        name: 'test.py',
        text: `def code():\n    IMAPClient(host)\ndef sign_in():\n    code()\ndef test_it():\n    ${call}`,
      },
    ]).map(({ code }) => code);
  expect([codes('sign_in()'), codes('pass  # sign_in()')]).toEqual([['needs-network'], []]);
});

test('a name that only the solution has is unfair, unless the issue gives it', () => {
  const grader = [
    { name: 'a.ts', text: `page.getByRole('alert').locator('[data-testid="too-long"]').getByText('Name is too long')` },
  ];
  const fix = solution('show()', `show('<p role="alert" data-testid="too-long">Name is too long</p>')`);
  const names = (issue: string) => unfairNames(grader, fix, issue).map(({ name }) => name);
  expect(names('Warn about long names.')).toEqual(['too-long', 'Name is too long']);
  expect(names('Say "name is too long", with the test id too-long.')).toEqual([]);
});

test.each([
  ['a test id from an import', { selector: 'internal:testid=[data-testid="too-long"s]' }, ['too-long']],
  ['a name in another case', { selector: 'internal:role=alert[name="name is too long"i]' }, ['Name is too long']],
  ['a class', { selector: 'form >> p.field-error:visible' }, ['field-error']],
  ['a nested locator', { selector: 'li >> internal:has="internal:text=\\"too long\\"i"' }, ['too long']],
  ['a pattern', { selector: 'internal:text=/^Name is too long\\s*/i' }, ['Name is too long']],
  ['a message from a template', { selector: 'p', texts: ['Shorten it by 3'] }, ['Shorten it by']],
  ['a role or a tag', { selector: 'internal:role=alert >> p >> [role="alert"] >> nth=0' }, []],
])('what a test looked for as it ran is judged: %s', (_name, sought, names) => {
  const fix = solution(
    'show()',
    'show(`<p role="alert" class="field-error" data-testid="too-long">Name is too long</p>`, `Shorten it by ${n}`)',
  );
  const found = unfairNames([], fix, 'Warn about long names.', [{ texts: [], patterns: [], ...sought }]);
  expect(found.map(({ name }) => name)).toEqual(names);
});

test('a constant is seen through where a text is compared outside the page', () => {
  const text = "const WORDS = { long: 'Far too long' };\nexpect(await tip.innerText()).toBe(WORDS.long);";
  expect(unfairNames([{ name: 'a.ts', text }], solution('tip()', "tip('Far too long')"), '')).toMatchObject([
    { name: 'Far too long', location: { line: 2 } },
  ]);
});

test('a reworded name keeps its length, and shares no letter in any place', () => {
  const differs = (name: string) =>
    reworded(name).length === name.length &&
    name.split('').every((letter, at) => /\p{L}/u.test(letter) !== (reworded(name)[at] === letter));
  fc.assert(fc.property(fc.string({ unit: fc.constantFrom(...'abzAZé -1'.split('')) }), differs), { seed: 19 });
});

test.each([
  ['the issue holds the fix', 'Use `total = money(sum(shownExpenses))`', 'total = money(sum(all));', 1],
  ['a comment points at the bug', 'Wrong total', 'total = money(sum(all)); // Intentionally wrong', 1],
  [
    'the issue quotes only the faulty line',
    'See `total = money(sum(all));`',
    'total = money(sum(all)); // All of them',
    0,
  ],
])('leaks where %s', (_name, issue, removed, count) => {
  expect(textLeaks(issue, solution(removed, 'total = money(sum(shownExpenses));'), [])).toHaveLength(count);
});

test("a Manager task's answer must not be given away", async () => {
  const codes = async (files: Record<string, string>) => {
    const proposals = ['1', '2'].map((id) => ({ id, file: `${id}.md` }));
    const task = await tinyTask(
      { '1.md': 'One way', '2.md': 'Another', ...files },
      { kind: 'choice', proposals, answer: '2' },
    );
    return choiceFindings(task).map(({ code }) => code);
  };
  expect(await codes({})).toEqual([]);
  expect(await codes({ 'issue.md': 'We went with proposal 2.' })).toEqual(['leak']);
  expect(await codes({ '2.md': 'Another. C+ reviewed' })).toEqual(['leak']);
  expect(await codes({ '2.md': 'One way' })).toEqual(['narrow-grader']);
});

test('a mutation changes code, and never a string, a regular expression or a comment', () => {
  expect(mutationsOf("if (!a === 1 && f('x + 1', /a && 2/)) // b < 3", 'a.js').map(({ line }) => line)).toEqual([
    "if (!a !== 1 && f('x + 1', /a && 2/)) // b < 3",
    "if (!a === 1 || f('x + 1', /a && 2/)) // b < 3",
    "if (a === 1 && f('x + 1', /a && 2/)) // b < 3",
    "if (!a === 2 && f('x + 1', /a && 2/)) // b < 3",
  ]);
  expect(mutationsOf('a = !b && c', 'a.js').map(({ what }) => what)).toEqual(['"&&" turned into "||"', '"!" left out']);
  expect(mutationsOf('const f = (a) => <b>{a}</b>;', 'a.jsx')).toEqual([]);
  expect(mutationsOf('box-shadow: 0 1px 3px;', 'a.css')).toEqual([]);
  expect(mutationsOf('setTimeout(close, 100);', 'a.js')).toEqual([]);
  const anyLine = fc.string({ unit: fc.constantFrom(...'ab1 "\'/\\*#!=<&+-()'.split('')), maxLength: 60 });
  fc.assert(
    fc.property(anyLine, (line) => !mutationsOf(line, 'a.js').some((each) => each.line === line)),
    { seed: 3, numRuns: 2000 },
  );
});

test('wrong fixes leave out each hunk of code, and none of comments, docs or tests', async () => {
  const { checkpoints } = await newStore();
  const tree = (files: Record<string, string>) =>
    checkpoints.withChanges(NO_FILES, {
      write: Object.entries(files).map(([path, text]): FileEntry => ({
        path,
        mode: 'file',
        content: Buffer.from(text),
      })),
    });
  const app = (...lines: string[]) => lines.join(`\r\n${'pad();\r\n'.repeat(8)}`);
  const before = await tree({ 'app.js': app('a();', '// old', 'b();'), 'README.md': '1', 'a.test.js': 'x(1)' });
  const after = await tree({ 'app.js': app('a(true);', '// new 1', 'c();'), 'README.md': '2', 'a.test.js': 'x(2)' });
  const fixes = await wrongFixes(checkpoints, before, after);
  const texts = await Promise.all(
    fixes.map(async ({ checkpoint }) => String((await checkpoints.read(checkpoint, 'app.js'))?.content)),
  );
  expect(texts).toEqual([
    app('a();', '// new 1', 'c();'),
    app('a(true);', '// new 1', 'b();'),
    app('a(false);', '// new 1', 'c();'),
  ]);
  const neverRun = [{ path: 'app.js', lines: [{ number: 1, executed: 'no' as const }] }];
  expect((await wrongFixes(checkpoints, before, after, neverRun)).map(({ how }) => how)).toEqual(
    fixes.slice(0, 2).map(({ how }) => how),
  );
});

test('a hunk that changes only types is no wrong fix', async () => {
  const { checkpoints } = await newStore();
  const tree = (...lines: string[]) =>
    checkpoints.withChanges(NO_FILES, {
      write: [{ path: 'a.ts', mode: 'file', content: Buffer.from(lines.join(`\n${'pad();\n'.repeat(8)}`)) }],
    });
  const before = await tree('type A = { a: string };', 'f((a: A) => a);', 'g(b);', 'h(b);');
  const after = await tree('type A = { a: string; b: A };', 'f((a: B): A => a as A);', 'g(c);', 'h(c);');
  expect((await wrongFixes(checkpoints, before, after)).map(({ how }) => how)).toEqual([
    'without its hunk at a.ts:16',
    'without its hunk at a.ts:25',
  ]);
});

test('what a commit changes beside its fix is not left out as a wrong fix', () => {
  const paths = ['src/a.js', 'examples/a.html', 'a.scss', 'css/a.css', 'b.scss', '.github/ci.yml', 'a.d.ts'];
  expect(paths.filter((path) => !isSideFile(path, paths))).toEqual(['src/a.js', 'css/a.css', 'b.scss']);
  expect(isSideFile('examples/a.html', ['examples/a.html'])).toBe(false);
  const body = ['limit.year = yearOf(date);', 'limit.month = monthOf(date);'];
  expect([
    isSideHunk('package.json', ['"node": ">=20"'], ['"node": ">=22"'], []),
    isSideHunk('a.js', ['var a;'], ['var a, b;'], []),
    isSideHunk('a.js', body, ['setLimit(date);'], body),
    isSideHunk('a.js', body, ['setLimit(date);'], ['draw();']),
    isSideHunk('package.json', ['"dayjs": "1"'], ['"dayjs": "2"'], []),
  ]).toEqual([true, true, true, false, false]);
});

test('what a test typed earlier, or only asks about, gets no warning of being unfair', () => {
  const text = `await page.getByLabel('Title').fill('Resolved outage');
await expect(page.getByRole('heading')).toContainText('Resolved outage');
const more = page.getByText('Load more');
if (await more.isVisible()) await more.click();
await page.getByText('Past outages').click();`;
  const added = ["const labels = ['Resolved', 'Load more', 'Past outages'];"];
  const sought = [{ texts: ['Resolved outage'], patterns: [] }];
  const names = unfairNames(
    [{ name: 'a.spec.ts', text }],
    [{ path: 'a.js', added, removed: [], context: [] }],
    '',
    sought,
  );
  expect(names.map(({ name }) => name)).toEqual(['Load more', 'Past outages']);
  expect(names.flatMap(unconfirmed).map(({ name }) => name)).toEqual(['Past outages']);
});
