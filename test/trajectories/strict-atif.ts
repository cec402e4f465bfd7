import * as z from 'zod';

// ATIF v1.7 as its validator reads it, written from the specification and apart from the exporter.
const extra = z.record(z.string(), z.unknown()).optional();
const source = z.strictObject({
  media_type: z.enum(['image/jpeg', 'image/png', 'image/gif', 'image/webp']),
  path: z.string(),
});
const part = z.union([
  z.strictObject({ type: z.literal('text'), text: z.string() }),
  z.strictObject({ type: z.literal('image'), source }),
]);
const content = z.union([z.string(), z.array(part)]);
const [count, cost] = [z.int().optional(), z.number().optional()];
const result = z.strictObject({
  source_call_id: z.string().optional(),
  content: content.optional(),
  subagent_trajectory_ref: z.array(z.strictObject({ trajectory_id: z.string() })).optional(),
  extra,
});
const step = z
  .strictObject({
    step_id: z.int(),
    source: z.enum(['system', 'user', 'agent']),
    message: content,
    timestamp: z.iso.datetime().optional(),
    model_name: z.string().optional(),
    reasoning_content: z.string().optional(),
    tool_calls: z
      .array(
        z.strictObject({
          tool_call_id: z.string(),
          function_name: z.string(),
          arguments: z.record(z.string(), z.unknown()),
        }),
      )
      .optional(),
    observation: z.strictObject({ results: z.array(result) }).optional(),
    metrics: z
      .strictObject({ prompt_tokens: count, completion_tokens: count, cached_tokens: count, cost_usd: cost, extra })
      .optional(),
    extra,
  })
  .refine(
    (s) => s.source === 'agent' || !(s.model_name ?? s.reasoning_content ?? s.tool_calls ?? s.metrics),
    'agent fields',
  )
  .refine(
    (s) =>
      (s.observation?.results ?? []).every(
        ({ source_call_id: id }) => !id || s.tool_calls?.some((c) => c.tool_call_id === id),
      ),
    'call ids',
  );
const common = {
  schema_version: z.literal('ATIF-v1.7'),
  agent: z.strictObject({ name: z.string(), version: z.string(), model_name: z.string().optional() }),
  steps: z
    .array(step)
    .min(1)
    .refine((steps) => steps.every(({ step_id }, index) => step_id === index + 1), 'step ids'),
};

export const StrictAtif = z.strictObject({
  ...common,
  session_id: z.string(),
  subagent_trajectories: z.array(z.strictObject({ ...common, trajectory_id: z.string() })).optional(),
  final_metrics: z.strictObject({
    total_prompt_tokens: count,
    total_completion_tokens: count,
    total_cached_tokens: count,
    total_cost_usd: cost,
    total_steps: count,
    extra,
  }),
  extra,
});
