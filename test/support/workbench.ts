import axe from 'axe-core';
import { mkdtemp, readdir, readFile, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect as playwrightExpect, type Frame, type Locator, type Page } from '@playwright/test';
import type { TestContext } from 'vitest';
import { installation } from '../../scripts/rig/editor-install.ts';
import { openWindow, type EditorWindow, type WindowOptions } from '../../scripts/rig/editor-window.ts';
import { writeSettings, type Profile } from '../../scripts/rig/editor.ts';
import { packageFile } from '../../src/host/package-files.ts';

const TIMEOUT_MS = 60_000;
const MENU_TIMEOUT_MS = 5000;

/** Playwright's `expect`, which waits: `await see(locator).toHaveText(…)`, `await see.poll(() => …).toBe(…)`. */
export const see = playwrightExpect.configure({ timeout: TIMEOUT_MS });

const THEMES = {
  dark: ['Dark Modern', 'vs-dark'],
  light: ['Light Modern', 'vs'],
  'high-contrast': ['Default High Contrast', 'hc-black'],
  'high-contrast-light': ['Default High Contrast Light', 'hc-light'],
} as const;
export type Theme = keyof typeof THEMES;

/** With no GPU, a spinner or a progress bar is drawn by the cores that the awaited work needs. */
const STILL = `{
  const sheet = new CSSStyleSheet();
  sheet.replaceSync('*, ::before, ::after { animation-iteration-count: 1 !important }');
  document.adoptedStyleSheets.push(sheet);
}`;

export const QUIET_SETTINGS = {
  'workbench.colorTheme': THEMES.dark[0],
  'workbench.startupEditor': 'none',
  'workbench.welcomePage.walkthroughs.openOnInstall': false,
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.reduceMotion': 'on',
  // A tooltip that opens under a resting mouse would take the next click.
  'workbench.hover.delay': 3_600_000,
  // A tab takes the focus when its page has loaded, which on a busy machine is after the next list has opened.
  'workbench.quickOpen.closeOnFocusLost': false,
  'editor.cursorBlinking': 'solid',
  'editor.minimap.enabled': false,
  'git.enabled': false,
  'remote.autoForwardPorts': false,
  'chat.disableAIFeatures': true,
  'terminal.integrated.gpuAcceleration': 'off',
  'security.workspace.trust.startupPrompt': 'never',
  'files.autoSave': 'off',
  'files.simpleDialog.enable': true,
  'window.dialogStyle': 'custom',
  'window.menuStyle': 'custom',
  'window.titleBarStyle': 'custom',
  'extensions.ignoreRecommendations': true,
  'typescript.disableAutomaticTypeAcquisition': true,
  'npm.fetchOnlinePackageInfo': false,
  'json.schemaDownload.enable': false,
  'update.mode': 'none',
  'telemetry.telemetryLevel': 'off',
  'workbench.enableExperiments': false,
};

export interface WorkbenchOptions extends WindowOptions {
  /** A new, empty one unless it is given. */
  store?: string;
  /** The test's own engine, as DOCKER_HOST. Without one, the sandbox is local. */
  engine?: string;
  settings?: Record<string, unknown>;
  /** A folder of installed extensions, in place of the one that holds ours alone. */
  extensions?: string;
}

/** A real editor window with the built .vsix installed. It takes about ten seconds to open, so share one in a file. */
export class Workbench {
  private window!: EditorWindow;

  private constructor(
    readonly store: string,
    readonly profile: Profile,
    private settings: Record<string, unknown>,
    private readonly options: WorkbenchOptions,
  ) {}

  static async open(options: WorkbenchOptions = {}) {
    const home = await realpath(await mkdtemp(join(tmpdir(), 'tr-window-')));
    const profile = { home, extensions: options.extensions ?? (await installation()).extensions };
    const bench = new Workbench(options.store ?? join(home, 'störe folder'), profile, QUIET_SETTINGS, options);
    await bench.configure({ 'taskReplay.sandbox': options.engine ? 'docker' : 'local', ...options.settings });
    await bench.reopen(options.folder);
    return bench;
  }

  get page() {
    return this.window.page as Page;
  }

