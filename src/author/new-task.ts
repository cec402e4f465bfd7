import { writeFile } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import type { TaskContext } from '../environment/environment.ts';
import { readEntry, readFolder, writeFolder } from '../environment/folder.ts';
import { lfsObjectOf } from '../environment/git-parts.ts';
import { decodeText } from '../host/text-file.ts';
import { badInput } from '../model/errors.ts';
import type { FileChanges } from '../model/files.ts';
import type { Grading } from '../model/grading.ts';
import { TASK_FORMAT_VERSION, type TaskFile } from '../model/task-file.ts';
import { plural, someIds } from '../model/wording.ts';
import { splitSpecs, type Codebase, type CommitSpecs, type Listing } from './commit-specs.ts';
import { readFix, workflowsOf, type Fix, type FixOrigin } from './fix-source.ts';
import { guessCommands, type Serving } from './guess-commands.ts';
import type { Installing } from './repository/installs.ts';
import { listedSpecs } from './listed-specs.ts';
import { appFaultOf, gradeFixed, ownServerFault, proveTests } from './prove-task.ts';
import { textIn } from './repository/codebase.ts';
import { portIn } from './repository/starts.ts';
import { addedPackages, installsWith, servingsWith } from './task-candidates.ts';
import { assertEmpty, inNewFolder, lineOf, saveHiddenFiles, saveTaskFile } from './task-folder.ts';
import { newTestFile, type Language } from './test-source.ts';
import { trySetUps, tryStarts, unfixedStartFault, type Fault, type Tried } from './try-commands.ts';

export interface NewTaskRequest {
  folder: string;
  repository: string;
  origin: FixOrigin;
  title?: string;
  price?: number;
  /** Each of these is guessed unless given. An empty `setup` or `build` means none. */
  start?: string;
  setup?: string;
  build?: string;
  /** Variables for every command. */
  env?: Record<string, string>;
  /** False leaves the repository's dev container unused. */
  devcontainer?: boolean;
  /** For the test to record into, where the fix brings no spec. */
  language?: Language;
  /** False leaves the commands untried, and the task ungraded. */
  tryCommands?: boolean;
  /** Gives up, once the runner has listed none, on a fix that brings no spec. */
  needsSpecs?: boolean;
}

export interface NewTask {
  folder: string;
  file: TaskFile;
  /** The specs that moved from the fix to the grader. */
  specs: string[];
  /** A test to record into, or the first spec. */
  test: string;
  /** Whether the app answered. Absent when that was not tried. */
  started?: boolean;
  /** Whether its tests went from fail to pass. Absent when it has none yet, or nothing was tried. */
  works?: boolean;
  /** `line` is that of `field` in task.json. */
  fault?: Fault & { line?: number };
  warnings: string[];
}

