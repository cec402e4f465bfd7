// How SWE-bench's harness applies a patch and runs a task's tests.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { askOnce } from '../../environment/ask-once.ts';
import type { TaskContext } from '../../environment/environment.ts';
import { readFolder } from '../../environment/folder.ts';
import { askImage, fileEntry } from '../../environment/image-commands.ts';
import type { Judgement, Phase, Plan } from '../../grading/plan.ts';
import { UNTOUCHED, type Submission } from '../../grading/submission.ts';
import { withWarnings } from '../../grading/verdict.ts';
import { readUserFile } from '../../host/text-file.ts';
import { changedPaths, type FileChanges, type FileEntry } from '../../model/files.ts';
import type { Grading } from '../../model/grading.ts';
import { patchedPaths } from '../../model/patch.ts';
import { staysInside } from '../../sandbox/paths.ts';
import type { Image } from '../../sandbox/sandbox.ts';
import { shellWords } from '../../sandbox/shell.ts';
import { emulationWarnings, withEmulationAllowance } from '../shared/official-image.ts';
import { CODE, TEST_PATCH, type Instance } from './instance.ts';
import { END_MARKER, judgeLog, START_MARKER } from './judge.ts';

export const LIMITS = { memoryMb: 8192, processes: 4096 };
const TESTS = 'The test script';
const TESTS_SECONDS = 1800;
const ASSETS = '/tmp/task-replay/assets';
const NETWORK_QUESTION = "Give SWE-bench's tests a network, as its own harness does? Most pass without one.";
const ADMIN_QUESTION =
  "Give SWE-bench's tests SYS_ADMIN, as its own harness does? It weakens the container's isolation, and only tests that start a browser need it.";

const PATCH = '/tmp/patch.diff';
/** The harness tries each way in turn, from a clean tree. A patch that is in place by then has applied too. */
const APPLY = `git rev-parse || { git init -q && git add -A; }
clean() { git checkout -- . ; git clean -fd; }
git apply ${PATCH} || { clean; git apply --3way ${PATCH}; } || { clean; git apply --reject ${PATCH}; } ||
  { clean; patch --batch --forward --fuzz=5 -p1 -i ${PATCH}; } || git apply --check --reverse ${PATCH}`;

/** An image with no git or no patch lends its files to the default one. */
export async function applyPlan(
  context: TaskContext,
  own: Image,
  snapshot: string,
  patch: Buffer,
): Promise<Plan<FileChanges | undefined>> {
  const paths = patchedPaths(patch.toString())
    .map(({ path }) => path)
    .filter(staysInside);
  const hasTools = (await askImage(context, own, ['sh', '-c', 'command -v git; command -v patch'])).length === 2;
  const lent: FileEntry[] = [];
  if (!hasTools)
    for await (const file of readFolder(
      snapshot,
      paths.filter((path) => existsSync(join(snapshot, path))),
    ))
      lent.push(file);
  const image = hasTools ? own : await context.sandbox.image({ type: 'default' }, context);
  return {
    submission: UNTOUCHED,
    containers: { code: { image, role: 'patch', user: 'root', usualPrivileges: true } },
    phases: [
      { do: 'write', in: 'code', folder: CODE, files: lent },
      { do: 'write', in: 'code', folder: '/', files: [fileEntry(PATCH.slice(1), patch)] },
      {
        do: 'run',
        in: 'code',
        name: 'Applying',
        role: 'build',
        doing: 'Applying the patch as SWE-bench does',
        command: APPLY,
        cwd: CODE,
      },
      { do: 'collect', in: 'code', folder: CODE, names: paths },
    ],
    judge: ({ stop, files }) =>
      stop
        ? undefined
        : {
            remove: paths.filter((path) => !files.has(`${CODE}/${path}`)),
            write: paths.flatMap((path) => {
              const file = files.get(`${CODE}/${path}`);
              return file ? [{ ...file, path }] : [];
            }),
          },
  };
}