  /** Starts the editor again after `kill`, with the same profile and store. */
  async reopen(folder?: string, more: WindowOptions = {}) {
    const env = {
      TASK_REPLAY_STORE: this.store,
      // Never the machine's own engine or cluster.
      DOCKER_HOST: this.options.engine ?? `unix://${join(this.profile.home, 'no-engine.sock')}`,
      KUBECONFIG: join(this.profile.home, 'no-cluster'),
      ...this.options.env,
    };
    this.window = await openWindow((await installation()).editor, this.profile, {
      ...this.options,
      ...more,
      folder,
      env,
    });
    this.page.setDefaultTimeout(TIMEOUT_MS);
    await Promise.all([this.page.addInitScript(STILL), this.page.evaluate(STILL)]);
    await this.ready();
  }

  /** Waits for a window that is loading. */
  async ready() {
    await this.page
      .locator('.activitybar [aria-label^="Task Replay"]')
      .first()
      .waitFor({ timeout: 2 * TIMEOUT_MS });
  }

  /** Does something that loads the window afresh, such as opening a folder, and waits for it. */
  async throughReload(act: () => Promise<unknown>, timeout = 5 * TIMEOUT_MS) {
    await Promise.all([this.page.waitForEvent('load', { timeout }), act()]);
    await this.ready();
  }

  async configure(settings: Record<string, unknown>) {
    this.settings = { ...this.settings, ...settings };
    await writeSettings(this.profile, this.settings);
  }

  async theme(theme: Theme) {
    const [name, marker] = THEMES[theme];
    await this.configure({ 'workbench.colorTheme': name });
    await this.page.locator(`.monaco-workbench.${marker}`).waitFor();
    for (const frame of this.page.frames()) {
      const body = frame.locator('body[data-view]');
      if (await body.count()) await see(body).toHaveAttribute('data-vscode-theme-kind', `vscode-${theme}`);
    }
  }

  /** Runs a command from the palette, by its whole label: `Task Replay: Grade`. */
  async command(label: string) {
    const row = this.quickRows.filter({ has: this.page.locator('.label-name').getByText(label, { exact: true }) });
    await this.quickOpen(`>${label}`, row);
  }

  /** Opens a file of the workspace in the editor. */
  async openFile(path: string) {
    const name = path.split('/').at(-1) ?? path;
    await this.quickOpen(path, this.quickRows.filter({ hasText: name }));
    await see(this.page.locator('.editor-group-container.active .tab.active')).toContainText(name);
  }

  /** Picks from the open quick pick. */
  async pick(text: string | RegExp) {
    await this.quickRows.filter({ hasText: text }).first().click();
  }

  /** Answers the open input box or file dialog. */
  async answer(text: string) {
    await this.quickInput.fill(text);
    await this.quickInput.press('Enter');
  }

  /** Shows the Task Replay side bar. */
  async showSideBar() {
    const tab = this.page.locator('.activitybar').getByRole('tab', { name: /^Task Replay/ });
    if ((await tab.getAttribute('aria-selected')) !== 'true') await tab.click();
  }

  view(name: 'Tasks' | 'Attempts') {
    const header = this.page.locator('.pane-header .title').getByText(name, { exact: true });
    return this.page.locator('.pane').filter({ has: header });
  }

  treeItem(view: 'Tasks' | 'Attempts', text: string | RegExp) {
    return this.view(view).getByRole('treeitem').filter({ hasText: text }).first();
  }

  /** Opens an item's menu until `check` passes on this entry. A tab that takes the focus closes a menu, and no setting keeps that open. */
  async inMenu(item: Locator, label: string, check: (entry: Locator) => Promise<unknown>) {
    const entry = this.page.getByRole('menuitem', { name: label }).first();
    await see(async () => {
      if (!(await entry.isVisible())) {
        // A row that moved under the mouse has opened another's menu.
        if (await this.page.locator('.context-view .monaco-menu').isVisible()) await this.page.keyboard.press('Escape');
        await item.click({ button: 'right', timeout: MENU_TIMEOUT_MS });
      }
      await entry.waitFor({ timeout: MENU_TIMEOUT_MS });
      await check(entry);
    }).toPass({ timeout: TIMEOUT_MS, intervals: [100] });
  }

