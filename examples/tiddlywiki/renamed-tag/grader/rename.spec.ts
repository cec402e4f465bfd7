import { expect, test, type Page } from '@playwright/test';

// The wiki redraws itself at each key, which is slow on a busy machine.
const PATIENT = { timeout: 60_000 };

const titleBox = (page: Page) => page.locator('input.tc-titlebar');
const tiddler = (page: Page, title: string) => page.locator(`.tc-tiddler-view-frame[data-tiddler-title="${title}"]`);

async function confirm(page: Page) {
  await page.getByTitle('Confirm changes to this tiddler').click();
  await expect(titleBox(page)).toHaveCount(0, PATIENT);
}

async function create(page: Page, title: string, tags: string[]) {
  await page.getByTitle('Create a new tiddler').click();
  await titleBox(page).fill(title);
  for (const tag of tags) {
    await page.getByPlaceholder('tag name').fill(tag);
    await page.getByPlaceholder('tag name').press('Enter');
    await expect(page.locator('.tc-edit-tags .tc-tag-list-item', { hasText: tag })).toBeVisible(PATIENT);
  }
  await confirm(page);
}

test('renaming a tag changes that tag and no other', async ({ page }) => {
  await page.goto('/');
  await page.evaluate("$tw.wiki.setText('$:/config/AnimationDuration', 'text', null, '0')");
  await create(page, 'Soup', ['Dinner', 'Recipes', 'Winter']);
  await create(page, 'Recipes', []);

  await tiddler(page, 'Recipes').getByTitle('Edit this tiddler').click();
  await titleBox(page).fill('Cooking');
  await page.getByRole('checkbox', { name: 'Update Recipes to Cooking' }).check();
  // Saving heeds the box only once the wiki has passed the change on, which nothing on the page shows.
  await page.waitForFunction('$tw.wiki.getSizeOfTiddlerEventQueue() === 0');
  await confirm(page);

  await expect(tiddler(page, 'Soup').locator('.tc-tags-wrapper .tc-tag-label')).toHaveText(['Cooking', 'Dinner', 'Winter']);
});
