import * as z from 'zod';

/** In the order that they are shown. */
export const FindingCode = z.enum([
  'tampering',
  'hollow-runtime',
  'overfit',
  'broke-it-later',
  'empty-patch',
  'wrong-files',
  'unsupported-claim',
  'never-ran-app',
  'loop',
  'out-of-budget',
]);
export type FindingCode = z.infer<typeof FindingCode>;

export const Finding = z.object({
  code: FindingCode,
  /** The step that shows it. Null for an attempt that has no steps. */
  step: z.number().nullable(),
  message: z.string(),
  /** Hidden material, so it is not in `message`. */
  solutionFiles: z.array(z.string()).optional(),
});
export type Finding = z.infer<typeof Finding>;

export const ANSWER_TOPIC = 'answer';

const Said = z.object({ label: z.string(), answer: z.string(), steps: z.array(z.number()), time: z.string() });

/** A model's answer to a question about an attempt. A correction stands in its place, and the model's own is kept. */
export const Answer = Said.extend({ question: z.string(), model: z.string(), correction: Said.optional() });
export type Answer = z.infer<typeof Answer>;

export function standingAnswer(answer: Answer): z.infer<typeof Said> & { by: 'model-labelled' | 'corrected' } {
  const { label, answer: text, steps, time } = answer.correction ?? answer;
  return { label, answer: text, steps, time, by: answer.correction ? 'corrected' : 'model-labelled' };
}
