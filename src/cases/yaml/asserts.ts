// The `asserts` of a case, derived from the matchers' own schemas.
import * as z from "zod/mini";
import { nameOrRegExp } from "../../../matchers/support/arguments.ts";
import { type Matcher, objectIn } from "../../../matchers/support/define-matcher.ts";
import { RetreadError } from "../../shared/errors.ts";
import { isObject } from "../../shared/json.ts";
import { unknownName } from "../../shared/suggest.ts";
import { createTrajectory } from "../../trajectory/create-trajectory.ts";
import { Call, Variable } from "./code.ts";
import { fieldsInYaml, inYaml } from "./in-yaml.ts";
import { converted, field, plainName, reference } from "./values.ts";

/** What YAML needs of a matcher, whatever its arguments. */
type AnyMatcher = ((this: object, received: unknown, ...args: unknown[]) => unknown) & {
  definition: Pick<Matcher["definition"], "parameters" | "yaml">;
};

/** A schema whose output is a matcher's arguments. */
type Arguments = z.ZodMiniType<unknown[]>;

/** One assert, as the statement that checks it. `dir` is the case file's folder. */
export function assertSchema(matchers: Record<string, AnyMatcher>, dir: string): z.ZodMiniType<Call> {
  const byName = Object.fromEntries(
    Object.entries(matchers).map(([name, matcher]) => {
      const checked = converted(argumentsOf(matcher), (args) => tryOnEmptyRun(name, matcher, args));
      return [name, z.optional(checked).check(z.meta({ id: name }))];
    }),
  );
  const names = Object.keys(matchers);
  const bareName = z.enum(
    names.filter((name) => needsNoArguments(matchers[name]!)),
    {
      error: ({ input }) =>
        names.includes(String(input))
          ? `${String(input)} needs a value, as in "${String(input)}: …"`
          : unknownAssert(String(input), names),
    },
  );
  const check = field(reference(dir), "A function of your own, given what a check callback is: ./checks.ts#name.");
  const not = z.optional(oneOf(byName, bareName));
  return converted(oneOf({ ...byName, not, check }, bareName), ([key, value]) => {
    if (key === "check") return new Call(value as Call["callee"], new Variable("context"));
    const [matcher, args] = (key === "not" ? value : [key, value]) as [string, unknown[]];
    return new Call(`expect(trajectory).${key === "not" ? "not." : ""}${matcher}`, ...args);
  });
}

/** The ways to write a matcher's arguments: a mapping of them all, the first alone, or nothing. */
function argumentsOf(matcher: AnyMatcher): Arguments {
  const { parameters, yaml = {} } = matcher.definition;
  const nothing = needsNoArguments(matcher) ? [converted(z.literal([null, true]), () => [])] : [];
  if (yaml.only) return z.union([inYaml(yaml.only) as Arguments, ...nothing], "must be a mapping");

  const leading = Object.entries(parameters);
  const options = leading.length > 0 ? objectIn(leading.at(-1)![1]) : undefined;
  if (options) leading.pop();
  const keys = leading.map(([key]) => key);
  const shape = fieldsInYaml({ ...Object.fromEntries(leading), ...options?.shape });
  const mapping = converted(z.strictObject(shape), (given) => {
    const rest = Object.entries(given).filter(([key]) => !keys.includes(key));
    return [...keys.map((key) => given[key]), ...(options ? [Object.fromEntries(rest)] : [])];
  });
  const others = [...nothing, ...(yaml.also ? [inYaml(yaml.also) as Arguments] : [])];
  const anyField = `a mapping with any of ${Object.keys(shape).join(", ")}`;

  const declared = leading[0]?.[1];
  if (!declared) return z.union([mapping, ...others], `must be ${anyField}`);
  const first = declared instanceof z.ZodMiniOptional ? declared.def.innerType : declared;
  if (leading.length === 1 && !options) return z.union([converted(inYaml(first), (value) => [value]), ...others]);
  // `{ $matches }` alone would be read as the mapping of all arguments.
  const alone = first === nameOrRegExp ? plainName : inYaml(first);
  const what = alone === plainName ? "text" : alone instanceof z.ZodMiniArray ? "a list" : `its ${keys[0]}`;
  return z.union(
    [mapping, converted<unknown, unknown[]>(alone, (value) => [value]), ...others],
    `must be ${what}, or ${anyField}`,
  );
}

function needsNoArguments({ definition }: AnyMatcher): boolean {
  return Object.values(definition.parameters).every((schema) => schema instanceof z.ZodMiniOptional);
}

/** Finds at load the mistakes that only the matcher's own code sees, such as a path outside the workspace. */
function tryOnEmptyRun(name: string, matcher: AnyMatcher, args: unknown[]): unknown[] {
  try {
    matcher.call({}, createTrajectory({ steps: [] }), ...args);
  } catch (error) {
    if (!(error instanceof RetreadError)) throw error;
    if (error.failureClass !== "inconclusive")
      throw new Error(error.message.replace(`${name}: `, ""), { cause: error });
  }
  return args;
}

/** A mapping with exactly one of `fields`, or a bare name, as that key and its value. */
function oneOf(
  fields: Record<string, z.ZodMiniType>,
  bareName: z.ZodMiniType<string>,
): z.ZodMiniType<[key: string, value: unknown]> {
  const mapping = z
    .strictObject(fields, {
      error: (issue) =>
        issue.code === "unrecognized_keys"
          ? issue.keys.map((key) => unknownAssert(key, Object.keys(fields))).join("\n")
          : undefined,
    })
    .check(
      z.refine((value) => isObject(value) && Object.keys(value).length === 1, {
        error: 'must hold one assert. Start each with "- "',
        when: ({ issues }) => issues.length === 0,
      }),
      z.meta({ minProperties: 1, maxProperties: 1 }),
    );
  return converted(z.union([mapping, bareName], 'must be an assert, such as "toCallTool: search"'), (given) =>
    typeof given === "string" ? [given, []] : Object.entries(given)[0]!,
  );
}

function unknownAssert(key: string, known: string[]): string {
  // The nearest name to `not.toCallTool` would be its opposite.
  const [, negated] = /^not[. ](\w+)$/.exec(key) ?? [];
  return negated ? `Write "not: { ${negated}: … }".` : unknownName("assert", key, known);
}
