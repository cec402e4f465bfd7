import * as z from 'zod';
import { Verdict } from './grading.ts';
import { Issue } from './media.ts';
import { Proposal, TaskInfo } from './task.ts';

/** What an attempter may know of a task. It has no path and no answer. */
export const TaskViewState = z.object({
  task: TaskInfo.pick({ id: true, title: true, kind: true, price: true, format: true, unsupported: true }),
  issue: Issue,
  proposals: z.array(Proposal),
  notes: z.array(z.string()),
  trusted: z.boolean(),
  /** Set when the view belongs to an attempt. */
  attempt: z
    .object({
      open: z.boolean(),
      choice: z.object({ proposal: z.string(), reason: z.string() }).optional(),
      verdict: Verdict.optional(),
      earned: z.number().optional(),
    })
    .optional(),
});
export type TaskViewState = z.infer<typeof TaskViewState>;

export const ToTaskView = z.discriminatedUnion('type', [z.object({ type: z.literal('state'), state: TaskViewState })]);
export type ToTaskView = z.infer<typeof ToTaskView>;

export const FromTaskView = z.discriminatedUnion('type', [
  z.object({ type: z.enum(['start', 'download-media']) }),
  z.object({ type: z.literal('choose'), proposal: z.string(), reason: z.string().trim().min(1) }),
]);
export type FromTaskView = z.infer<typeof FromTaskView>;

export const TASK_VIEW_PROTOCOL = { toView: ToTaskView, fromView: FromTaskView };
