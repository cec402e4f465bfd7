// The contract with Playwright's runner: whatever an ordinary spec may do, it may do in a grader.
import { expect, test } from 'vitest';
import { runUserTool } from '../../src/grading/user-tool.ts';
import { gradeSubmission } from '../../src/grading/grade.ts';
import { openTrace } from '../../src/trace/trace.ts';
import { newContext } from '../support/store.ts';
import { FIXED, RATES_HAR, runsOf, shopTask, statuses, story, withTotal } from './shop.ts';

test('specs of every module kind run, with their helpers, fixtures and markers', async () => {
  const context = await newContext();
  const task = await shopTask(
    {
      'rates.har': RATES_HAR,
      'grader/fixtures.ts': `import { test as base, type Page } from '@playwright/test';
        export const test = base.extend<{ shop: Page }>({ shop: async ({ page }, use) => { await page.goto('/'); await use(page); } });`,
      'grader/a.spec.ts': `import { test } from './fixtures';
        test.only('marked only', async ({ shop }) => {
          await shop.getByRole('button', { name: 'Rates' }).click();
          await test.expect(shop.locator('#out')).toHaveText('Rate 1.09');
        });
        test.describe('group', () => test.fail('known to fail', () => test.expect(1).toBe(2)));`,
      'grader/b.spec.js': `const { test, expect, chromium } = require('@playwright/test');
        test('own pages', async ({ browser, request }) => {
          expect((await request.get('/help')).ok()).toBe(true);
          const first = await browser.newPage();
          await first.goto('/');
          const [popup] = await Promise.all([first.waitForEvent('popup'), first.getByText('Help').click()]);
          await expect(popup.getByRole('heading')).toHaveText('Help desk');
          await first.close();
          const own = await chromium.launch({ headless: false, channel: 'msedge' });
          await (await own.newPage()).goto('/help');
          await own.close();
        });`,
      'grader/esm/package.json': '{"type": "module"}',
      'grader/esm/sum.ts': 'export const sum: number = 3;',
      'grader/esm/c.spec.ts': `import { test, expect } from '@playwright/test';
        import { sum } from './sum.js';
        test('ES TypeScript', () => expect([sum, import.meta.url.endsWith('.ts')]).toEqual([3, true]));`,
      'grader/z.spec.mjs': `import { test, expect } from '@playwright/test';
        test.fail('should have failed', () => {});
        test('in a second worker', async ({ page }) => {
          await page.goto('/');
          await page.getByRole('button', { name: 'Closed' }).click({ timeout: 500 });
        });`,
    },
    { har: { file: 'rates.har' } },
  );
  const grading = await gradeSubmission(context, task, withTotal(FIXED), {});

  expect(statuses(grading)).toEqual({
    'marked only': 'passed',
    'group › known to fail': 'passed',
    'own pages': 'passed',
    'ES TypeScript': 'passed',
    'should have failed': 'failed',
    'in a second worker': 'failed',
  });
  expect(grading).toMatchObject({ verdict: 'fail', reason: '2 of 6 tests failed: "should have failed" and 1 more.' });
  expect(grading.warnings).toEqual(['.only', 'headless', '"msedge"'].map((words) => expect.stringContaining(words)));
  const { failure, location } = grading.tests.at(-1)!;
  expect(location).toEqual({ file: 'z.spec.mjs', line: 5 });
  expect(failure).toContain('locator.click: Timeout 500ms exceeded');
  expect(failure).not.toContain('\u001b');

  const runs = await runsOf(context, grading);
  expect(runs.map(({ name, traces }) => [name, traces?.length])).toEqual([
    ['marked only', 1],
    ['own pages', 2],
    ['in a second worker', 1],
  ]);
  expect(story(runs)[1]).toEqual([
    'user 1: go to http://localhost:3000/',
    'user 1: click link "Help"',
    'user 1, tab 2: look at the page',
    'user 2: go to http://localhost:3000/help',
  ]);
  expect(runs[2]!.actions[1]!.failure).toMatch(/disabled|did not finish/);
  const click = runs[0]!.actions[1]!;
  expect(click.state).toContain('Rate 1.09');
  expect(click.requests).toContainEqual({ method: 'GET', url: 'https://rates.example/today?key=live', status: 200 });
  expect([...(await context.store.blobs.get(click.screenshot!)).subarray(0, 2)]).toEqual([0xff, 0xd8]);
  const trace = await openTrace(context.store.blobs.pathOf(runs[0]!.traces![0]!));
  expect(await trace.html(trace.indexOf(click.callId!)!)).toContain('Rate 1.09');
  await trace.close();
});

// test/parity has the rest of what a configuration may say.
test("a user-tool script in the grader's folder runs once, after the set-up project and with the base URL's path", async () => {
  const context = await newContext();
  const task = await shopTask(
    {
      'grader/playwright.config.ts': `import { devices } from '@playwright/test';
        export default { testDir: 'e2e', use: { baseURL: 'http://localhost:1/shop/' }, projects: [
          { name: 'setup', testMatch: /setup/ },
          { name: 'desktop', dependencies: ['setup'], use: { storageState: 'auth.json' } },
          { name: 'phone', dependencies: ['setup'], use: devices['iPhone 13'] },
        ] };`,
      'grader/e2e/auth.setup.ts': `import { test } from '@playwright/test';
        test('signs in', async ({ context, baseURL }) => {
          await context.addCookies([{ name: 'user', value: 'ann', url: baseURL }]);
          await context.storageState({ path: 'auth.json' });
        });`,
      'grader/e2e/a.spec.ts': `import { test } from '@playwright/test'; test('graded', ({ page }) => page.goto('/help'));`,
      'grader/user/flow.ts': `import { test } from '@playwright/test';
        test('tries', async ({ page, context }) => { await page.goto((await context.cookies())[0].value); });`,
    },
    { userTool: 'grader/user/flow.ts' },
  );
  const { runs } = await runUserTool(context, task, withTotal(FIXED));
  expect(story(runs)).toEqual([['user 1: go to http://localhost:3000/shop/ann']]);
});

test("a verdict's browser is killed as it is closed, and Playwright's large files are not searched for source maps", async () => {
  const task = await shopTask({
    'grader/a.spec.js': `const { test, expect } = require('@playwright/test'), fs = require('fs');
      test('kills', async ({ browser }) => {
        const child = process._getActiveHandles().find(({ spawnargs }) => spawnargs?.includes('--remote-debugging-pipe'));
        await browser.close();
        expect(child.signalCode).toBe('SIGKILL');
      });
      test('skips', async ({}, info) => {
        const core = require('module').createRequire(require.resolve('@playwright/test'))('playwright-core/lib/utilsBundle');
        const folder = info.outputPath('playwright-core', 'lib');
        fs.mkdirSync(folder, { recursive: true });
        const hasMap = (name) => {
          fs.writeFileSync(folder + name, '//# sourceMappingURL=data:application/json;base64,e30=');
          return core.sourceMapSupport.retrieveSourceMap(folder + name) !== null;
        };
        expect([hasMap('/small.js'), hasMap('/coreBundle.js')]).toEqual([true, false]);
      });`,
  });
  const grading = await gradeSubmission(await newContext(), task, withTotal(FIXED), { evidence: 'none' });
  expect(statuses(grading), JSON.stringify(grading.tests)).toEqual({ kills: 'passed', skips: 'passed' });
});
