import * as z from "zod/mini";
import { LEVELS } from "../verify/levels.ts";
import { dataOptions, texts } from "./schema.ts";

const text = z.string().check(z.minLength(1));
const amount = z.number().check(z.nonnegative());
const anyObject = z.looseObject({});
const price = z.strictObject({
  input: amount,
  output: amount,
  cacheRead: z.optional(amount),
  cacheWrite: z.optional(amount),
});

/** What `agentEvals` takes. */
export const projectOptionsSchema = z.partial(
  z.strictObject({
    name: text,
    root: text,
    include: texts,
    exclude: texts,
    isolate: z.boolean(),
    retry: dataOptions.retry,
    cassettesDir: text,
    outputDir: text,
    seed: z.int(),
    checkReplay: z.boolean(),
    providerRetries: z.int().check(z.nonnegative()),
    allowHosts: texts,
    ignoreHosts: texts,
    ignore: texts,
    prices: z.record(z.string(), price),
    minVerification: z.enum(LEVELS),
    gate: z.enum(["all", "regressions"]),
    tolerances: z.partial(z.strictObject({ score: amount, tokens: amount, toolCalls: amount })),
    maxConcurrency: z.int().check(z.positive()),
    maxTokens: z.int().check(z.positive()),
    maxCostUsd: z.number().check(z.positive()),
    test: anyObject,
    vite: anyObject,
  }),
);
