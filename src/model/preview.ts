import * as z from 'zod';
import { Issue } from './media.ts';
import { Proposal } from './task.ts';

/** All that an attempter is given of a task. */
export const Preview = z.object({
  title: z.string(),
  price: z.number().optional(),
  issue: Issue,
  proposals: z.array(Proposal),
  userTool: z.object({ state: z.enum(['running', 'done', 'failed']), text: z.string() }).optional(),
});
export type Preview = z.infer<typeof Preview>;

export const previewProtocol = { toView: Preview, fromView: z.literal('download') };
