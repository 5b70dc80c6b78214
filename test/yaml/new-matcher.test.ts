import { expect, test } from "vitest";
import { parse } from "yaml";
import * as z from "zod/mini";
import { matchers } from "../../matchers/index.ts";
import { agentOption, nameOrRegExp } from "../../matchers/support/arguments.ts";
import { defineMatcher } from "../../matchers/support/define-matcher.ts";
import { assertSchema } from "../../src/cases/yaml/asserts.ts";
import { toCode } from "../../src/cases/yaml/code.ts";
import { problemsOf } from "../../src/shared/options.ts";
import { call, run } from "../matchers/support.ts";

const toStartWithTool = defineMatcher("toStartWithTool", {
  parameters: { name: nameOrRegExp, options: z.optional(agentOption) },
  check({ toolCalls: [first] }, name) {
    const pass = typeof name === "string" ? first?.name === name : name.test(first?.name ?? "");
    return { pass, claim: `start with ${String(name)}`, evidence: () => `It started with ${first?.name}.` };
  },
});
expect.extend({ toStartWithTool });

const schema = assertSchema({ ...matchers, toStartWithTool }, ".");

function runAssert(yaml) {
  // oxlint-disable-next-line typescript/no-implied-eval
  new Function("expect", "trajectory", toCode(schema.parse(parse(yaml))))(expect, run([call("search"), call("book")]));
}

test("a matcher that is added to the list can be written in YAML", () => {
  runAssert("toStartWithTool: search");
  runAssert("toStartWithTool: { name: { $matches: ^sea }, agent: main }");
  runAssert("not: { toStartWithTool: book }");
  expect(() => runAssert("toStartWithTool: book")).toThrow("Expected the agent to start with book.");
});

test.each([
  ["toStartWithTol: a", 'Unknown assert "toStartWithTol". Did you mean "toStartWithTool"?'],
  ["toStartWithTool", 'toStartWithTool needs a value, as in "toStartWithTool: …".'],
  ["toStartWithTool: { name: a, agnt: b }", 'Did you mean "agent"?'],
  ["toStartWithTool: /^a/", "could be a pattern or a text"],
])("its mistakes are explained: %s", (yaml, message) => {
  expect(problemsOf(schema, parse(yaml))).toEqual([expect.stringContaining(message)]);
});

test("it is in the JSON Schema", () => {
  const [mapping] = z.toJSONSchema(schema, { io: "input" }).$defs.toStartWithTool.anyOf;
  expect([Object.keys(mapping.properties), mapping.required]).toEqual([["name", "agent"], ["name"]]);
});
