import * as z from "zod/mini";
import { callback, ofType } from "../../src/shared/schemas.ts";
import type { ToolCall, Trajectory } from "../../src/trajectory/types.ts";
import { Misuse, pattern, text } from "./arguments.ts";
import { isTrajectory } from "./define-matcher.ts";
import type { Wanted } from "./expected-call.ts";
import { answerOf, compile, differences, field, isRecord, type Test } from "./pattern.ts";
import { show } from "./show.ts";

/** Compares a call's arguments with the reference's. As a method's type, it lets a function narrow its parameters. */
export interface Predicate extends Compare {}
type Compare = { compare(actual: unknown, reference: unknown): boolean }["compare"];

export const argsRule = z.union([
  z.enum(["exact", "superset", "subset", "ignore"]),
  z.readonly(z.array(text, "must be a list of paths").check(z.minLength(1, "must not be empty"))),
  callback<Predicate>(),
]);
type ArgsRule = z.input<typeof argsRule>;

const writtenCall = z.strictObject({ name: text, args: z.optional(pattern) });
type Call = z.input<typeof writtenCall>;

/** A `ToolCall` of an earlier run has more fields, of which none is compared. */
const earlierCall = ofType<Call>("a call", (call) =>
  ["name", "id", "status"].every((key) => field(call, key) !== undefined),
);
const CALL_FORMS = [text, earlierCall, writtenCall] as const;
const call = z.union(CALL_FORMS, "must be a tool's name, or { name, args }");
const callOrGroup = z.union([...CALL_FORMS, z.readonly(z.array(call))], "must be a call, or a list of calls");

export const referenceSchema = z.union([
  ofType<Trajectory>("a Trajectory", isTrajectory),
  z.readonly(z.array(callOrGroup, "must be a list of calls")),
]);

/** An earlier run, or a list of calls. One without `args` takes any arguments. Those of an inner list may come in any order. */
export type Reference = z.input<typeof referenceSchema>;

export interface ReferenceWanted extends Wanted {
  name: string;
  /** The top-level arguments that a fitting call has with exactly these values. */
  literals: Record<string, unknown>;
}

/** The calls of a reference, in groups whose members may come in any order. */
export function readReference(
  reference: Reference,
  options: { args?: ArgsRule; argsByTool?: Record<string, ArgsRule>; agent?: string },
): ReferenceWanted[][] {
  const { args: usualRule = "exact", argsByTool = {}, agent } = options;
  const ruleFor = (name: string): ArgsRule => (field(argsByTool, name) as ArgsRule | undefined) ?? usualRule;

  const groups = groupsOf(reference, agent);
  checkPaths(groups.flat(), ruleFor);
  return groups.map((group) => group.map((call) => wantedUnder(ruleFor(call.name), call)));
}

function groupsOf(reference: Reference, agent: string | undefined): Call[][] {
  if (isTrajectory(reference)) {
    if (reference.unreadable?.length) throw new Misuse("the reference has model calls that Retread cannot read.");
    const steps = reference.steps.filter((step) => agent === undefined || step.agent === agent);
    return steps.map((step) => step.toolCalls).filter((calls) => calls.length > 0);
  }
  return reference.map((entry) => [entry].flat().map((call) => (typeof call === "string" ? { name: call } : call)));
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
