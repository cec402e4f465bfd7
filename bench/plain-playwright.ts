// The peer of every benchmark that runs a grader.
import { execFile } from 'node:child_process';
import { cp, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { chromiumLaunchOptions } from '../src/host/chromium.ts';
import { freePort } from '../src/host/free-port.ts';
import { packageFile } from '../src/host/package-files.ts';

export const TASK = packageFile('examples', 'expenses', 'filtered-total');

export type Run = () => Promise<unknown>;

/** Puts a grader's specs in a folder, with a configuration that starts their app. A run records no trace. */
export async function playwrightIn(
  folder: string,
  grader: string,
  server: { command: string; cwd?: string; env?: Record<string, string> },
): Promise<Run> {
  await cp(grader, join(folder, 'tests'), { recursive: true });
  await symlink(packageFile('node_modules'), join(folder, 'node_modules'), 'junction');
  const port = await freePort();
  const config = {
    testDir: 'tests',
    reporter: 'line',
    use: { baseURL: `http://localhost:${port}`, launchOptions: chromiumLaunchOptions() },
    webServer: { ...server, port, env: { ...server.env, PORT: String(port) } },
  };
  await writeFile(join(folder, 'playwright.config.cjs'), `module.exports = ${JSON.stringify(config)};`);
  const args = [packageFile('node_modules', '@playwright', 'test', 'cli.js'), 'test'];
  return () => promisify(execFile)(process.execPath, args, { cwd: folder });
}

/** The fixed app and the grader's spec in one folder, as a developer would have them. */
export async function plainPlaywright(folder: string): Promise<Run> {
  await cp(join(TASK, '..', 'app'), folder, { recursive: true });
  const run = await playwrightIn(folder, join(TASK, 'grader'), { command: 'node build.js && node server/main.js' });
  await run();
  return run;
}
