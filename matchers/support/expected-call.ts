import * as z from "zod/mini";
import type { ToolCall } from "../../src/trajectory/types.ts";
import { type Name, nameOrRegExp, pattern } from "./arguments.ts";
import { placeOf, type PlacedCall } from "./calls.ts";
import { compile, compileForText, decoded, differences, isRecord } from "./pattern.ts";
import { section, show } from "./show.ts";

export const expectedCall = z.union(
  [nameOrRegExp, z.strictObject({ name: nameOrRegExp, args: z.optional(pattern), result: z.optional(pattern) })],
  "must be a tool's name, or { name, args, result }",
);

/** A tool's name, or a call whose `args` and `result` are patterns. */
export type ExpectedCall = z.input<typeof expectedCall>;

/** A description of a tool call, ready to compare with calls. */
export interface Wanted {
  words: string;
  isNamed(call: ToolCall): boolean;
  fits(call: ToolCall): boolean;
  differences(call: ToolCall): string[];
}

export function wanted({ name, args, result }: { name: Name; args?: unknown; result?: unknown }): Wanted {
  const [nameFits, argsFit, resultFits] = [compile(name), compile(args), compileForText(result)];
  const resultIsRight = (call: ToolCall): boolean =>
    result === undefined || (call.result !== undefined && resultFits(call.result));
  return {
    words: [
      show(name),
      ...(args === undefined ? [] : [`with ${show(args)}`]),
      ...(result === undefined ? [] : [`returning ${show(result)}`]),
    ].join(" "),
    isNamed: (call) => nameFits(call.name),
    fits: (call) => nameFits(call.name) && (args === undefined || argsFit(call.args)) && resultIsRight(call),
    differences: (call) => [
      ...(args === undefined ? [] : differences(args, call.args, "args")),
      ...(resultIsRight(call)
        ? []
        : differences(result, isRecord(result) ? decoded(call.result) : call.result, "result")),
    ],
  };
}

/** `wanted`, for a call as a user wrote it. */
export function wantedFrom(call: ExpectedCall): Wanted {
  return wanted(typeof call === "string" || call instanceof RegExp ? { name: call } : call);
}

/** The call of the right tool that differs in the fewest places, and how. */
export function nearest(
  want: Pick<Wanted, "isNamed" | "differences">,
  calls: PlacedCall[],
): { call: PlacedCall; text: string } | undefined {
  let best: { call: PlacedCall; lines: string[] } | undefined;
  for (const call of calls) {
    const lines = want.isNamed(call) ? want.differences(call) : [];
    if (lines.length > 0 && (!best || lines.length < best.lines.length)) best = { call, lines };
  }
  return (
    best && {
      call: best.call,
      text: section(`The nearest call, at ${placeOf(best.call)}, differs`, best.lines, String),
    }
  );
}