  async contextMenu(item: Locator, label: string) {
    await this.inMenu(item, label, (entry) => entry.hover({ timeout: MENU_TIMEOUT_MS }));
    // A menu ignores clicks in its first moments, but not keys.
    await this.page.keyboard.press('Enter');
  }

  /** The visible webview whose folder under webview/ has this name. */
  async webview(name: string) {
    let found: Frame | undefined;
    const look = async () => {
      for (const frame of this.page.frames()) {
        const shown = frame.locator(`body[data-view="${name}"] #root > *`).first().isVisible();
        if ((await shown.catch(() => false)) && (await isOnScreen(frame))) found = frame;
      }
      return found !== undefined;
    };
    await see.poll(look, { message: `the ${name} webview`, intervals: [100] }).toBe(true);
    return found!;
  }

  notification(text: string | RegExp) {
    return this.page.locator('.notification-list-item').filter({ hasText: text }).first();
  }

  get dialog() {
    return this.page.locator('.monaco-dialog-box');
  }

  async answerDialog(button: string) {
    await this.dialog.getByRole('button', { name: button, exact: true }).click();
  }

  /** The rows of the active terminal. */
  get terminal() {
    return this.page.locator('.terminal-wrapper.active .xterm-rows');
  }

  async typeInTerminal(line: string) {
    await this.page.locator('.terminal-wrapper.active .xterm').click();
    await this.page.keyboard.insertText(line);
    await this.page.keyboard.press('Enter');
  }

  /** What axe finds in a webview, a line each. */
  async accessibilityProblems(frame: Frame) {
    await frame.evaluate(axe.source);
    const { violations }: axe.AxeResults = await frame.evaluate(
      // A webview is a part of a page, so it needs no landmarks and no first heading of its own.
      `axe.run(document, { iframes: false, rules: Object.fromEntries(
        ['region', 'landmark-one-main', 'page-has-heading-one'].map((id) => [id, { enabled: false }])) })`,
    );
    return violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`));
  }

  /** Writes test-results/NAME.png. */
  async screenshot(name: string) {
    await this.page.screenshot({ path: packageFile('test-results', `${name}.png`) });
  }

  /** The extension's output channel and the extension host's log, for finding out why a test fails. */
  async logs() {
    const folder = join(this.profile.home, 'data', 'logs');
    const names = (await readdir(folder, { recursive: true })).filter((name) =>
      /(Task Replay|exthost)\.log$/.test(name),
    );
    return (await Promise.all(names.sort().map((name) => readFile(join(folder, name), 'utf8')))).join('');
  }

  async kill() {
    await this.window.kill();
  }

  async close() {
    await this.kill();
    await rm(this.profile.home, { recursive: true, force: true, maxRetries: 5 });
  }

  private get quickInput() {
    return this.page.locator('.quick-input-box input');
  }

  private get quickRows() {
    return this.page.locator('.quick-input-list .monaco-list-row');
  }

  /** The list is fixed when it opens, so it is opened again until what an extension adds late is in it. */
  private async quickOpen(text: string, row: Locator) {
    await see(async () => {
      if (await this.quickInput.isVisible()) await this.quickInput.press('Escape');
      await this.page.keyboard.press('F1');
      await this.quickInput.fill(text, { timeout: 3000 });
      await row.first().click({ timeout: 4000 });
    }).toPass({ timeout: TIMEOUT_MS, intervals: [100] });
  }
}

/** A hidden tab keeps its page, in a frame that the editor hides. */
async function isOnScreen(frame: Frame) {
  let top = frame;
  while (top.parentFrame()?.parentFrame()) top = top.parentFrame()!;
  return top
    .frameElement()
    .then((element) => element.isVisible())
    .catch(() => false);
}

/** For `beforeEach` in a file whose tests go on from one another: a failure leaves a screenshot and the log, and skips the rest. */
export function stopAtFirstFailure(bench: () => Workbench) {
  let failed = false;
  return ({ skip, onTestFailed, task }: TestContext) => {
    skip(failed, 'an earlier step failed');
    onTestFailed(async () => {
      failed = true;
      await bench().screenshot(`failed-${task.name.replace(/\W+/g, '-').slice(0, 40)}`);
      console.error((await bench().logs()).replace(/.*_doActivateExtension.*\n/g, '').slice(-4000));
    });
  };
}
