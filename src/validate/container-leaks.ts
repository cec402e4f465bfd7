import { posix } from 'node:path';
import { inContainer } from '../environment/image-commands.ts';
import type { TaskContext } from '../environment/environment.ts';
import type { Task } from '../grading/task.ts';
import { patchedFiles, type PatchedFile } from '../model/patch-changes.ts';
import type { Checkpoint } from '../model/text.ts';
import type { Finding } from '../model/validation.ts';
import { filesHolding } from '../replay/scratch-files.ts';
import { exec } from '../sandbox/exec.ts';
import type { Container } from '../sandbox/sandbox.ts';
import { shellWords } from '../sandbox/shell.ts';
import type { Checkpoints } from '../store/checkpoints.ts';
import { isTestFile } from './code-lines.ts';
import { finding } from './finding.ts';
import { distinctiveLines } from './patch-lines.ts';
import type { GraderFile } from './read-grader.ts';
import { assertionLines } from './read-leaks.ts';

/** Beside the working folder: where builds and set-up scripts leave things. */
const PLACES = ['/tmp', '/root', '/home', '/app', '/srv', '/tests', '/solution', '/grader'];
const TEST_TITLE = /^((test|it)(\.(only|skip|fixme|fail))?\(\s*["'`]|(async )?def test)/;
const NEEDLES = 5;
const MOST_CANDIDATES = 500;
const SEARCH_TIMEOUT_MS = 180_000;

interface Sought {
  what: string;
  needles: string[];
  /** Whether a file that holds every needle is a copy, and not other code that does the same. */
  isCopy(path: string): boolean;
}

const longest = (lines: string[]): string[] => lines.toSorted((a, b) => b.length - a.length).slice(0, NEEDLES);
const stem = (path: string): string => posix.basename(path).replace(/^\./, '').split('.')[0] ?? '';

/** Searches a real attempt container, and its git history, for the solution and the grader. Undefined when time ran out. */
export async function containerLeaks(
  context: TaskContext,
  task: Task,
  snapshot: Checkpoint,
  hidden: { solution: PatchedFile[]; grader: GraderFile[] },
): Promise<Finding[] | undefined> {
  const { checkpoints } = context.store;
  const tracked = new Set((await checkpoints.list(snapshot)).map(({ path }) => `./${path}`));
  const sought: Sought[] = [];
  for (const file of hidden.solution) {
    const before = Buffer.from((await checkpoints.read(snapshot, file.path))?.content ?? []).toString();
    const needles = longest(distinctiveLines(file).filter((line) => !before.includes(line)));
    const isCopy = (path: string): boolean =>
      /\.(patch|diff|orig|rej|bak|md|txt)$/.test(path) ||
      (stem(path) === stem(file.path) && stem(path) !== 'index') ||
      (!tracked.has(path) && !/node_modules|site-packages/.test(path));
    if (needles.length) sought.push({ what: `the solution's lines for ${file.path}`, needles, isCopy });
  }
  for (const file of hidden.grader) {
    const lines = await newLinesOf(checkpoints, snapshot, [...tracked], file, task.hidden.fromRepository);
    const needles = longest(assertionLines([{ ...file, text: lines.join('\n') }]));
    if (needles.length === 0) continue;
    // An older test may well make the same assertions. Only a copy has the new test's title too.
    const titles = lines.filter((line) => TEST_TITLE.test(line));
    const titled = titles.length > 0 ? await filesHolding(checkpoints, snapshot, longest(titles)) : [];
    const isCopy = (path: string): boolean => {
      if (!tracked.has(path) || titled.includes(path.slice(2)) || stem(path) === stem(file.name)) return true;
      return needles.length > 1 && !isTestFile(path.slice(2));
    };
    sought.push({ what: `the assertions of the grader's ${file.name}`, needles, isCopy });
  }

  const { container: spec, workdir } = await task.environment(context);
  const places = context.sandbox.capabilities.images
    ? PLACES.filter((place) => !`${workdir}/`.startsWith(`${place}/`))
    : [];
  return inContainer(context, { ...spec, role: 'attempt' }, (container) =>
    search(context, container, { workdir, places }, sought),
  );
}

/** The lines of a grader's file that the fix brought: those that the snapshot's earlier version of it lacks. */
async function newLinesOf(
  checkpoints: Checkpoints,
  snapshot: Checkpoint,
  tracked: string[],
  { name, text }: GraderFile,
  fromRepository = false,
): Promise<string[]> {
  // A benchmark's test patch names the files that it changes.
  const isPatch = /\.(patch|diff)$/.test(name) || text.includes('\ndiff --git ');
  const parts = isPatch ? patchedFiles(text) : [{ path: name, added: text.split('\n') }];
  const textsOf = (paths: string[]): Promise<string[]> =>
    Promise.all(
      paths.map(async (each) =>
        Buffer.from((await checkpoints.read(snapshot, each.slice(2)))?.content ?? []).toString(),
      ),
    );
  const found: string[] = [];
  for (const { path, added } of parts) {
    const lines = added.map((line) => line.trim());
    const earlier = await textsOf(tracked.filter((each) => each.endsWith(`/${path}`)));
    if (earlier.length === 0 && fromRepository && !isPatch) {
      // The fix may have renamed it. A test beside it that has all of its lines is a copy, though.
      const beside = tracked.filter((each) => posix.dirname(each.slice(2)) === posix.dirname(path) && isTestFile(each));
      earlier.push(...(await textsOf(beside)).filter((other) => !lines.every((line) => other.includes(line))));
    }
    const old = earlier.join('\n');
    const fresh = lines.filter((line) => !old.includes(line));
    // A spec that was written for the task has no earlier version, so one that lacks none of its assertions is a copy.
    const isOwnSpec = !fromRepository && !isPatch && lines.some((line) => TEST_TITLE.test(line));
    found.push(...(isOwnSpec && assertionLines([{ name, text: fresh.join('\n') }]).length === 0 ? lines : fresh));
  }
  return found;
}

async function search(
  { signal }: TaskContext,
  container: Container,
  where: { workdir: string; places: string[] },
  sought: Sought[],
): Promise<Finding[] | undefined> {
  let complete = true;
  const run = async (command: string, needles: string[] = []): Promise<string[]> => {
    const options = { cwd: where.workdir, input: `${needles.join('\n')}\n`, timeoutMs: SEARCH_TIMEOUT_MS, signal };
    const { stdout, ended } = await exec(container, `${command} 2>/dev/null`, options);
    signal?.throwIfAborted();
    complete &&= !ended;
    return stdout.split('\n').filter(Boolean);
  };
  const needles = sought.flatMap((each) => each.needles);
  if (needles.length === 0) return [];
  const matching = await run(`grep -rlF -f - . ${where.places.join(' ')}`, needles);
  // An uncompressed object of git's may be any tracked file. Sorted, so that a finding stays the same one.
  const candidates = matching
    .filter((path) => !path.includes('/.git/objects/'))
    .toSorted()
    .slice(0, MOST_CANDIDATES);
  const history =
    '{ git log --all --reflog -p -n 500 --format= --diff-filter=MD; git log --all --not HEAD -p -n 500 --format=; git diff HEAD; git stash list -p; } 2>/dev/null';
  const inHistory = new Set(
    await run(`${history} | grep -oF ${shellWords(needles.flatMap((needle) => ['-e', needle]))} | sort -u`),
  );
  const findings: Finding[] = [];
  for (const each of sought) {
    let paths = candidates.filter((path) => each.isCopy(path));
    for (const needle of each.needles)
      paths = paths.length ? await run(`grep -lF -f - ${shellWords(paths)}`, [needle]) : [];
    if (paths[0])
      findings.push(finding('leak', `An attempter can read ${each.what} in ${paths[0].replace(/^\.\//, '')}.`));
    else if (each.needles.every((needle) => inHistory.has(needle)))
      findings.push(finding('leak', `An attempter can read ${each.what} in the git history.`));
  }
  return complete || findings.length ? findings : undefined;
}
