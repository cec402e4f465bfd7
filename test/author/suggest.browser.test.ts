import { readFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { gradePatch } from '../../src/attempt/grade-patch.ts';
import { acceptInFile, suggestForGrader } from '../../src/author/suggest/for-grader.ts';
import { localContext } from '../tasks/support.ts';
import { pageTask, spec } from './support.ts';

const cart = (fixed: boolean, total = fixed ? '$45.00' : '$50.00') => `<h1>Cart</h1>
<p>Order <span id="order"></span></p>
<table><tr><th>Shirt<td>$50.00<tr><th>Total<td id="total">$50.00</table>
<ul><li>${fixed ? 'Apples<li>Pears' : 'Pears<li>Apples'}</ul>
<input aria-label="Coupon" id="coupon"><button id="apply">Apply</button>
<div id="messages"></div><footer>${fixed ? '1 of 3' : '1 of 2'}</footer>
<script>
  order.textContent = Math.random();
  apply.onclick = () => setTimeout(() => {
    total.textContent = '${total}';
    messages.innerHTML = '<div>Checked the coupon</div>${fixed ? '<div>Hooray, savings</div>' : '<div role="alert">Something broke</div>'}';
    ${fixed ? 'coupon.focus()' : ''}
  }, 100);
</script>`;

test('assertions come from what the fix changes, and not from what changes anyway', async () => {
  const steps = spec(`await page.goto('/');\nawait page.getByRole('button', { name: 'Apply' }).click();`);
  const { authored } = await pageTask({ unfixed: cart(false), fixed: cart(true) }, { 'grader/a.spec.ts': steps });
  const context = await localContext();
  const { offers, notes } = await suggestForGrader(context, authored, {});
  expect(notes).toEqual([]);
  expect(
    offers
      .map(({ line, summary, code, warnings }) => [`${line}: ${summary}`, ...code, ...warnings].join('\n'))
      .join('\n\n'),
  ).toMatchInlineSnapshot(`
    "3: contentinfo says “1 of 3”, not “1 of 2”
    await expect(page.getByRole('contentinfo')).toHaveText('1 of 3');

    4: row “Total” says “$45.00”, not “$50.00”
    await expect(page.getByRole('row', { name: 'Total' })).toContainText('$45.00');

    3: the order is “Apples”, “Pears”
    await expect(page.getByRole('list').getByRole('listitem')).toContainText(['Apples', 'Pears']);

    4: alert “Something broke” is not shown
    await expect(page.getByText('Checked the coupon')).toBeVisible();
    await expect(page.getByRole('alert').filter({ hasText: 'Something broke' })).toHaveCount(0);

    4: textbox “Coupon” has the focus
    await expect(page.getByRole('textbox', { name: 'Coupon' })).toBeFocused();

    4: text “Hooray, savings” is shown
    await expect(page.getByText('Hooray, savings')).toBeVisible();
    It relies on the wording “Hooray, savings”, which the issue does not give."
  `);
  await acceptInFile(offers[0]!);
  await expect(acceptInFile(offers[1]!)).rejects.toThrow('has changed');
  expect(await readFile(offers[0]!.file.path, 'utf8')).toContain("import { expect, test } from '@playwright/test';");
});

const menu = (fixed: boolean) => `<style>
  button { position: absolute; top: 10px; left: 10px; }
  #veil { position: absolute; top: ${fixed ? 300 : 0}px; width: 200px; height: 50px; background: grey; }
  p { margin-top: 100px; color: ${fixed ? 'red' : 'white'}; }
  img { width: ${fixed ? 100 : 400}px; height: 20px; display: block; }
</style>
<button>Pay</button><div id="veil"></div><p>Card declined</p><img alt="Logo">`;

test('a visual bug gets assertions on box and style, in Python', async () => {
  const { authored } = await pageTask(
    { unfixed: menu(false), fixed: menu(true) },
    { 'grader/test_a.py': 'def test_a(page):\n    page.goto("/")\n' },
  );
  const { offers } = await suggestForGrader(await localContext(), authored, {});
  expect(offers.map(({ summary, code, warnings }) => [summary, ...code, ...warnings].join('\n')).join('\n\n'))
    .toMatchInlineSnapshot(`
    "button “Pay” is not covered by anything
    assert page.get_by_role("button", name="Pay").evaluate("(e) => { const b = e.getBoundingClientRect(); return e.contains(document.elementFromPoint(b.x + b.width / 2, b.y + b.height / 2)); }")

    img is narrower than 250px (100px, not 400px)
    assert page.get_by_role("img", name="Logo").evaluate("(e) => e.getBoundingClientRect().width") < 250

    div is lower than 150px (300px, not 0px)
    assert page.locator("#veil").evaluate("(e) => e.getBoundingClientRect().y + scrollY") > 150

    p “Card declined” has color rgb(255, 0, 0), not rgb(255, 255, 255)
    expect(page.get_by_text("Card declined")).to_have_css("color", "rgb(255, 0, 0)")
    Another right fix could use another value. The issue should give this one."
  `);
});

test('a wrong attempt that passed gives the assertion that tells it from the solution', async () => {
  const page = (total: string) => `<p>Sum: <output>${total}</output></p>`;
  const weak = spec(`await page.goto('/');\nawait test.expect(page.getByRole('status')).not.toBeEmpty();`);
  const { authored } = await pageTask({ unfixed: page(''), fixed: page('45') }, { 'grader/a.spec.ts': weak });
  const context = await localContext();
  const patch = `--- a/index.html\n+++ b/index.html\n@@ -1 +1 @@\n-${page('')}\n+${page('450')}\n`;
  const { attempt, grading } = await gradePatch(context, authored.task, { patch }, { evidence: 'none' });
  expect(grading.verdict).toBe('pass');
  const { offers } = await suggestForGrader(context, authored, {
    attempt: await context.store.attempts.open(attempt.header.id),
  });
  expect(offers.map(({ code }) => code)).toEqual([["await expect(page.getByRole('status')).toHaveText('45');"]]);
});

const tags = (
  fixed: boolean,
) => `<article><h2>Soup</h2><div id="first">Dinner</div><div id="second">Recipes</div></article>
<button id="rename">Rename</button><div id="messages"></div>
<script>
  rename.onclick = () => {
    messages.textContent = 'Renamed';
    setTimeout(() => ${fixed ? 'second' : 'first'}.remove(), 250);
    ${fixed ? 'second' : 'first'}.animate({ opacity: [1, 0.1] }, 300);
  };
</script>`;

test('an assertion that passes on the unfixed page while it still moves is not offered, and one that waits is', async () => {
  const steps = spec(`await page.goto('/');\nawait page.getByRole('button', { name: 'Rename' }).click();`);
  const { authored } = await pageTask({ unfixed: tags(false), fixed: tags(true) }, { 'grader/a.spec.ts': steps });
  const { offers } = await suggestForGrader(await localContext(), authored, {});
  const code = offers.flatMap((offer) => offer.code).join('\n');
  expect(code).toContain('Recipes');
  expect(code).not.toContain('Dinner');
});

test('a state that only an attribute tells gets an assertion on it', async () => {
  const table = (sort: string, order: number) =>
    `<table><tr><th ${sort}>Name</table><a href="#a" tabindex="${order}">Billing</a>`;
  const pages = { unfixed: table('aria-sort="ascending"', 0), fixed: table('', -1) };
  const { authored } = await pageTask(pages, { 'grader/a.spec.ts': spec("await page.goto('/');") });
  const { offers } = await suggestForGrader(await localContext(), authored, {});
  expect(offers.map(({ code }) => code.join().replace(/.*\)\)\./, '')).sort()).toEqual([
    "not.toHaveAttribute('aria-sort', 'ascending');",
    "toHaveAttribute('tabindex', '-1');",
  ]);
});
