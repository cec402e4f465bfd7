import type { TaskContext } from '../environment/environment.ts';
import { loadTask } from '../formats/tasks.ts';
import { hashesOf, type Task } from '../grading/task.ts';
import type { AttemptHeader } from '../model/attempt.ts';
import { badInput } from '../model/errors.ts';
import { LOCAL_SANDBOX_NOTICE } from '../model/task.ts';
import type { Journal } from '../store/journal.ts';

/** What every attempt records of its task and its sandbox. */
export async function headerFor(
  context: TaskContext,
  task: Task,
): Promise<Pick<AttemptHeader, 'task' | 'taskId' | 'taskHash' | 'sandbox' | 'isolationGaps'>> {
  const { sandbox } = context;
  return {
    task: task.info,
    taskId: task.info.id,
    taskHash: (await hashesOf(context, task)).task,
    sandbox: sandbox.kind,
    isolationGaps: [
      ...(sandbox.capabilities.isolates ? [] : [LOCAL_SANDBOX_NOTICE]),
      ...(sandbox.isolationGaps ?? []),
      ...task.isolationGaps,
    ],
  };
}

/** Loads the task that an attempt was made at. */
export async function taskOf({ id, task }: AttemptHeader): Promise<Task> {
  if (task) return loadTask(task);
  throw badInput('no-task', `Attempt ${id} is linked to no task. Link it with "task-replay link", or Link to Task.`);
}

/** A sandbox learns what it cannot enforce only once it has started a container. */
export async function noteGaps({ sandbox }: TaskContext, journal: Journal): Promise<void> {
  const known = journal.header.isolationGaps ?? [];
  const found = sandbox.isolationGaps?.filter((gap) => !known.includes(gap)) ?? [];
  if (found.length) await journal.update({ isolationGaps: [...known, ...found] });
}
