import { posix } from 'node:path';
import { decodeText } from '../host/text-file.ts';
import type { FileChanges, FileEntry } from '../model/files.ts';
import type { TaskFile } from '../model/task-file.ts';
import { PYTHON_TEST_NAME, SPEC_NAME } from '../model/test-names.ts';

export const SCRIPT = /\.[cm]?[jt]sx?$/;
const PLAYWRIGHT_CONFIG = /(^|\/)[\w.-]*playwright[\w.-]*\.config(\.\w+)?\.[cm]?[jt]s$/;
const USUAL_CONFIG = /^playwright\.config\.[cm]?[jt]s$/;
const PYTEST_CONFIGS = ['pytest.toml', 'pytest.ini', 'pyproject.toml', 'tox.ini', 'setup.cfg'];
/** Greedy, so that it ends at the deepest such folder. */
const TEST_FOLDER = /^(.*\/)?([\w.-]*e2e[\w.-]*|tests?|specs?|playwright|__tests__)\//;
const SNAPSHOT = /(-snapshots|__screenshots__)\//;
const IMPORTS_PLAYWRIGHT = /['"]@?playwright\/test['"]|^\s*(from|import) playwright\b/m;
const TAKES_BROWSER = /\(\s*\{[^{}]{0,300}\b(page|context|browser)\b[^{}]{0,300}\}[^()]{0,100}\)\s*=>/;
const PYTHON_TAKES_BROWSER = /^\s*(async )?def test\w*\([^)]*\b(page|new_context|browser)\b/m;
const OTHER_RUNNER = /^(vitest|@vitest\/|@jest\/|(node|bun):test$|(ava|tape?|uvu|mocha)$)/;

/** The fixed code, by path. */
export interface Codebase {
  paths: Set<string>;
  read(path: string): Promise<FileEntry>;
}

/** Test files, and the configuration under which a runner lists them. */
export interface Listing {
  specs: string[];
  config?: string;
}

export interface CommitSpecs {
  specs: string[];
  /** The specs, and the helpers, snapshots and configuration that the fix changes with them. */
  grader: FileEntry[];
  /** The field `grader` of task.json. */
  settings?: TaskFile['grader'];
  /** The changes that are left for the solution. */
  solution: FileChanges;
}

/**
 * Moves the browser tests that a fix adds or changes out of it. All else that they need is in the trusted copy of the
 * codebase where they run. `listed` adds what a runner found to what the files' text shows.
 */
export async function splitSpecs(changes: FileChanges, fixed: Codebase, listed?: Listing): Promise<CommitSpecs> {
  const specs: string[] = [];
  for (const file of changes.write)
    if (listed?.specs.includes(file.path) || (await readsLikeSpec(file, fixed))) specs.push(file.path);
  if (specs.length === 0) return { specs, grader: [], solution: changes };

  const folders = specs.flatMap((spec) => TEST_FOLDER.exec(spec)?.[0] ?? []);
  const besideSpecs = (path: string): boolean => folders.some((folder) => path.startsWith(folder));
  // The trusted copy has the solution too, so a helper that is left there still works.
  const isHidden = ({ path, content }: FileEntry): boolean =>
    specs.includes(path) ||
    PLAYWRIGHT_CONFIG.test(path) ||
    SNAPSHOT.test(path) ||
    (besideSpecs(path) && !isTestName(path)) ||
    (SCRIPT.test(path) && IMPORTS_PLAYWRIGHT.test(decodeText(content)));
  const inPython = specs.every((path) => path.endsWith('.py'));
  const config = listed?.config ?? configsFor(specs, fixed.paths, inPython)[0];
  const isFound = (path: string): boolean => (inPython ? !path.includes('/') : USUAL_CONFIG.test(path));
  return {
    specs,
    grader: changes.write.filter(isHidden),
    settings: {
      codebase: true,
      runner: specs.some((path) => path.endsWith('.py')) ? (inPython ? 'pytest' : 'playwright') : undefined,
      config: config && !isFound(config) ? config : undefined,
      specs: inPython && !specs.every(isTestName) ? specs : undefined,
    },
    solution: {
      remove: changes.remove.filter((path) => !(besideSpecs(path) && isTestName(path))),
      write: changes.write.filter((file) => !isHidden(file)),
    },
  };
}

const isTestName = (path: string): boolean => SPEC_NAME.test(path) || PYTHON_TEST_NAME.test(path);

/** The runner's configurations in a codebase, with the likeliest for these files first. */
export function configsFor(files: string[], paths: Set<string>, inPython: boolean): string[] {
  const depthAbove = (config: string): number => {
    const folder = config.slice(0, config.lastIndexOf('/') + 1);
    return files.some((file) => file.startsWith(folder)) ? folder.length : -1;
  };
  const rank = (config: string): number =>
    inPython ? PYTEST_CONFIGS.indexOf(posix.basename(config)) : Number(!USUAL_CONFIG.test(posix.basename(config)));
  return [...paths]
    .filter((path) => (inPython ? rank(path) >= 0 && depthAbove(path) >= 0 : PLAYWRIGHT_CONFIG.test(path)))
    .toSorted((a, b) => depthAbove(b) - depthAbove(a) || rank(a) - rank(b));
}

async function readsLikeSpec({ path, content }: FileEntry, code: Codebase): Promise<boolean> {
  if (!SCRIPT.test(path) && !path.endsWith('.py')) return false;
  const text = decodeText(content);
  if (path.endsWith('.py')) {
    if (!/^\s*(async )?def test/m.test(text)) return false;
    const conftest = posix.join(posix.dirname(path), 'conftest.py');
    const fixtures = code.paths.has(conftest) && /e2e|playwright/.test(conftest) ? await textOf(code, conftest) : '';
    return PYTHON_TAKES_BROWSER.test(text) || IMPORTS_PLAYWRIGHT.test(text + fixtures);
  }
  if (!/(^|;)[ \t]*(test|it)(\.\w+)*\(\s*['"`]/m.test(text)) return false;
  // Playwright has no globals, so a spec imports its `test`.
  const source =
    /\b(?:import|const)\b[^;'"]{0,500}?\b(?:test|it)\b[^;'"]{0,500}?(?:from|require\()\s*['"]([^'"]+)/.exec(text)?.[1];
  if (!source || OTHER_RUNNER.test(source)) return false;
  if (IMPORTS_PLAYWRIGHT.test(text) || TAKES_BROWSER.test(text)) return true;
  // Whatever alias leads to a module, its last name is as a rule the file's.
  const stemOf = (name: string): string => posix.basename(name.replace(SCRIPT, '').replace(/\/index$/, ''));
  const wanted = stemOf(source.startsWith('.') ? posix.join(posix.dirname(path), source) : source).replace(/^\W+/, '');
  for (const other of code.paths)
    if (SCRIPT.test(other) && stemOf(other) === wanted && IMPORTS_PLAYWRIGHT.test(await textOf(code, other)))
      return true;
  return false;
}

async function textOf(code: Codebase, path: string): Promise<string> {
  return decodeText((await code.read(path)).content);
}
