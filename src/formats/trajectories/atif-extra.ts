import * as z from 'zod';
import { Attempter, Ending } from '../../model/attempt.ts';
import { Grading, Verdict } from '../../model/grading.ts';
import { Step, Usage } from '../../model/step.ts';

/** The key under `extra` where an export keeps what ATIF has no field for. */
export const EXTRA_KEY = 'task_replay';
export const EXTRA_VERSION = 1;

export const StepExtra = z.object({
  /** Its place among the steps of all threads. */
  index: z.number(),
  /** The fields that the ATIF step cannot hold, or not exactly. */
  step: Step,
  /** Base64, when the document has no folder to keep images in. */
  images: z.array(z.string()).optional(),
});
export type StepExtra = z.infer<typeof StepExtra>;

export const RootExtra = z.object({
  version: z.number(),
  taskId: z.string().optional(),
  attempter: Attempter,
  startedAt: z.string().optional(),
  ending: Ending.optional(),
  workdir: z.string().optional(),
  recorded: z.object({
    verdict: Verdict.optional(),
    grading: Grading.optional(),
    patch: z.string().optional(),
    usage: Usage.optional(),
  }),
});
export type RootExtra = z.infer<typeof RootExtra>;
