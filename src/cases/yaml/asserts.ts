import { z } from "zod";
import { matchers } from "../../../matchers/index.ts";
import type { MatcherName } from "../../../matchers/support/signatures.ts";
import { RetreadError } from "../../shared/errors.ts";
import { isObject } from "../../shared/json.ts";
import { createTrajectory } from "../../trajectory/create-trajectory.ts";
import { Call, Variable } from "./code.ts";
import { attempt, name, pattern, plainName, prose, reference, toPattern } from "./values.ts";

/** A matcher's arguments. */
type Arguments = z.ZodType<unknown[]>;

const text = z.string().min(1);
const whole = z.int().min(0);
const amount = z.number().min(0);
const agent = text.describe("Looks at this agent's calls only.");
const times = z.union(
  [whole, z.strictObject({ min: whole, max: whole }).partial()],
  "must be a count, or { min, max }",
);
const names = z.array(name);
const call = z.union(
  [plainName, z.strictObject({ name, args: pattern.optional(), result: pattern.optional() })],
  "must be a tool's name, or { name, args, result }",
);
const referenceCall = z.union(
  [text, z.strictObject({ name: text, args: pattern.optional() })],
  "must be a tool's name, or { name, args }",
);
const argsRule = z.union(
  [z.enum(["exact", "superset", "subset", "ignore"]), z.array(text)],
  "must be exact, superset, subset, ignore or a list of paths",
);

/**
 * A matcher's arguments as one mapping: its leading arguments under the names in `leading`, beside its options.
 * A first argument may also stand alone.
 */
function takes(
  description: string,
  leading: Record<string, z.ZodType>,
  options: Record<string, z.ZodType> = {},
  ...otherForms: Arguments[]
): Arguments {
  const keys = Object.keys(leading);
  const hasOptions = Object.keys(options).length > 0;
  const fields = z
    .strictObject({ ...leading, ...z.object(options).partial().shape })
    .transform((given: Record<string, unknown>) => {
      const rest = Object.entries(given).filter(([key]) => !keys.includes(key));
      return [...keys.map((key) => given[key]), ...(hasOptions ? [Object.fromEntries(rest)] : [])];
    });
  const [first] = Object.values(leading);
  const bare = first instanceof z.ZodOptional ? (first.unwrap() as z.ZodType) : first;
  const alone = (bare === name ? plainName : bare)?.transform((value) => [value]);
  const isOptional = !first || first instanceof z.ZodOptional;
  const nothing = isOptional ? [z.literal([null, true]).transform(() => [])] : [];
  const forms = `must be ${first ? `${bare instanceof z.ZodArray ? "a list" : "text"}, or ` : ""}a mapping with any of ${[...keys, ...Object.keys(options)].join(", ")}`;
  return z.union([fields, ...(alone ? [alone] : []), ...nothing, ...otherForms], forms).describe(description);
}

const json = z
  .strictObject({ value: pattern, schema: z.record(z.string(), z.unknown()), fenced: z.boolean() })
  .partial()
  .refine((given) => !("value" in given && given.schema), "takes a value or a schema, not both")
  .transform(({ value, schema, fenced }) => [schema ?? value, { as: schema ? "schema" : "value", fenced }]);

