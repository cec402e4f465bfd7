import type { PlaywrightTestConfig } from '@playwright/test';
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Job } from '../messages.ts';
import { BASE_URL, PATIENCE_MS, RUN_FOLDER, RUNTIME_FOLDER, TESTS_FOLDER } from '../run-folder.ts';
import { loadLikeSpec } from './internals.ts';

/** The runner works the configuration out once, and leaves it here for its workers. */
export const SETTINGS_FILE = join(RUN_FOLDER, 'settings.bin');

type Project = NonNullable<PlaywrightTestConfig['projects']>[number];

const DEFAULT_TEST_MS = 30_000;
/** A user who carries on past failed assertions needs longer than a test that stops at one. */
const USER_TOOL_SLACK = 2;

export function ownConfigFile(): string | undefined {
  const names = ['ts', 'js', 'mts', 'mjs', 'cts', 'cjs'].map((type) => join(TESTS_FOLDER, `playwright.config.${type}`));
  return names.find((name) => existsSync(name));
}

async function gradersOwnConfig(): Promise<PlaywrightTestConfig> {
  const file = ownConfigFile();
  const loaded = (file ? await loadLikeSpec(file) : {}) as PlaywrightTestConfig & { default?: PlaywrightTestConfig };
  return loaded.default ?? loaded;
}

function exactly(file: string): RegExp {
  return new RegExp(`^${join(TESTS_FOLDER, file).replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')}$`);
}

function projectFor(own: Project, job: Job): Project {
  const userTool = job.purpose === 'user-tool';
  const testMs = job.testMs ?? own.timeout ?? DEFAULT_TEST_MS;
  const patience = userTool ? { actionTimeout: PATIENCE_MS, navigationTimeout: testMs } : {};
  return {
    name: own.name,
    dependencies: own.dependencies,
    teardown: own.teardown,
    testDir: resolve(TESTS_FOLDER, (job.files ? undefined : own.testDir) ?? '.'),
    testMatch: job.files?.map(exactly) ?? own.testMatch,
    testIgnore: [...job.except.map(exactly), ...(job.files ? [] : [own.testIgnore ?? []].flat())],
    snapshotPathTemplate: own.snapshotPathTemplate,
    timeout: userTool ? USER_TOOL_SLACK * testMs : testMs,
    expect: { ...(userTool && { toPass: { timeout: PATIENCE_MS } }), ...own.expect },
    use: { ...patience, ...own.use, baseURL: BASE_URL, trace: 'off', video: 'off', screenshot: 'off' },
  };
}

/** Takes from the grader's own configuration what shapes a test, and nothing that picks, repeats or reports them. */
export async function settingsFor(job: Job): Promise<PlaywrightTestConfig> {
  const own = await gradersOwnConfig();
  const all = (own.projects ?? [{}]).map((project): Project => ({
    ...own,
    ...project,
    use: { ...own.use, ...project.use },
  }));
  const chromium = all.filter(({ use }) => (use?.browserName ?? use?.defaultBrowserType ?? 'chromium') === 'chromium');
  const projects = job.files ? [{ ...chromium.at(-1), dependencies: [], teardown: undefined }] : chromium;
  const inTests = (files: string | string[] = []): string[] =>
    [files].flat().map((file) => resolve(TESTS_FOLDER, file));
  return {
    testDir: TESTS_FOLDER,
    outputDir: join(RUN_FOLDER, 'output'),
    projects: projects.map((project) => projectFor(project, job)),
    globalSetup: [join(RUNTIME_FOLDER, 'app-gate.cjs'), ...inTests(own.globalSetup)],
    globalTeardown: inTests(own.globalTeardown),
    reporter: [[join(RUNTIME_FOLDER, 'reporter.cjs')]],
    workers: 1,
    updateSnapshots: 'none',
    respectGitIgnore: false,
    captureGitInfo: { commit: false, diff: false },
  };
}
