import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { resolveTask } from '../../src/formats/tasks.ts';
import { gradeSubmission } from '../../src/grading/grade.ts';
import type { Grader, Task } from '../../src/grading/task.ts';
import { UNTOUCHED } from '../../src/grading/submission.ts';
import { engineHost } from '../support/engine.ts';
import { newContext } from '../support/store.ts';
import { FIXED, shopTask, TOTAL_SPEC } from './shop.ts';

test("the last grading's pair is started ahead, and is used only while the snapshot is the same", async () => {
  const first = await shopTask({ 'grader/a.spec.ts': TOTAL_SPEC });
  const context = await newContext({ kind: 'docker', dockerHost: engineHost() });
  const grade = async (task: Task) => {
    const starts = vi.spyOn(context.sandbox, 'startGroup').mockClear();
    await (task.grader as Grader).startAhead?.(context);
    const ahead = starts.mock.calls.length;
    const { verdict } = await gradeSubmission(context, task, UNTOUCHED, { evidence: 'none' });
    return { verdict, ahead, pairs: starts.mock.calls.filter(([specs]) => 'grader' in specs).length };
  };
  expect(await grade(first)).toEqual({ verdict: 'fail', ahead: 0, pairs: 1 });
  expect(await grade(first)).toEqual({ verdict: 'fail', ahead: 1, pairs: 1 });
  await writeFile(join(first.info.path, 'snapshot', 'total.js'), FIXED);
  expect(await grade(await resolveTask(first.info.path))).toEqual({ verdict: 'pass', ahead: 1, pairs: 2 });
});
