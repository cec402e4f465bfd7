import type { Frame, Locator } from '@playwright/test';
import type { Workbench } from '../test/support/workbench.ts';

/** From the click to the replay's first row, by the clocks of the two pages, so that the driver's own delays do not count. */
export async function openingMs(editor: Workbench, item: Locator): Promise<{ ms: number; view: Frame }> {
  await editor.command('View: Close All Editors');
  await editor.page.evaluate(
    "addEventListener('pointerup', () => (window.clickedAt = Date.now()), { once: true, capture: true })",
  );
  await item.click();
  const view = await editor.webview('replay');
  // waitForFunction needs eval, which the view's policy forbids.
  const shownAt = await view.evaluate(`new Promise((resolve) => new PerformanceObserver((list) => {
    const [mark] = list.getEntriesByName('replay-shown');
    if (mark) resolve(performance.timeOrigin + mark.startTime);
  }).observe({ type: 'mark', buffered: true }))`);
  return { ms: Number(shownAt) - Number(await editor.page.evaluate('window.clickedAt')), view };
}
