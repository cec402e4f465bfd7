// Every undocumented part of Playwright's Node packages that the runner leans on, the wire protocol aside.
// test/grader/specs.browser.test.ts is the contract: each function here has a case that fails without it.
import type { TestInfo } from '@playwright/test';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import type { MessagePort } from 'node:worker_threads';
import type * as Playwright from 'playwright-core';
import { Wire, type Call, type Ref, type ServerMessage } from '../observer/wire.ts';

const load = createRequire(__filename);
const inPlaywright = (path: string): string => join(dirname(load.resolve('playwright/package.json')), 'lib', path);

interface LoadedConfig {
  globalSetups: string[];
  globalTeardowns: string[];
  singleTSConfigPath?: string;
}

interface Common {
  configLoader: { loadConfigFromFile(file: string, overrides: object): Promise<LoadedConfig> };
  transform: { requireOrImport(file: string): Promise<unknown>; transformHook(code: string, file: string): unknown };
  test: { Suite: { prototype: object }; TestCase: { prototype: object } };
}
const common = (): Common => load('playwright/lib/common') as Common;

type Patterns = string | RegExp | (string | RegExp)[];
interface Util {
  fileIsModule(file: string): boolean;
  createFileMatcher(patterns: Patterns): (file: string) => boolean;
}
const util = (): Util => load('playwright/lib/util') as Util;

export const isEsModule = (file: string): boolean => util().fileIsModule(file);

/** Matches paths as `testMatch` and `testIgnore` do. */
export const fileMatcher = (patterns: Patterns): ((file: string) => boolean) => util().createFileMatcher(patterns);

/** Loads a module as Playwright loads a spec: TypeScript or JavaScript, CommonJS or ES. */
export function loadLikeSpec(file: string): Promise<unknown> {
  return common().transform.requireOrImport(file);
}

/** Answers as the thread that compiles ES modules would, had it compiled none, until the result is called. */
export function standInForLoader(port: MessagePort): () => void {
  const cache = { sourceMaps: [], memoryCache: [], fileDependencies: [] };
  const answer = ({ id }: { id?: number }): void => port.postMessage({ ackId: id, result: { cache } });
  port.on('message', answer).unref();
  return () => void port.off('message', answer);
}

/** Fills the compiler's cache, and runs nothing. ES modules are compiled elsewhere, by the module loader. */
export function compileAhead(file: string): void {
  if (isEsModule(file)) return;
  try {
    common().transform.transformHook(readFileSync(file, 'utf8'), file);
  } catch {
    // Loading it will give the same error, and report it.
  }
}

/** Adds a Babel plugin for the files below a folder, in this process and in the workers that it starts. */
export function transformSources(folder: string, plugin: string): void {
  Object.assign(process.env, { PW_TEST_SOURCE_TRANSFORM: plugin, PW_TEST_SOURCE_TRANSFORM_SCOPE: folder });
}

/** As `playwright test`. A run `isPlain` if no global set-up but ours ran in this process, and it named no `tsconfig`. */
export type RunTests = (
  config: string,
  options: { filters: string[]; list?: boolean },
) => Promise<{ isPlain: boolean }>;

/** It is loaded anew each time, since it numbers the workers, and tests may read those numbers. */
export function loadRunner(): RunTests {
  const path = inPlaywright('runner/index.js');
  delete load.cache[path];
  const { testRunner } = load(path) as {
    testRunner: { runAllTestsWithConfig(config: LoadedConfig, options: object): Promise<unknown> };
  };
  return async (file, { filters, list }) => {
    const config = await common().configLoader.loadConfigFromFile(file, { argv: process.argv });
    const locations = filters.length > 0 ? filters : undefined;
    await testRunner.runAllTestsWithConfig(config, { locations, listMode: Boolean(list), passWithNoTests: true });
    return { isPlain: config.globalSetups.length + config.globalTeardowns.length === 1 && !config.singleTSConfigPath };
  };
}

