import { z } from "zod";
import { adapters, commandHarness } from "../../harness/index.ts";
import { didYouMean } from "../../shared/suggest.ts";
import { Call, type Imported } from "./code.ts";
import { attempt, isReference, toImported } from "./values.ts";

const FACTORIES: Record<string, (options: never) => unknown> = { ...adapters, command: commandHarness };
const NAMES = Object.keys(FACTORIES);

/** An adapter's name, an adapter with options, or `./file.ts#export`. */
export function harnessSchema(dir: string): z.ZodType<Call | Imported> {
  const named = z
    .string()
    .meta({ examples: [...Object.keys(adapters), "./harness.ts#agent"] })
    .transform(attempt((text) => (isReference(text) ? toImported(text, dir) : adapterCall(text, {}))));
  const configured = z
    .looseObject({ adapter: z.enum(NAMES) })
    .transform(attempt(({ adapter, ...options }) => adapterCall(adapter, options)));
  return z.union([named, configured], 'must be an adapter, "./file.ts#export" or { adapter, …options }');
}

function adapterCall(name: string, options: object): Call {
  if (!NAMES.includes(name)) {
    const hint = didYouMean(name, NAMES) || ` Use one of ${NAMES.join(", ")}, or start a file's path with ./`;
    throw new Error(`Unknown adapter ${JSON.stringify(name)}.${hint}`);
  }
  // An adapter checks its options when it is made, and starts nothing until it is run.
  FACTORIES[name]!(options as never);
  return new Call(name === "command" ? "harnesses.commandHarness" : `harnesses.adapters["${name}"]`, options);
}
