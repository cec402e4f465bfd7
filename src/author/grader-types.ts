import { existsSync } from 'node:fs';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { packageFile } from '../host/package-files.ts';

const LIBRARY = join('node_modules', '@playwright', 'test');
const HEADER = "// Written by Task Replay, so that an editor finds Playwright's types. No test run reads it.";

function isInstalledAbove(folder: string): boolean {
  return existsSync(join(folder, LIBRARY)) || (dirname(folder) !== folder && isInstalledAbove(dirname(folder)));
}

/**
 * Points TypeScript at the Playwright that runs the grader, where none is installed. As a package of types it can never
 * stand in for an installed one at run time, and beside the grader it is no part of the task's hash.
 */
export async function linkGraderTypes(task: string): Promise<void> {
  const modules = join(task, 'node_modules');
  const path = join(modules, '@types', 'playwright__test', 'index.d.ts');
  const before = await readFile(path, 'utf8').catch(() => undefined);
  if (before === undefined ? isInstalledAbove(task) : !before.startsWith(HEADER)) return;
  const library = JSON.stringify(packageFile(LIBRARY, 'index.js'));
  const text = `${HEADER}\nexport * from ${library};\nexport { default } from ${library};\n`;
  if (text === before) return;
  const isOurs = !existsSync(modules);
  await mkdir(dirname(path), { recursive: true });
  if (isOurs) await writeFile(join(modules, '.gitignore'), '*\n');
  await writeFile(path, text);
}