export async function testsPlan(
  context: TaskContext,
  image: Image,
  instance: Instance,
  given: Submission,
  folder?: string,
): Promise<Plan<Judgement>> {
  const network = await askOnce(context, { about: 'network', question: NETWORK_QUESTION });
  const wantsAdmin = instance.rules === 5;
  const admin = wantsAdmin && (await askOnce(context, { about: 'capabilities', question: ADMIN_QUESTION }));
  const notGiven =
    [!network && 'a network', wantsAdmin && !admin && 'SYS_ADMIN'].filter(Boolean).join(' or ') || undefined;
  const { changes, dropped } = withoutTestFiles(given.changes, instance.testPatch);
  const capabilities = admin ? ['SYS_ADMIN'] : undefined;
  return {
    submission: { changes },
    containers: {
      tests: { image, role: 'grader', user: 'root', network, usualPrivileges: true, capabilities, ...LIMITS },
    },
    phases: [
      { do: 'submit', in: 'tests', folder: CODE },
      ...(await Promise.all(instance.assets.map((asset) => assetPhase(asset, folder)))),
      {
        do: 'write',
        in: 'tests',
        folder: '/',
        files: [fileEntry('eval.sh', withAssets(instance)), fileEntry(TEST_PATCH.slice(1), instance.testPatch)],
      },
      {
        do: 'run',
        in: 'tests',
        name: TESTS,
        role: 'tests',
        doing: 'Running the tests',
        command: ['bash', '-c', 'exec bash /eval.sh 2>&1'],
        cwd: CODE,
        // With no network, pip should give up at once: the package is installed already.
        env: network ? undefined : { PIP_RETRIES: '0', PIP_DEFAULT_TIMEOUT: '1' },
        seconds: withEmulationAllowance(TESTS_SECONDS),
        keepBytes: 64 * 2 ** 20,
      },
    ],
    judge({ commands }) {
      const log = commands.get(TESTS)?.output ?? '';
      const judged = { ...judgeLog(log, instance), ...stoppedEarly(log) };
      const tampered = judged.verdict === 'pass' ? printsResults(changes, instance) : undefined;
      const grading = withWarnings(
        { ...judged, notGiven, tampered, ...(tampered && { official: undefined }) },
        ...emulationWarnings(),
        dropped.length > 0 && `The hidden tests replace the patch's changes to ${dropped.join(', ')}.`,
        !network &&
          judged.verdict !== 'pass' &&
          "The tests had no network, and SWE-bench's own harness gives them one.",
      );
      return { grading, log };
    },
  };
}

function stoppedEarly(log: string): Partial<Grading> {
  if (log.includes(START_MARKER)) return {};
  const last = log
    .trim()
    .split('\n')
    .findLast((line) => !line.startsWith('+'));
  return {
    verdict: 'error',
    cause: undefined,
    official: undefined,
    reason: `The test script stopped before the tests: ${last}`,
  };
}

/** The verdict comes from printed text, and nothing can tell the tests' lines from the patch's. */
function printsResults({ write }: FileChanges, { failToPass }: Instance): string | undefined {
  const forges = (text: string): boolean =>
    text.includes(END_MARKER) ||
    failToPass.some(
      (name) =>
        text.includes(name) &&
        [`PASSED ${name}`, `${name} PASSED`, `${name} ... ok`, `${name} ok`].some((line) => text.includes(line)),
    );
  const file = write.find(({ content }) => forges(Buffer.from(content).toString()));
  return file && `Its ${file.path} holds a result line of the hidden tests, which it may have printed.`;
}

/** Upstream's script fails to apply the hidden tests when the patch adds a file of the same name, and runs the patch's. */
function withoutTestFiles(
  { remove, write }: FileChanges,
  testPatch: string,
): { changes: FileChanges; dropped: string[] } {
  const hidden = new Set(patchedPaths(testPatch).map(({ path }) => path));
  const changes = {
    remove: remove.filter((path) => !hidden.has(path)),
    write: write.filter(({ path }) => !hidden.has(path)),
  };
  return { changes, dropped: changedPaths({ remove, write }).filter((path) => hidden.has(path)) };
}

/** A download happens inside the container, so it has a network only if the user gave one. */
async function assetPhase({ path, url = '' }: Instance['assets'][number], folder?: string): Promise<Phase> {
  const local = folder && join(folder, 'test_assets', path);
  if (local && existsSync(local))
    return { do: 'write', in: 'tests', folder: ASSETS, files: [fileEntry(path, await readUserFile(local))] };
  const command = ['curl', '-fsSL', '--proto', '=http,https', '--create-dirs', '-o', `${ASSETS}/${path}`, '--url', url];
  return {
    do: 'run',
    in: 'tests',
    name: `The download of the test's file ${path}, which takes a network,`,
    role: 'set-up',
    command,
  };
}

function withAssets({ script, assets }: Instance): string {
  const lines = script.split('\n');
  const start = lines.findIndex((line) => line.includes(START_MARKER));
  if (assets.length > 0 && start >= 0) lines.splice(start, 0, shellWords(['cp', '-R', `${ASSETS}/.`, CODE]));
  return lines.join('\n');
}
