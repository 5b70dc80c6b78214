import { isObject } from "../../src/shared/json.ts";
import type { ToolCall } from "../../src/trajectory/types.ts";
import type { ArgsRule, MatchTrajectoryOptions, Reference, ReferenceCall } from "../types.ts";
import { anything, check, checkFields, filledList, type Kind, listOf, Misuse, oneOf, text } from "./arguments.ts";
import { isTrajectory } from "./define-matcher.ts";
import type { Wanted } from "./expected-call.ts";
import { answerOf, compile, differences, field, isRecord, type Test } from "./pattern.ts";
import { show } from "./show.ts";

const ruleWord = oneOf("exact", "superset", "subset", "ignore");

export const argsRule: Kind = [
  `${ruleWord[0]}, a list of paths or a function`,
  (rule) => ruleWord[1](rule) || typeof rule === "function" || (filledList[1](rule) && listOf(text)[1](rule)),
];

export interface ReferenceWanted extends Wanted {
  name: string;
  /** The top-level arguments that a fitting call has with exactly these values. */
  literals: Record<string, unknown>;
}

/** The calls of a reference, in groups whose members may come in any order. */
export function readReference(reference: Reference, options: MatchTrajectoryOptions): ReferenceWanted[][] {
  const { args: usualRule = "exact", argsByTool = {}, agent } = options;
  check("argsByTool", argsByTool, ["an object of rules by tool name", isObject]);
  for (const [name, rule] of Object.entries(argsByTool)) check(`the rule for ${show(name)}`, rule, argsRule);
  const ruleFor = (name: string): ArgsRule => (field(argsByTool, name) as ArgsRule | undefined) ?? usualRule;

  const groups = groupsOf(reference, agent);
  checkPaths(groups.flat(), ruleFor);
  return groups.map((group) => group.map((call) => wantedUnder(ruleFor(call.name), call)));
}

type Call = Exclude<ReferenceCall, string>;

function groupsOf(reference: Reference, agent: string | undefined): Call[][] {
  if (isTrajectory(reference)) {
    if (reference.unreadable?.length) throw new Misuse("the reference has model calls that Retread cannot read.");
    const steps = reference.steps.filter((step) => agent === undefined || step.agent === agent);
    return steps.map((step) => step.toolCalls).filter((calls) => calls.length > 0);
  }
  check("the reference", reference, ["a Trajectory or a list of calls", Array.isArray]);
  return reference.map((entry, index) =>
    [entry].flat().map((call) => {
      const fields = typeof call === "string" ? { name: call } : call;
      const label = `reference call ${index + 1}`;
      // A ToolCall of an earlier run has more fields, of which none is compared.
      if (field(fields, "status") === undefined || field(fields, "id") === undefined) {
        checkFields(label, fields, { name: anything, args: anything });
      }
      check(`the name of ${label}`, fields.name, text);
      return fields;
    }),
  );
}

/** A path that no reference call has would be equally missing on both sides, and so always match. */
function checkPaths(calls: Call[], ruleFor: (name: string) => ArgsRule): void {
  const found = new Map<string, boolean>();
  for (const { name, args } of calls) {
    const rule = ruleFor(name);
    if (typeof rule !== "object" || args === undefined) continue;
    for (const path of rule) found.set(path, found.get(path) || at(args, path.split(".")) !== undefined);
  }
  for (const [path, isFound] of found) {
    if (!isFound) throw new Misuse(`no reference call has an argument at ${show(path)}. Check the path's spelling.`);
  }
}

function wantedUnder(rule: ArgsRule, { name, args }: Call): ReferenceWanted {
  const { test, explain } = comparison(args === undefined ? "ignore" : rule, args);
  const isCompared = (key: string): boolean =>
    rule === "exact" || rule === "superset" || (typeof rule === "object" && rule.includes(key) && !key.includes("."));
  const fields = isRecord(args) ? Object.entries(args) : [];
  return {
    name,
    literals: Object.fromEntries(fields.filter(([key, value]) => isCompared(key) && Object(value) !== value)),
    get words() {
      return args === undefined || rule === "ignore" ? show(name) : `${show(name)} with ${show(args)}`;
    },
    isNamed: (call) => call.name === name,
    fits: (call: ToolCall) => call.name === name && test(call.args),
    differences: (call) => (test(call.args) ? [] : explain(call.args)),
  };
}

function comparison(rule: ArgsRule, args: unknown): { test: Test; explain: (actual: unknown) => string[] } {
  if (rule === "ignore") return { test: () => true, explain: () => [] };
  if (typeof rule === "function") {
    return { test: (actual) => answerOf(rule(actual, args)), explain: () => ["args: the predicate returned false"] };
  }
  if (typeof rule === "string") {
    return { test: compile(args, rule), explain: (actual) => differences(args, actual, "args", rule) };
  }
  const paths = rule.map((path) => {
    const keys = path.split(".");
    return { path, keys, test: compile(at(args, keys), "exact") };
  });
  return {
    test: (actual) => paths.every(({ keys, test }) => test(at(actual, keys))),
    explain: (actual) =>
      paths.flatMap(({ path, keys }) => differences(at(args, keys), at(actual, keys), `args.${path}`, "exact")),
  };
}

function at(value: unknown, keys: string[]): unknown {
  return keys.reduce(field, value);
}
