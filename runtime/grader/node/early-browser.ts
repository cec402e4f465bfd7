// A browser for a verdict starts ahead of its job. It has opened nothing, and goes only to a test that asks for the very same.
import type { Browser, LaunchOptions } from 'playwright-core';

/** Where Playwright puts a browser's downloads and traces, which a test reaches by their own paths. */
const FOLDERS = ['tracesDir', 'artifactsDir'];
/** The runner sets these for a job. No browser reads them. */
const JOB_VARIABLES =
  /^(TEST_|PW_|PLAYWRIGHT_TEST|TASK_REPLAY_|BROWSERSLIST_|(BASE_URL|PORT|FORCE_COLOR|DEBUG_COLORS)$)/;

let early: { settings: string; browser: Promise<Browser | undefined> } | undefined;

function settingsOf(options: LaunchOptions): string {
  const set = Object.entries(options).filter(([name, value]) => value !== undefined && !FOLDERS.includes(name));
  const variables = Object.entries(process.env).filter(([name]) => !JOB_VARIABLES.test(name));
  return JSON.stringify([...set, ...variables].map((entry) => JSON.stringify(entry)).sort());
}

/** A failure is left for the test's own launch to meet. */
export async function startEarly(
  options: LaunchOptions,
  launch: (options: LaunchOptions) => Promise<Browser>,
): Promise<void> {
  early = { settings: settingsOf(options), browser: launch(options).catch(() => undefined) };
  await early.browser;
}

/** With other options, or none, the early one is closed. */
export async function takeEarlyBrowser(options?: LaunchOptions): Promise<Browser | undefined> {
  const taken = early;
  early = undefined;
  const browser = await taken?.browser;
  if (options && browser?.isConnected() && taken?.settings === settingsOf(options)) return browser;
  await browser?.close();
  return undefined;
}
