import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { TaskContext } from '../../environment/environment.ts';
import { hashFolder } from '../../environment/folder.ts';
import { reversePatch } from '../../environment/reverse-patch.ts';
import { folderHash } from '../../environment/snapshot.ts';
import { readTestFolder, runnerFor } from '../../grading/browser/test-folder.ts';
import type { WebAppSpec } from '../../grading/browser/web-app-spec.ts';
import { browserPlan } from '../../grading/browser/browser-plan.ts';
import { appPlan, gradingPlan, slowedPlan, userToolPlan } from '../../grading/browser/plans.ts';
import { startLastPair } from '../../grading/browser/test-plan.ts';
import { coveragePlan } from '../../grading/coverage/plan.ts';
import { checkpointOf, patchedCheckpoint } from '../../grading/snapshot.ts';
import { NO_CHANGES } from '../../grading/submission.ts';
import { hashOf, sha256 } from '../../host/hash.ts';
import { readTextFile, readUserFile } from '../../host/text-file.ts';
import { failed, type TaskNeeds } from '../../model/check.ts';
import { badInput } from '../../model/errors.ts';
import type { FileChanges } from '../../model/files.ts';
import { UNFIXED_STATE_FILE } from '../../model/task-file.ts';
import type { TaskInfo } from '../../model/task.ts';
import { graderTexts } from '../shared/grader-texts.ts';
import type { Task, TaskBase, TaskHashes } from '../../grading/task.ts';
import { environmentOf, snapshotOf, usualMemoryMb } from './environment.ts';
import type { TaskLayout } from './layout.ts';
import { filesAtHand, snapshotPaths } from './source.ts';
import { startCommandOf } from './start-command.ts';
import { testFiles, testFoldersOf } from './test-folders.ts';

export const OFFLINE_NPM_INSTALL = 'npm install --offline --no-audit --no-fund';

export async function nativeTask(info: TaskInfo, layout: TaskLayout): Promise<Task> {
  const { file } = layout;
  const proposals = await Promise.all(
    layout.proposals.map(async ({ id, path }) => ({ id, markdown: await readTextFile(path) })),
  );
  const unfixedState = join(layout.folder, UNFIXED_STATE_FILE);
  const common: TaskBase = {
    info,
    issue: { markdown: await readTextFile(layout.issue), mediaFolder: layout.folder },
    hidden: {
      grader: async () => graderTexts(layout.grader, await testFiles(layout.grader)),
      solutionText: async () => (await solutionOf(layout))?.toString(),
      fromRepository: Boolean(file.grader?.codebase ?? file.fixCommit),
      knownGood: layout.knownGood,
      knownBad: layout.knownBad,
      answer: file.answer,
      unfixedState: async () => (existsSync(unfixedState) ? readTextFile(unfixedState) : undefined),
    },
    isolationGaps: [],
    filesAtHand: () => filesAtHand(layout),
    needs: () => needsOf(layout),
    hashes: () => hashesOf(layout),
    snapshot: (context) => snapshotOf(context, layout),
    environment: (context) => environmentOf(context, layout),
    solution: () => solutionOf(layout),
    app: file.app && (async (context, submission) => appPlan(context, await webAppOf(context, layout), submission)),
  };
  if (file.kind === 'choice') return { ...common, kind: 'choice', proposals };
  return {
    ...common,
    kind: 'fix',
    grader: {
      type: 'tests',
      plan: async (context, submission) => gradingPlan(context, await webAppOf(context, layout), submission),
      startAhead: (context) => startLastPair(context, layout.grader),
      watchedPlan: async (context, submission) =>
        gradingPlan(context, await webAppOf(context, layout), submission, { purpose: 'evidence' }),
      coveragePlan: async (context, submission) => coveragePlan(context, await webAppOf(context, layout), submission),
      slowedPlan: async (context, submission) => slowedPlan(context, await webAppOf(context, layout), submission),
    },
    userTool: async (context, submission, onAction) =>
      userToolPlan(context, await webAppOf(context, layout), submission, onAction),
    browser:
      file.app && (async (context, submission) => browserPlan(context, await webAppOf(context, layout), submission)),
  };
}

