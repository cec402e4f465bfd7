import fc from 'fast-check';
import { expect, test } from 'vitest';
import { assertionCode, stepCode } from '../../src/author/code.ts';
import { withoutCredentials } from '../../src/author/har-credentials.ts';
import { withOnlyTests } from '../../src/author/instrument.ts';
import { byRole, locatorCode, selectorOf } from '../../src/author/locators.ts';
import { parseTests } from '../../src/author/parse-tests.ts';
import { elementsOfState, pickedAssertion, usesOf } from '../../src/author/pick.ts';
import { insertionsFor } from '../../src/author/state-picks.ts';
import { KnownWording } from '../../src/author/suggest/wording.ts';
import { applyEdits, placeAt, quote, type TextEdit } from '../../src/author/test-source.ts';
import { TestWriter } from '../../src/author/test-writer.ts';
import { TaskReplayError } from '../../src/model/errors.ts';

const SPEC = `import { test } from '@playwright/test';
test.describe('cart', () => {
  test('adds', async ({ page }) => {
    await test.step('open', async () => {
      await page.goto('/');
    });
    for (const n of [1, 2]) {
      await page.click('a');
    }
  });
  test('empties', async () => {});
});
`;
const PYTEST = `class TestCart:
    async def test_adds(self):
        """def test_in_a_string():
"""
        async with async_playwright() as p:
            page = await open_page(
    p)  # (
            if page:
                pass
            else:
                pass
            await page.close()

def test_empties(page):
    pass
`;

function writing(text: string, path: string, line: number) {
  const source = parseTests(text, path);
  const writer = new TestWriter(path, source, placeAt(source, line)!);
  const change = (edits: TextEdit[]) => {
    writer.follow(edits);
    return (text = applyEdits(text, edits));
  };
  const replace = (from: string, to: string) =>
    change([{ start: text.indexOf(from), end: text.indexOf(from) + from.length, text: to }]);
  return { replace, write: (code: string, again = false) => change(writer.write(text, [code], again)) };
}

test('tests and their statements are found, however the file was saved', () => {
  for (const save of [(text: string) => text, (text: string) => text.replaceAll('\n', '\r\n')]) {
    const outline = (text: string, path: string) =>
      parseTests(save(text), path).tests.map(({ titles, statements }) => [
        titles.join(' '),
        ...statements.map(({ line, endLine }) => `${line}-${endLine}`),
      ]);
    expect(outline(SPEC, 'a.spec.ts')).toEqual([['cart adds', '4-4', '6-8'], ['cart empties']]);
    expect(outline(PYTEST, 'test.py')).toEqual([
      ['TestCart test_adds', '2-3', '5-6', '7-10', '11-11'],
      ['test_empties', '14-14'],
    ]);
  }
});

test('running one test leaves every line where it is', () => {
  for (const [text, path] of [
    [SPEC, 'a.spec.ts'],
    [PYTEST, 'test.py'],
  ] as const) {
    const source = parseTests(text, path);
    const kept = source.tests[1]!;
    expect(parseTests(withOnlyTests(source, [kept]), path).tests).toMatchObject([
      { titles: kept.titles, line: kept.line },
    ]);
  }
});

test('steps go in at the cursor, or before a test closes its page, with the fixtures that they need', () => {
  expect(writing(SPEC, 'a.spec.ts', 4).write('await page.reload();')).toContain(
    "goto('/');\n      await page.reload();\n    });",
  );
  expect(writing(SPEC, 'a.spec.ts', 10).write('const user2 = await browser.newPage();')).toContain(
    'async ({ browser }) => {\n    const user2',
  );
  expect(writing(PYTEST, 'test.py', 1).write('await page.reload()')).toContain(
    'pass\n            await page.reload()\n            await page.close()',
  );
});

test('typing replaces the last step, but never what the author made of it', () => {
  const { write, replace } = writing(SPEC.replaceAll('\n', '\r\n'), 'a.spec.ts', 9);
  write('fill(a);');
  replace('import', '// A comment\r\nimport');
  expect(write('fill(ab);', true)).toContain('    }\r\n    fill(ab);\r\n  });');
  replace('fill(ab);', 'fill(mine);');
  expect(write('fill(abc);', true)).toContain('fill(mine);\r\n    fill(abc);\r\n  });');
});

test('any text gives tests or an error of ours', () => {
  const pieces = fc.constantFrom(
    'def test_a(',
    'test(',
    '"',
    "'",
    '"""',
    '\\',
    '\n',
    '    ',
    '(',
    ')',
    '{',
    '}',
    ':',
    '#',
    'async ',
    '=>',
    'with x:',
    ',',
  );
  const texts = fc.array(pieces, { maxLength: 40 }).map((parts) => parts.join(''));
  const property = fc.property(texts, fc.constantFrom('a.ts', 'a.py'), (text, path) => {
    try {
      for (const { end } of parseTests(text, path).tests) expect(end).toBeLessThanOrEqual(text.length);
    } catch (error) {
      expect(error).toBeInstanceOf(TaskReplayError);
    }
  });
  fc.assert(property, { seed: 5, numRuns: 300, examples: [['('.repeat(20_000), 'a.ts']] });
});