const ASSERTS: Record<MatcherName, Arguments> = {
  toCallTool: takes(
    "The model called this tool.",
    { name, args: pattern.optional() },
    { times, result: pattern, status: z.enum(["ok", "error"]), agent },
    z.tuple([name, z.record(z.string(), z.unknown()).transform(attempt(toPattern))], "must be [name, args]"),
  ),
  toCallToolsInOrder: takes("These calls were made in this order.", { calls: z.array(call) }, { agent }),
  toOnlyCallTools: takes("No tool but these was called.", { names }, { agent }),
  toHaveNoToolErrors: takes("No tool result was an error.", {}, { except: names, agent }),
  toMatchTrajectory: takes(
    "The tool calls pair up with these.",
    { calls: z.array(z.union([referenceCall, z.array(referenceCall)], "must be a call, or a list of calls")) },
    {
      mode: z.enum(["strict", "unordered", "subset", "superset"]),
      args: argsRule,
      argsByTool: z.record(z.string(), argsRule),
      agent,
    },
  ),
  toMakeProgress: takes("No loop of repeated calls.", {}, { maxRepeats: whole.min(1), ignoreResults: z.boolean() }),
  toRespondWith: prose.transform((value) => [value]).describe("The final answer contains this text."),
  toRespondWithJson: z
    .union([json, z.literal([null, true]).transform(() => [])], "must be { value } or { schema }")
    .describe("The final answer is JSON that fits a value or a JSON Schema."),
  toFinishWith: name
    .transform((value) => [value])
    .describe("stop, tool_calls, length, content_filter, or the provider's word."),
  toStayWithin: takes(
    "The run kept to these limits.",
    {},
    { steps: amount, toolCalls: amount, tokens: amount, costUsd: amount, seconds: amount },
  ),
  toWriteFile: takes("This file was added or changed.", { path: name, content: prose.optional() }),
  toChangeOnly: z
    .union([text, z.array(text)], "must be a glob, or a list of globs")
    .transform((value) => [value])
    .describe("Every changed file matches these globs."),
  toMakeRequest: takes(
    "A tool made this HTTP request.",
    { url: name },
    { method: text, body: pattern, status: whole, times },
  ),
  toDelegateTo: takes("This sub-agent was started.", { agent: name.optional() }, { task: prose, via: call, times }),
  toKeepHandoffs: takes(
    "What the sub-agents answered is still in the final answer.",
    {},
    { id: text, value: text, facts: name, minKept: z.number().positive().max(1), from: name },
  ),
};

export const ASSERT_NAMES = Object.keys(ASSERTS) as MatcherName[];

/** Runs the matcher on an empty run, so that its own checks of its arguments happen at load. */
function tried(matcher: MatcherName, args: unknown[]): unknown[] {
  try {
    matchers[matcher].call({}, createTrajectory({ steps: [] }), ...args);
  } catch (error) {
    if (!(error instanceof RetreadError)) throw error;
    if (error.failureClass !== "inconclusive")
      throw new Error(error.message.replace(`${matcher}: `, ""), { cause: error });
  }
  return args;
}

const byName = Object.fromEntries(
  ASSERT_NAMES.map((matcher) => [
    matcher,
    ASSERTS[matcher]
      .transform(attempt((args) => tried(matcher, args)))
      .optional()
      .meta({ id: matcher }),
  ]),
);
const withoutArguments = z.enum([
  "toHaveNoToolErrors",
  "toMakeProgress",
  "toRespondWithJson",
  "toDelegateTo",
  "toKeepHandoffs",
]);
const hasOneKey = (value: unknown): boolean => isObject(value) && Object.keys(value).length === 1;

function oneOf(fields: Record<string, z.ZodType>): z.ZodType<[key: string, value: unknown]> {
  const mapping = z
    .strictObject(fields)
    .refine(hasOneKey, {
      error: 'must hold one assert. Start each with "- "',
      when: ({ issues }) => issues.length === 0,
    })
    .meta({ minProperties: 1, maxProperties: 1 });
  return z
    .union([mapping, withoutArguments], 'must be an assert, such as "toCallTool: search"')
    .transform(attempt((given) => (typeof given === "string" ? [given, []] : Object.entries(given)[0]!)));
}

/** One assert, as the statement that checks it. */
export function assertSchema(dir: string): z.ZodType<Call> {
  const check = reference(dir).describe("A function of your own, given what a check callback is: ./checks.ts#name.");
  return oneOf({ ...byName, not: oneOf(byName).optional(), check: check.optional() }).transform(
    attempt(([key, value]) => {
      if (key === "check") return new Call(value as Call["callee"], new Variable("context"));
      const [matcher, args] = (key === "not" ? value : [key, value]) as [string, unknown[]];
      return new Call(`expect(trajectory).${key === "not" ? "not." : ""}${matcher}`, ...args);
    }),
  );
}
