import * as z from "zod/mini";
import { strictObject } from "../src/shared/schemas.ts";
import { count } from "../src/shared/text.ts";
import { type AgentOption, agentOption, Misuse } from "./support/arguments.ts";
import { byAgent, callsOf, listCalls, type PlacedCall, showCall } from "./support/calls.ts";
import { defineMatcher } from "./support/define-matcher.ts";
import { absentAgent, unreadSteps } from "./support/unknowns.ts";
import { nearest, type Wanted } from "./support/expected-call.ts";
import { pairUp, type Unpaired } from "./support/pairing.ts";
import { field } from "./support/pattern.ts";
import { argsRule, readReference, type Reference, referenceSchema, type ReferenceWanted } from "./support/reference.ts";
import { paragraphs, section } from "./support/show.ts";

const CLAIMS = {
  strict: "make exactly the reference's calls, in order",
  unordered: "make exactly the reference's calls, in any order",
  subset: "keep to the reference's calls",
  superset: "make at least the reference's calls",
};

const optionsSchema = strictObject({
  /**
   * `strict` (the default): the same calls in the same order. `unordered`: the same calls. `subset`: no call beyond
   * the reference's. `superset`: at least the reference's calls.
   */
  mode: z.optional(z.enum(["strict", "unordered", "subset", "superset"])),
  /**
   * How a call's arguments are compared with the reference's: the same keys (`exact`, the default), at least those
   * keys, at most those keys, not at all, at the given dotted paths only, or by a predicate.
   */
  args: z.optional(argsRule),
  /** Replaces `args` for the tools that it names. */
  argsByTool: z.optional(z.record(z.string(), argsRule)),
  ...agentOption.shape,
});

export interface MatchTrajectoryOptions extends AgentOption, z.input<typeof optionsSchema> {}

/**
 * The run's tool calls pair up, one to one, with those of a reference.
 *
 * @example
 * expect(trajectory).toMatchTrajectory(["search", { name: "book", args: { seat: "4A" } }], { mode: "superset" });
 */
export const toMatchTrajectory = defineMatcher("toMatchTrajectory", {
  parameters: { calls: referenceSchema, options: z.optional(optionsSchema) },
  shorthand: (reference: Reference, mode: MatchTrajectoryOptions["mode"], ...rest: []) =>
    typeof mode === "string" && [reference, { mode }, ...rest],
  check(trajectory, reference: Reference, options: MatchTrajectoryOptions = {}) {
    const { mode = "strict", agent } = options;
    const groups = readReference(reference, options);
    const wants = groups.flat();
    if (mode === "superset" && wants.length === 0) throw new Misuse("every run is a superset of an empty reference.");

    const calls = callsOf(trajectory, agent);
    const unpaired = mode === "strict" ? firstDeparture(groups, calls) : pair(wants, calls);
    const missing = mode === "subset" ? [] : unpaired.left;
    const extra = mode === "superset" ? [] : unpaired.right;
    const pass = missing.length === 0 && extra.length === 0;
    // Unread steps cannot change two results: a superset that was found, and an extra call when order is free.
    const certain = mode === "superset" ? pass : mode !== "strict" && extra.length > 0;
    return {
      pass,
      claim: `${CLAIMS[mode]}${byAgent(agent)}`,
      inconclusive: absentAgent(trajectory, agent) || (!certain && unreadSteps(trajectory)),
      evidence() {
        if (pass) return listCalls(calls);
        const candidate = unpaired.left.find((want) => mode !== "subset" || want.isNamed(extra[0]!));
        const near = candidate && nearest(candidate, unpaired.right);
        const numbered = (want: Wanted): string =>
          `call ${wants.indexOf(want as ReferenceWanted) + 1} of ${wants.length}: ${want.words}`;
        const [lacks, has] =
          mode === "strict"
            ? [
                "At the first difference, the reference has",
                missing.length > 0 ? "The run has" : "After the reference ends, the run has",
              ]
            : [
                `The run lacks ${count(missing.length, "reference call")}`,
                `The reference lacks ${count(extra.length, "call")} of the run`,
              ];
        return paragraphs(
          missing.length > 0 && section(lacks, missing, numbered),
          extra.length > 0 ? section(has, extra, showCall) : listCalls(calls, near?.call ?? calls.at(-1)),
          near?.text,
        );
      },
    };
  },
});

/** Pairs within buckets that share a tool and its literal arguments, so that few pairs need to be compared. */
function pair(wants: ReferenceWanted[], calls: PlacedCall[]): Unpaired<Wanted, PlacedCall> {
  const sharedKeys = new Map<string, string[]>();
  for (const { name, literals } of wants) {
    sharedKeys.set(
      name,
      (sharedKeys.get(name) ?? Object.keys(literals)).filter((key) => Object.hasOwn(literals, key)),
    );
  }
  const buckets = new Map<string, Unpaired<Wanted, PlacedCall>>();
  const bucketOf = (name: string, args: unknown): Unpaired<Wanted, PlacedCall> => {
    const label = JSON.stringify([name, sharedKeys.get(name)?.map((key) => field(args, key))]);
    if (!buckets.has(label)) buckets.set(label, { left: [], right: [] });
    return buckets.get(label)!;
  };
  for (const want of wants) bucketOf(want.name, want.literals).left.push(want);
  for (const call of calls) bucketOf(call.name, call.args).right.push(call);

  const results = [...buckets.values()].map(({ left, right }) => pairUp(left, right, (want, call) => want.fits(call)));
  const over = new Set(results.flatMap(({ left, right }) => [...left, ...right]));
  return { left: wants.filter((want) => over.has(want)), right: calls.filter((call) => over.has(call)) };
}

function firstDeparture(groups: ReferenceWanted[][], calls: PlacedCall[]): Unpaired<Wanted, PlacedCall> {
  let start = 0;
  for (const group of groups) {
    const unpaired = pair(group, calls.slice(start, start + group.length));
    if (unpaired.left.length > 0) return unpaired;
    start += group.length;
  }
  return { left: [], right: calls.slice(start) };
}
