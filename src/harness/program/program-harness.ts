import { asAdapterContext } from "../runtime.ts";
import type { Program, ProgramHarness, ProgramOptions } from "./types.ts";

/** What an adapter declares about its program. A user's lists add to these, and a user's other options replace them. */
export type Declared = Pick<
  ProgramHarness,
  "version" | "isToolError" | "isUnknownTool" | "watch" | "volatile" | "dropFields"
>;

export function programHarness(program: Program, declared: Declared, options: ProgramOptions): ProgramHarness {
  return {
    name: options.name ?? program.name,
    version: options.version ?? declared.version,
    isToolError: options.isToolError ?? declared.isToolError,
    isUnknownTool: options.isUnknownTool ?? declared.isUnknownTool,
    watch: joined(declared.watch, options.watch),
    volatile: joined(declared.volatile, options.volatile),
    dropFields: joined(declared.dropFields, options.dropFields),
    optionalCalls: options.optionalCalls,
    ignoreHosts: options.ignoreHosts,
    keepHeaders: options.keepHeaders,
    async run(context) {
      const { runSession } = await import("./session.ts");
      return runSession(program, options, asAdapterContext(context));
    },
  };
}

function joined<T>(first: T[] = [], second: T[] = []): T[] {
  return [...first, ...second];
}
