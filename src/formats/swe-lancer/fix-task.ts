import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { imageSnapshot } from '../../environment/image-snapshot.ts';
import { hashOf, sha256 } from '../../host/hash.ts';
import { readTextFile } from '../../host/text-file.ts';
import type { TaskInfo } from '../../model/task.ts';
import { emulationWarnings, X86 } from '../shared/official-image.ts';
import type { Task } from '../../grading/task.ts';
import { attemptImage, CODE, imageNameOf, issueFiles, preparedImage, shellVariables } from './images.ts';
import { ISSUE_DATA, TEST_FILE, type Issue } from './issue-folder.ts';
import { appPlan, gradingPlan, userToolPlan } from './plans.ts';
import { reversedBugIn, solutionOf } from './solution.ts';
import { APP_CONTAINER } from './test-bed.ts';

export function fixTask(info: TaskInfo, issue: Issue, folder?: string): Task {
  const source = { id: info.id, folder };
  const graderFiles = folder ? [join(folder, TEST_FILE), join(dirname(folder), 'conftest.py')] : [];
  return {
    kind: 'fix',
    info,
    issue: { markdown: issue.markdown, mediaFolder: folder },
    isolationGaps: [],
    hidden: {
      grader: () =>
        Promise.all(
          graderFiles.flatMap((path, index) => {
            const name = index === 0 ? TEST_FILE : '../conftest.py';
            return existsSync(path) ? [readTextFile(path).then((text) => ({ name, path, text }))] : [];
          }),
        ),
      solutionText: async () => (folder ? (await reversedBugIn(folder))?.toString() : undefined),
    },
    needs: async () => ({
      engine: true,
      images: [{ name: imageNameOf(info.id), platform: X86 }],
      memoryMb: APP_CONTAINER.memoryMb,
      disk: 'about 14 GB of disk twice over (its image, and a copy without the tests)',
    }),
    async hashes() {
      const files = folder ? await issueFiles(info.id, folder) : [];
      const hashed = files.filter(({ path }) => !path.endsWith(ISSUE_DATA));
      const grader = hashOf([imageNameOf(info.id), hashed.map(({ path, content }) => [path, sha256(content)])]);
      return { grader, task: hashOf([grader, issue.title, issue.markdown, info.price]) };
    },
    snapshot: async (context) => imageSnapshot(context, await preparedImage(context, source), CODE),
    async environment(context) {
      const image = await attemptImage(context, source);
      const env = { ...APP_CONTAINER.env, ...(await shellVariables(context, image)) };
      return { container: { ...APP_CONTAINER, image, env }, workdir: CODE, warnings: emulationWarnings() };
    },
    solution: (context) => solutionOf(context, source),
    grader: {
      type: 'tests',
      plan: (context, submission) => gradingPlan(context, source, submission, false),
      watchedPlan: (context, submission) => gradingPlan(context, source, submission, true),
    },
    userTool: (context, submission, onAction) => userToolPlan(context, source, submission, onAction),
    app: (context, submission) => appPlan(context, source, submission),
  };
}