export async function webAppOf(context: TaskContext, layout: TaskLayout): Promise<WebAppSpec> {
  return {
    ...(await appOf(layout)),
    environment: await environmentOf(context, layout),
    fix: () => fixOf(context, layout),
  };
}

async function fixOf(context: TaskContext, layout: TaskLayout): Promise<FileChanges> {
  const patch = await solutionOf(layout);
  if (!patch) return NO_CHANGES;
  const { checkpoints } = context.store;
  const snapshot = await checkpointOf(context, await snapshotOf(context, layout));
  const { checkpoint, refusal } = await patchedCheckpoint(context, snapshot, patch);
  if (checkpoint) return checkpoints.changes(snapshot, checkpoint);
  const why = `The grader of ${layout.file.id} runs in the fixed code, and the solution does not apply (${refusal}).`;
  throw badInput('solution-refused', `${why} Make it again with git diff.`);
}

export async function appOf(layout: TaskLayout): Promise<Omit<WebAppSpec, 'environment'>> {
  const { app, build, packages, limits = {} } = layout.file;
  if (!app) throw badInput('no-app', `${layout.folder} has no app. Add "app" to its task.json.`);
  return {
    app: {
      start: startCommandOf(app),
      build,
      reinstall: packages && (packages.install ?? OFFLINE_NPM_INSTALL),
      port: app.port,
      readyPath: app.path,
      env: app.env,
    },
    ...(await testFoldersOf(layout)),
    groups: layout.file.tests,
    har: layout.har,
    harUrl: layout.file.har?.url,
    limits: { ...limits, graderSeconds: limits.gradeSeconds },
  };
}

async function needsOf({ file, environment, grader }: TaskLayout): Promise<TaskNeeds> {
  const images = [...new Set([file.snapshot?.image, environment.image])].flatMap((name) => (name ? [{ name }] : []));
  const tests = file.kind === 'choice' ? [] : await readTestFolder(grader).catch(() => []);
  const python = runnerFor({ folder: grader, runner: file.grader?.runner }, tests) === 'pytest';
  const checks =
    file.kind === 'choice' || tests.length > 0
      ? []
      : [failed('grader', `${grader} has no files.`, 'Put the tests there.')];
  return {
    engine: Boolean(file.snapshot?.image ?? file.services ?? file.compose),
    images,
    python,
    memoryMb: usualMemoryMb(file),
    checks,
  };
}

async function solutionOf({ solution, bug }: TaskLayout): Promise<Buffer | undefined> {
  if (solution) return readUserFile(solution);
  return bug ? reversePatch(await readUserFile(bug)) : undefined;
}

async function hashPath(path: string | undefined): Promise<string | undefined> {
  if (!path || !existsSync(path)) return undefined;
  return statSync(path).isDirectory() ? hashFolder(path, await testFiles(path)) : sha256(await readUserFile(path));
}

/** By content and relative names only, so that every checkout of a task has the same hashes. */
async function hashesOf(layout: TaskLayout): Promise<TaskHashes> {
  const { file, environment } = layout;
  const hashAll = (paths: (string | undefined)[]): Promise<unknown> => Promise.all(paths.map(hashPath));
  const settings = [
    file.app,
    file.build,
    file.setup,
    file.packages,
    file.limits,
    file.environment,
    file.grader,
    file.answer,
    ...(file.services || file.compose || file.seed ? [file.services, file.compose, file.seed] : []),
    ...[file.afterSetup, file.tests].filter(Boolean),
  ];
  const graded = [layout.grader, layout.har, environment.dockerfile, environment.devcontainer, ...layout.compose];
  if (file.grader?.codebase) graded.push(layout.solution, layout.bug);
  const grader = hashOf([settings, await hashAll(graded)]);
  const { issue, userTool, bug, solution, knownGood, knownBad, proposals } = layout;
  const parts = [issue, userTool, bug, solution, ...knownGood, ...knownBad, ...proposals.map(({ path }) => path)];
  const code = layout.snapshot && (await folderHash(layout.snapshot, await snapshotPaths(layout)));
  const snapshot = hashOf([file.snapshot, code, await hashPath(bug)]);
  return { grader, snapshot, task: hashOf([file, grader, code, await hashAll(parts)]) };
}
