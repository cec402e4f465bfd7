// Gives a test the browser that this environment has. It acts only as a browser or a context is made.
import { existsSync } from 'node:fs';
import type { BrowserType, LaunchOptions } from 'playwright-core';
import { CHROMIUM_FIX } from '../../../src/host/chromium.ts';
import { messageOf } from '../../../src/model/errors.ts';
import { report } from '../run-folder.ts';
import { startEarly, takeEarlyBrowser } from './early-browser.ts';
import { beforeNewContext, browserTypes, configuredLaunchOptions, killOnClose } from './internals.ts';

type Launch = (...args: unknown[]) => Promise<unknown>;

const NAMES: Record<string, string> = { firefox: 'Firefox', webkit: 'WebKit' };
/** Each way to start a browser, and which of its arguments holds the options. */
const LAUNCHERS = { launch: 0, launchServer: 0, launchPersistentContext: 1 };

const warn = (message: string): void => report({ type: 'warning', message });

function inChromium(type: BrowserType, asked: LaunchOptions): LaunchOptions {
  const executablePath = process.env.TASK_REPLAY_CHROMIUM;
  const other = NAMES[type.name()];
  const named = asked.channel ?? asked.executablePath ?? executablePath;
  if (other) warn(`This environment has no ${other}, so its tests ran in Chromium with the same device settings.`);
  else if (named !== executablePath && named !== 'chromium')
    warn(`The grader asks for the browser "${named}". Its tests ran in this environment's Chromium.`);
  // Another browser's switches mean something else to Chromium, or nothing.
  const switches = other ? { args: undefined, ignoreDefaultArgs: undefined } : {};
  return { ...asked, ...switches, executablePath, channel: undefined };
}

/** It gives the way to start the browser that a test gets when nothing is configured. */
export function useEnvironmentsBrowsers(): () => Promise<void> {
  const { chromium, firefox, webkit } = browserTypes();
  const [launchPlainly, usual] = [chromium.launch.bind(chromium), { handleSIGINT: false, headless: true }];
  for (const [method, place] of Object.entries(LAUNCHERS)) {
    const launcherOf = (type: BrowserType): Launch => (Reflect.get(type, method) as Launch).bind(type);
    const launchChromium = launcherOf(chromium);
    for (const type of [chromium, firefox, webkit]) {
      const launchOwn = launcherOf(type);
      const launch: Launch = async (...args) => {
        const asked = { ...configuredLaunchOptions(), ...(args[place] as LaunchOptions | undefined) };
        if (asked.headless === false) warn('The grader asks for a browser window. Its tests ran headless.');
        const [before, options] = [args.slice(0, place), { ...asked, headless: true }];
        if (type !== chromium && existsSync(type.executablePath())) return launchOwn(...before, options);
        const settled = inChromium(type, options);
        const early = method === 'launch' ? await takeEarlyBrowser(settled) : undefined;
        if (early) return killOnClose(early);
        return launchChromium(...before, settled).catch((error: unknown) => {
          report({ type: 'no-browser', message: process.env.TASK_REPLAY_CHROMIUM ? messageOf(error) : CHROMIUM_FIX });
          throw error;
        });
      };
      Reflect.set(type, method, launch);
    }
  }
  // Recording a video takes Playwright's own build of ffmpeg, which is not here.
  beforeNewContext((options) => {
    if (options.recordVideo) warn('The grader asks for a video. None was recorded.');
    delete options.recordVideo;
  });
  return () => startEarly(inChromium(chromium, usual), launchPlainly);
}
