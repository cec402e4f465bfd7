import * as z from 'zod';

/** An image or a video that Markdown links: where a webview can load it, or why it cannot. */
export const Media = z.object({
  type: z.enum(['image', 'video']).optional(),
  url: z.string().optional(),
  problem: z.string().optional(),
});
export type Media = z.infer<typeof Media>;

/** An issue as a webview gets it. */
export const Issue = z.object({
  markdown: z.string(),
  media: z.record(z.string(), Media),
  /** How many remote links have not been tried, and which were tried in vain. */
  untried: z.number(),
  dead: z.array(z.object({ link: z.string(), problem: z.string() })),
});
export type Issue = z.infer<typeof Issue>;