test("a page's text stays text in the code", () => {
  const nasty = fc
    .array(fc.constantFrom('\\', "'", '"', '`', '${x}', '\n', '\u2028', 'é', ');'))
    .map((parts) => parts.join(''));
  const property = fc.property(nasty, (text) => {
    expect(JSON.parse(quote('python', text))).toBe(text);
    const dialect = { language: 'typescript', isAsync: true } as const;
    const lines = [
      ...stepCode(dialect, { page: 'page', selector: byRole('button', text), method: 'fill', args: [text] }),
      assertionCode(dialect, { page: 'page', matcher: 'toMatchAriaSnapshot', args: [text] }),
    ];
    expect(parseTests(`test('a', async () => {\n${lines.join('\n')}\n})`, 'a.ts').tests[0]?.statements).toHaveLength(2);
  });
  fc.assert(property, { seed: 2 });
  expect(locatorCode('python', byRole('button', 'Say "hi"', true))).toBe(
    'get_by_role("button", name="Say \\"hi\\"", exact=True)',
  );
  expect(selectorOf('typescript', "page.getByRole('button', { name: 'Save' })")).toBe(byRole('button', 'Save'));
});

test('an element of a recorded state gives a locator, its number of matches, and assertions', () => {
  const state = [
    '- textbox "Name": Zoë',
    '- button "Save"',
    '- button "Save all"',
    '- list:',
    '  - listitem: one',
    '  - listitem: two',
  ].join('\n');
  const [name, save, , list, item] = elementsOfState(state);
  const code = (element: typeof name, use: 'value' | 'visible' | 'aria' | 'count') =>
    assertionCode({ language: 'python', isAsync: false }, pickedAssertion('page', element!, use));
  expect(code(name, 'value')).toBe('expect(page.get_by_role("textbox", name="Name")).to_have_value("Zoë")');
  expect(code(save, 'visible')).toBe('expect(page.get_by_role("button", name="Save", exact=True)).to_be_visible()');
  expect(code(list, 'aria')).toContain('    - list:\n      - listitem: one\n');
  expect([usesOf(item!), code(item, 'count')]).toEqual([
    ['locator', 'count'],
    'expect(page.get_by_role("listitem")).to_have_count(2)',
  ]);

  const source = parseTests(SPEC.replace("await page.click('a')", "await other.goto('/')"), 'a.spec.ts');
  const offers = insertionsFor(source, { line: 7, offset: 0 }, save!, elementsOfState(state));
  const counted = applyEdits(source.text, offers.find(({ use }) => use === 'count')!.edits);
  expect(counted).toMatch(
    /^import \{ .*expect.*\n    \}\n    await expect\(other\.getByRole\('button'\)\)\.toHaveCount\(2\);\n/s,
  );
  const fromOutside = insertionsFor(source, { line: 0, offset: 0 }, save!, elementsOfState(state));
  expect(fromOutside.at(-1)!.edits).toEqual(offers.at(-1)!.edits);
});

test('wording is given when the issue or the unfixed app has it', () => {
  const known = new KnownWording(['Show "NAME was approved". No match is fine for expenses.', 'Harbour Hotel']);
  expect(
    ['Harbour Hotel was approved', '$44.95', 'No expenses match', 'Approved!'].map((text) => known.gives(text)),
  ).toEqual([true, true, false, true]);
});

test('credentials leave a recording wherever they appear', () => {
  const content = (text: string) => ({ mimeType: 'application/json', text });
  const { entries, removed, parameters } = withoutCredentials([
    {
      request: {
        method: 'POST',
        url: 'https://me:url-secret@api.example.com/in?api_key=key-secret&page=2',
        headers: [{ name: 'Cookie', value: 'a=cookie-secret' }],
        postData: content('{"password":"secret"}'),
      },
      response: {
        status: 200,
        statusText: '',
        headers: [{ name: 'Set-Cookie', value: 'id=session-secret; Path=/' }],
        content: content('{"accessToken":"token-secret","nextPageToken":"kept"}'),
      },
    },
    {
      request: {
        method: 'POST',
        url: 'https://api.example.com/u/token-secret',
        headers: [{ name: 'Authorization', value: 'Bearer token-secret' }],
        postData: content('{"q":1}'),
      },
      response: {
        status: 200,
        statusText: '',
        headers: [],
        content: content('{"echo":"session-secret and key-secret"}'),
      },
    },
  ]);
  expect(JSON.stringify(entries)).not.toContain('secret');
  expect(entries.map(({ request }) => [request.url, request.postData?.text])).toEqual([
    ['https://api.example.com/in?api_key=REMOVED&page=2', undefined],
    ['https://api.example.com/u/REMOVED', '{"q":1}'],
  ]);
  expect(entries[0]?.response.content.text).toBe('{"accessToken":"REMOVED","nextPageToken":"kept"}');
  expect([removed, parameters]).toEqual([
    ['accessToken', 'api_key', 'authorization', 'cookie', 'password', 'set-cookie'],
    ['api_key'],
  ]);
});
