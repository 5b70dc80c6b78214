import { z } from "zod";

// The rules of the ATIF v1.7 specification for the fields that Retread writes. Any other field is refused.

const extra = z.record(z.string(), z.unknown()).optional();
const count = z.int().nonnegative().optional();
const unique = (values) => new Set(values).size === values.length;

const result = z.strictObject({
  source_call_id: z.string(),
  content: z.string().optional(),
  subagent_trajectory_ref: z.array(z.strictObject({ trajectory_id: z.string() })).optional(),
  extra,
});
const toolCall = z.strictObject({
  tool_call_id: z.string().min(1),
  function_name: z.string(),
  arguments: z.record(z.string(), z.unknown()),
  extra,
});
const common = { step_id: z.int(), message: z.string(), extra };
const agentStep = z
  .strictObject({
    ...common,
    source: z.literal("agent"),
    model_name: z.string().optional(),
    reasoning_content: z.string().optional(),
    tool_calls: z.array(toolCall).optional(),
    observation: z.strictObject({ results: z.array(result) }).optional(),
    metrics: z.strictObject({ prompt_tokens: count, completion_tokens: count, cached_tokens: count, extra }).optional(),
    llm_call_count: count,
  })
  .refine(
    (step) =>
      (step.observation?.results ?? []).every((each) =>
        step.tool_calls?.some((call) => call.tool_call_id === each.source_call_id),
      ),
    "a result names a call of its own step",
  );

export const atifSchema = z
  .strictObject({
    schema_version: z.literal("ATIF-v1.7"),
    trajectory_id: z.string(),
    agent: z.strictObject({ name: z.string(), version: z.string(), model_name: z.string().optional() }),
    notes: z.string().optional(),
    steps: z.array(z.union([agentStep, z.strictObject({ ...common, source: z.enum(["system", "user"]) })])).min(1),
    final_metrics: z.strictObject({
      total_prompt_tokens: count,
      total_completion_tokens: count,
      total_cached_tokens: count,
      total_steps: count,
    }),
    subagent_trajectories: z.array(z.lazy(() => atifSchema)).optional(),
  })
  .refine(({ steps }) => steps.every((step, index) => step.step_id === index + 1), "steps count from 1")
  .refine(
    ({ steps }) => unique(steps.flatMap((step) => step.tool_calls ?? []).map((call) => call.tool_call_id)),
    "call ids are unique",
  )
  .refine(({ steps, subagent_trajectories: embedded = [] }) => {
    const ids = embedded.map((child) => child.trajectory_id);
    const references = steps
      .flatMap((step) => step.observation?.results ?? [])
      .flatMap((each) => each.subagent_trajectory_ref ?? []);
    return unique(ids) && references.every((reference) => ids.includes(reference.trajectory_id));
  }, "each reference names one embedded sub-agent");
