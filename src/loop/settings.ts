import { z } from "zod";
import { configError } from "../shared/errors.ts";
import { checkName, compiledSchema } from "../verify/compiled.ts";
import { isSubpath } from "../verify/hidden-files.ts";
import { checkOptions, functionSchema, harnessSchema } from "../verify/options.ts";
import type { Check, LoopOptions } from "./types.ts";

const DEFAULTS = {
  iterations: 3,
  maxTokens: 20_000_000,
  maxSeconds: 4 * 3600,
  patience: 3,
  retries: 2,
  dependencies: ["node_modules", ".venv"],
  planUpdate: true,
  evidenceFeedback: true,
  warmStart: true,
};

/** The options with their defaults filled in. */
export type LoopSettings = Omit<LoopOptions, "checks"> & typeof DEFAULTS & { checks: Check[] };

const text = z.string().trim().min(1);
const limit = z.union([z.int().positive(), z.literal(Infinity)], "Expected a whole number above 0, or Infinity");
const check = compiledSchema.omit({ enforce: true });
const inside = text.refine(isSubpath, "Expected a subfolder");
const role = z
  .strictObject({ harness: harnessSchema, skills: z.array(text), prompt: z.union([text, functionSchema]) })
  .partial();

const schema = z
  .strictObject({
    name: text,
    iterations: limit,
    maxTokens: limit,
    maxSeconds: z.union([z.number().positive().max(2_000_000), z.literal(Infinity)], "Expected seconds, or Infinity"),
    patience: limit,
    retries: z.int().min(0).max(10),
    checks: z.preprocess((checks) => [checks].flat(), z.array(check)),
    score: z.union([functionSchema, check], "Expected a function, or options as verify.compiled takes them"),
    roles: z.strictObject({ planner: role, developer: role, qa: role }).partial(),
    ignore: z.array(text),
    dependencies: z.array(inside),
    planUpdate: z.boolean(),
    evidenceFeedback: z.boolean(),
    warmStart: z.boolean(),
    plain: z.enum(["once", "repeated"]),
    onProgress: functionSchema,
  })
  .partial()
  .extend({ harness: harnessSchema });

export function loopSettings(options: LoopOptions): LoopSettings {
  checkOptions("harnessOfHarness", schema, options);
  const given = Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));
  const checks = [options.checks ?? []].flat();
  const twice = checks.map(checkName).find((name, index, names) => names.indexOf(name) < index);
  if (twice) throw configError(`Two of the loop's checks are called "${twice}". Give one of them a \`name\`.`);
  const settings = { ...DEFAULTS, ...given, harness: options.harness, checks };
  return options.plain === "once" ? { ...settings, iterations: 1 } : settings;
}
