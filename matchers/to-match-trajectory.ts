import { count } from "../src/shared/text.ts";
import { anything, checkFields, Misuse, oneOf, text } from "./support/arguments.ts";
import { byAgent, callsOf, listCalls, type PlacedCall, showCall } from "./support/calls.ts";
import { defineMatcher } from "./support/define-matcher.ts";
import { absentAgent, unreadSteps } from "./support/doubts.ts";
import { nearest, type Wanted } from "./support/expected-call.ts";
import { pairUp, type Unpaired } from "./support/pairing.ts";
import { field } from "./support/pattern.ts";
import { argsRule, readReference, type ReferenceWanted } from "./support/reference.ts";
import { paragraphs, section } from "./support/show.ts";

const CLAIMS = {
  strict: "make exactly the reference's calls, in order",
  unordered: "make exactly the reference's calls, in any order",
  subset: "keep to the reference's calls",
  superset: "make at least the reference's calls",
};

export const toMatchTrajectory = defineMatcher("toMatchTrajectory", (trajectory, reference, options = {}) => {
  const kinds = { mode: oneOf(...Object.keys(CLAIMS)), args: argsRule, argsByTool: anything, agent: text };
  checkFields("the options", options, kinds);
  const { mode = "strict", agent } = options;
  const groups = readReference(reference, options);
  const wants = groups.flat();
  if (mode === "superset" && wants.length === 0) throw new Misuse("every run is a superset of an empty reference.");

  const calls = callsOf(trajectory, agent);
  const unpaired = mode === "strict" ? firstDeparture(groups, calls) : pair(wants, calls);
  const missing = mode === "subset" ? [] : unpaired.left;
  const extra = mode === "superset" ? [] : unpaired.right;
  const pass = missing.length === 0 && extra.length === 0;
  // Further calls could neither undo a superset nor, when order is free, excuse a call too many.
  const certain = mode === "superset" ? pass : mode !== "strict" && extra.length > 0;
  return {
    pass,
    claim: `${CLAIMS[mode]}${byAgent(agent)}`,
    doubt: absentAgent(trajectory, agent) || (!certain && unreadSteps(trajectory)),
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
});

/** Pairs within lots that share a tool and its literal arguments, so that few pairs need to be compared. */
function pair(wants: ReferenceWanted[], calls: PlacedCall[]): Unpaired<Wanted, PlacedCall> {
  const sharedKeys = new Map<string, string[]>();
  for (const { name, literals } of wants) {
    sharedKeys.set(
      name,
      (sharedKeys.get(name) ?? Object.keys(literals)).filter((key) => Object.hasOwn(literals, key)),
    );
  }
  const lots = new Map<string, Unpaired<Wanted, PlacedCall>>();
  const lotOf = (name: string, args: unknown): Unpaired<Wanted, PlacedCall> => {
    const label = JSON.stringify([name, sharedKeys.get(name)?.map((key) => field(args, key))]);
    if (!lots.has(label)) lots.set(label, { left: [], right: [] });
    return lots.get(label)!;
  };
  for (const want of wants) lotOf(want.name, want.literals).left.push(want);
  for (const call of calls) lotOf(call.name, call.args).right.push(call);

  const results = [...lots.values()].map(({ left, right }) => pairUp(left, right, (want, call) => want.fits(call)));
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