const TRAILER = /^([\w-]+-by|Change-Id|Fixes|Closes|Resolves|Refs?):? \S.*$|^\(cherry picked from.*$/gim;

/** The first whole words of a commit's subject. */
export function folderNameFor(subject: string): string {
  const words = subject.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? ['new', 'task'];
  const name = words.join('-');
  return name.length <= 40
    ? name
    : name
        .slice(0, 41)
        .replace(/-[^-]*$/, '')
        .slice(0, 40);
}

/** A task whose files are written, and whose commands are still guesses. */
interface Draft {
  folder: string;
  changed: string[];
  fixed: Codebase;
  split: CommitSpecs;
  installs: Installing[];
  servings: Serving[];
  /** Set where the page can be served with no set-up. */
  plain?: Serving;
  switches: Record<string, string>;
  warnings: string[];
  fileWith(installing: Installing | undefined, serving: Serving | undefined): TaskFile;
  /** Splits the fix again, by what the runner listed. */
  resplit(listing: Listing): Promise<void>;
}

/** Makes a task folder, and proves the task. The folder must be new or empty, so nothing is overwritten. */
export async function newTask(context: TaskContext, request: NewTaskRequest): Promise<NewTask> {
  const [folder, repository] = [resolve(request.folder), resolve(request.repository)];
  await assertEmpty(folder);
  const origin = 'bug' in request.origin ? { bug: resolve(request.origin.bug) } : request.origin;
  context.progress?.('Reading the fix');
  const fix = await readFix(context, repository, origin);
  return inNewFolder(folder, async () => {
    const { draft, blankName } = await writeDraft(context, { ...request, folder, repository }, fix);
    const guessed = draft.fileWith(draft.installs[0], draft.servings[0]);
    await saveTaskFile(folder, guessed);
    const { file, fault, started, works } =
      request.tryCommands === false ? ({ file: guessed } as Proof) : await prove(context, draft, request);
    await saveTaskFile(folder, file);
    context.signal?.throwIfAborted();
    const { specs } = draft.split;
    const test = join(folder, 'grader', specs[0] ?? blankName);
    const line = fault?.field ? lineOf(file, fault.field) : undefined;
    const shown = fault && { field: fault.field, message: fault.message, line };
    return { folder, file, specs, test, started, works, fault: shown, warnings: draft.warnings };
  });
}

/** What the proof showed, in a sentence or two. Empty where nothing was tried. */
export function outcomeOf({ file: { tests }, fault, started, works }: NewTask): string {
  if (fault) {
    const where = fault.field ? `See "${fault.field}", at line ${fault.line} of task.json. ` : '';
    return `This task does not work yet. ${where}${fault.message}`;
  }
  if (!works) return started ? 'The app starts.' : '';
  const { failToPass = [], passToPass = [], leftOut = [] } = tests ?? {};
  const others = leftOut.length > 0 ? ` Left out, since the fix does not pass them: ${someIds(leftOut)}.` : '';
  return `This task works: ${plural(failToPass.length, 'test')} went from fail to pass, and ${passToPass.length} passed both times.${others}`;
}

async function writeDraft(
  context: TaskContext,
  request: NewTaskRequest,
  fix: Fix,
): Promise<{ draft: Draft; blankName: string }> {
  const { folder, repository } = request;
  const [unfixed, fixed] = [codebaseOf(fix, { remove: [], write: [] }), codebaseOf(fix, fix.changes)];
  const splitFix = async (listing?: Listing): Promise<CommitSpecs> => {
    const parts = await splitSpecs(fix.changes, fixed, listing);
    if (parts.solution.remove.length + parts.solution.write.length > 0) return parts;
    const what = parts.specs.length > 0 ? 'changes only its tests' : 'changes no file';
    throw badInput('empty-fix', `The fix ${what} in ${repository}, so it gives no solution. Name another.`);
  };
  const split = await splitFix();
  const changed = fix.changes.write.map(({ path }) => path);
  const guesses = await guessCommands(codebaseOf(fix, { remove: [], write: split.grader }), {
    start: request.start,
    changed,
    specs: split.specs,
    workflows: await workflowsOf(repository, fix.commit),
  });
  if (guesses.servings.length === 0)
    throw badInput('no-start-command', `Nothing in ${repository} says how to serve it. Give the command.`);

  const [subject = '', ...body] = (fix.message ?? '').replace(TRAILER, '').trim().split(/\r?\n/);
  const id =
    basename(folder)
      .replace(/[^\p{L}\p{M}\p{N}._-]+/gu, '-')
      .replace(/^[.-]+/, '') || 'task';
  const title = request.title || subject || id;
  const packages = await addedPackages(unfixed, fixed, changed, guesses);
  const port = portIn(split.grader.flatMap(({ content }) => decodeText(content).match(/goto\(.*/g) ?? []).join());
  const blank = newTestFile(request.language ?? 'typescript', id, title);
  const saveSplit = ({ specs, grader, solution }: CommitSpecs): Promise<void> =>
    saveHiddenFiles(
      context,
      folder,
      specs.length > 0 ? grader : [{ path: blank.name, mode: 'file', content: Buffer.from(blank.text) }],
      solution,
    );
  await writeFolder(join(folder, 'snapshot'), readFolder(fix.unfixed.folder, fix.paths));
  await saveSplit(split);
  await writeFile(join(folder, 'issue.md'), `${[`# ${title}`, body.join('\n').trim()].filter(Boolean).join('\n\n')}\n`);

  const servings = servingsWith(guesses, request, port);
  const draft: Draft = {
    folder,
    changed,
    fixed,
    split,
    installs: installsWith(guesses, request, context.sandbox.capabilities.images),
    servings,
    switches: guesses.switches,
    plain: guesses.plain && !request.setup && !request.build ? servings.at(-1) : undefined,
    warnings: [
      fix.message
        ? `The commit message is in issue.md${request.title ? '' : " and in task.json's title"}, where attempters read it. Tell of the problem there, and not of the fix.`
        : 'Write the issue in issue.md.',
      ...(await missingParts(fixed)),
    ],
    fileWith(installing, serving) {
      const { settings } = draft.split;
      return {
        formatVersion: TASK_FORMAT_VERSION,
        id,
        title,
        price: request.price,
        date: fix.date,
        repository: basename(repository),
        fixCommit: fix.commit,
        ...installing,
        packages,
        ...serving,
        grader: settings && { ...settings, projects: settings.runner === 'pytest' ? undefined : guesses.projects },
      };
    },
    async resplit(listing) {
      draft.split = await splitFix(listing);
      await saveSplit(draft.split);
    },
  };
  return { draft, blankName: blank.name };
}

type Proof = Tried & Pick<NewTask, 'started' | 'works'>;

async function prove(context: TaskContext, draft: Draft, { needsSpecs }: NewTaskRequest): Promise<Proof> {
  const { folder, installs, plain, warnings } = draft;
  const ownServer = await ownServerFault(draft.fixed, draft.split.specs);
  if (ownServer) return { file: draft.fileWith(installs[0], draft.servings[0]), fault: ownServer, works: false };
  const setUps = [
    ...installs.map((each) => draft.fileWith(each, draft.servings[0])),
    ...(plain ? [draft.fileWith({}, plain)] : []),
  ];
  const setUp = await trySetUps(context, folder, setUps);
  if (setUp.fault) return { ...setUp, started: false, works: false };
  const { environment, services, compose, setup, setupInputs, afterSetup } = setUp.file;
  if (installs[0]?.environment?.devcontainer && !environment?.devcontainer)
    warnings.push("The repository's dev container could not be set up, so the task uses the default image.");

  const { listing, trouble } = await listedSpecs(
    context,
    { folder, file: setUp.file },
    draft.changed,
    draft.fixed.paths,
  );
  if (listing) await draft.resplit(listing);
  if (trouble)
    warnings.push(
      `The test runner could not list the fix's specs, so check that none is in solution.patch. ${trouble}`,
    );
  const hasSpecs = draft.split.specs.length > 0;
  if (needsSpecs && !hasSpecs) throw badInput('no-specs', 'It changes no browser test that the runner lists.');

  let fixed: Grading | undefined;
  const servings = plain && setUp.file === setUps.at(-1) ? [plain] : draft.servings;
  const candidates = servings.map((each) =>
    draft.fileWith({ environment, services, compose, setup, setupInputs, afterSetup }, each),
  );
  const { file, fault } = await tryStarts(context, candidates, async (candidate) => {
    if (!hasSpecs) return unfixedStartFault(context, folder, candidate);
    await saveTaskFile(folder, candidate);
    return appFaultOf(context, (fixed = await gradeFixed(context, folder)));
  });
  if (fault) return { file, fault, started: false, works: false };
  if (
    file.app?.start === plain?.app.start &&
    (file.setup !== installs[0]?.setup || file.build !== draft.servings[0]?.build)
  )
    warnings.push('Its own scripts failed, so its files are served as they are, with no build.');
  if (!fixed) return { file, started: true };

  const proved = await proveTests(context, folder, file, fixed, draft.switches);
  if (proved.file.environment !== file.environment)
    warnings.push(
      `Its tests need ${Object.keys(draft.switches).join(', ')} turned on, as where the app is deployed. That is in "environment.env".`,
    );
  return { ...proved, started: true, works: !proved.fault };
}

/** Names what the repository points at, and the snapshot lacks. */
async function missingParts(code: Codebase): Promise<string[]> {
  const paths = [...code.paths];
  const submodules = [...(await textIn(code, '.gitmodules')).matchAll(/^\s*path\s*=\s*(.*\S)/gm)]
    .map(([, path = '']) => path)
    .filter((folder) => !paths.some((path) => path.startsWith(`${folder}/`)));
  const pointers: string[] = [];
  for (const path of paths) if (lfsObjectOf((await code.read(path)).content)) pointers.push(path);
  const again = 'and make the task again.';
  return [
    ...(submodules.length > 0
      ? [`These submodules are missing: ${someIds(submodules)}. Run "git submodule update --init", ${again}`]
      : []),
    ...(pointers.length > 0
      ? [`These files are only Git LFS pointers: ${someIds(pointers)}. Run "git lfs fetch --all", ${again}`]
      : []),
  ];
}

function codebaseOf({ unfixed, paths }: Fix, { remove, write }: FileChanges): Codebase {
  const written = new Map(write.map((file) => [file.path, file]));
  const gone = new Set(remove);
  return {
    paths: new Set([...paths.filter((path) => !gone.has(path)), ...written.keys()]),
    read: async (path) => written.get(path) ?? readEntry(unfixed.folder, path),
  };
}