/** Makes `test.only` and `describe.only` mark nothing, so that every test runs. */
export function ignoreOnly(onOnly: () => void): void {
  for (const { prototype } of [common().test.Suite, common().test.TestCase]) {
    Object.defineProperty(prototype, '_only', {
      get: () => false,
      set(only) {
        if (only) onOnly();
      },
    });
  }
}

/** Playwright would read and search each large file that a stack passes through, for a source map that it lacks. */
export function skipSourceMapsOf(files: RegExp): void {
  const { sourceMapSupport } = load('playwright-core/lib/utilsBundle') as {
    sourceMapSupport: { install(options: object): void };
  };
  const retrieveFile = (path: string): string | undefined => (files.test(path) ? ' ' : undefined);
  sourceMapSupport.install({ environment: 'node', handleUncaughtExceptions: false, retrieveFile });
}

export const workerEntry = (): string => inPlaywright('worker/workerProcessEntry.js');

interface Connection {
  onmessage(call: Call): void;
  dispatch(message: ServerMessage): void;
}

interface Library {
  _connection: Connection;
  _instrumentation: { addListener(listener: object): void };
  _defaultLaunchOptions?: Playwright.LaunchOptions;
  chromium: { _guid: string };
  selectors: { _selectorEngines: unknown[] };
}
const library = (): Library => load('playwright-core') as Library;

export const browserTypes = (): typeof Playwright => load('playwright-core') as typeof Playwright;

/** What the configuration and `test.use` add to every launch. */
export const configuredLaunchOptions = (): Playwright.LaunchOptions | undefined => library()._defaultLaunchOptions;

export const hasSelectorEngines = (): boolean => library().selectors._selectorEngines.length > 0;

/** Has `close` end the browser at once. Nothing of its profile is kept, so it need not tidy that. */
export function killOnClose(browser: Playwright.Browser): Playwright.Browser {
  const close = browser.close.bind(browser);
  const channel = Reflect.get(browser, '_channel') as { killForTests(params: object, options: object): Promise<void> };
  browser.close = async (options) => {
    // An open context still has events and downloads to end.
    if (browser.contexts().length === 0) await channel.killForTests({}, {}).catch(() => {});
    return close(options);
  };
  return browser;
}

/** Changes the client's calls on their way, and holds none of them. */
export function rewriteCalls(rewrite: (call: Call) => Call): void {
  const connection = library()._connection;
  const send = connection.onmessage.bind(connection);
  connection.onmessage = (call) => send(rewrite(call));
}

/** Cuts into the line between Playwright's client and the server in the same process. */
export function cutWire(): { wire: Wire; chromium: Ref; onCall: (listener: (call: Call) => void) => void } {
  const connection = library()._connection;
  const wire = new Wire(connection.onmessage.bind(connection), connection.dispatch.bind(connection));
  connection.dispatch = (message) => wire.fromServer(message);
  const guid = library().chromium._guid;
  wire.objects.set(guid, { guid, type: 'BrowserType', initializer: {} });
  return { wire, chromium: { guid }, onCall: (listener) => (connection.onmessage = listener) };
}

/** The listener may change the options. */
export function beforeNewContext(listener: (options: Playwright.BrowserContextOptions) => void): void {
  library()._instrumentation.addListener({ runBeforeCreateBrowserContext: listener });
}

export function onNewContext(listener: (context: Playwright.BrowserContext) => Promise<void>): void {
  library()._instrumentation.addListener({ runAfterCreateBrowserContext: listener });
}

/** Replaces `expect` wherever a spec can get one. It must be called before the test package is loaded. */
export function replaceExpect(wrap: <T extends object>(expect: T) => T): void {
  const path = inPlaywright('matchers/expect.js');
  const original = load(path) as { expect: object; mergeExpects(...expects: object[]): object };
  const mergeExpects = (...expects: object[]): object => wrap(original.mergeExpects(...expects));
  Object.assign(load.cache[path] ?? {}, { exports: { ...original, expect: wrap(original.expect), mergeExpects } });
}

export function currentTest(): TestInfo | undefined {
  const globals = load(inPlaywright('globals.js')) as { currentTestInfo(): ReturnType<typeof currentTest> | null };
  return globals.currentTestInfo() ?? undefined;
}
