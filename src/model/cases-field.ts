import * as z from 'zod';

const words = (description: string): z.ZodOptional<z.ZodString> => z.string().min(1).describe(description).optional();

/** `cases` in task.json. */
export const CasesField = z
  .strictObject({
    run: words(
      'The command that reads $CASE_INPUT and writes to $CASE_OUTPUT. Left out, each case is Playwright tests.',
    ),
    outputs: z.array(z.string().min(1)).describe('Files that "run" must leave in $CASE_OUTPUT.').optional(),
    script: words('A command, run in the grader\'s folder, that writes {"score": 0 to 100} to $CASE_RESULT.'),
    service: words(
      "A command, run in the grader's folder, that serves on $PORT while a case runs. The delivery gets $CASE_SERVICE.",
    ),
    rubric: words('A weighted rubric for a model judge, relative to the grader\'s folder, such as "rubric.md".'),
    seconds: z
      .number()
      .positive()
      .max(86_400)
      .describe('How long "run" may take on one case. By default 600.')
      .optional(),
    visibleRuns: z.int().min(0).describe('How often an attempt may run the visible cases. By default 10.').optional(),
    passScore: z.number().max(100).describe('The least score that passes. By default 100.').optional(),
    starter: z
      .boolean()
      .describe("Scores the share of the gap from the snapshot's score to 100 that was closed.")
      .optional(),
    model: z
      .strictObject({
        calls: z.int().min(1).describe('The most model calls on one case.'),
        costUsd: z.number().positive().describe('The most dollars on one case.').optional(),
      })
      .describe('Lets the delivery call a model through the relay, under this budget.')
      .optional(),
  })
  .describe('Scores the delivery on the cases in the grader\'s folders "visible" and "held-out".');
export type CasesField = z.infer<typeof CasesField>;
