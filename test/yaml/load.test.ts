import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Validator } from "@cfworker/json-schema";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { toCode } from "../../src/cases/yaml/code.ts";
import { caseFileJsonSchema } from "../../src/cases/yaml/json-schema.ts";
import { repo } from "../support/project.ts";
import { head, load, problems } from "./support.ts";

const code = (value) =>
  toCode(value, ({ specifier, name }) => `<${specifier} ${name}>`).replace(/\["(\w+)"\]:/g, "$1:");

function casesOf(text) {
  expect(problems(text)).toBe("");
  return load(text).cases;
}

test("a file holds one case, a list, a suite, or several documents", () => {
  const one = (id) => `{ id: ${id}, harness: pi, prompt: Hi }`;
  const text = `${head}---\n- ${one("b")}\n- ${one("c")}\n---\ncases:\n  - ${one("d")}\n---\n`;
  expect(casesOf(text).map(({ id, line }) => `${id}:${line}`)).toEqual(["a:1", "b:5", "c:6", "d:9"]);
});

test.each(["\r\n", "\r"])("lines may end in %j", (end) => {
  const text = "# A comment\nid: a\nharness: pi\nprompt: |\n  One\n  Two\n";
  expect(casesOf(text.replaceAll("\n", end))).toEqual(casesOf(text));
});

test("defaults and templates are replaced field by field, and their lists of checks and tags are joined", () => {
  const [loaded] = casesOf(`defaults: { harness: pi, trials: 2, timeoutSec: 1, tags: [all], asserts: [toMakeProgress] }
templates:
  base: { trials: 3, asserts: [toHaveNoToolErrors] }
  left: { extends: base, timeoutSec: 2, verification: { level: model-self } }
  right: { extends: base, tags: [right] }
cases:
  - id: a
    extends: [left, right]
    prompt: Hi
    asserts:
      - toRespondWith: Hello`);
  expect(loaded.options).toMatchObject({ trials: 3, timeoutSec: 2, tags: ["all", "right"] });
  expect(loaded.checks.map(({ line, call }) => `${line} ${code(call).split(/\((?=[^(]*$)/)[0]}`)).toEqual([
    "1 expect(trajectory).toMakeProgress",
    "3 expect(trajectory).toHaveNoToolErrors",
    "11 expect(trajectory).toRespondWith",
    "4 verify.modelSelf",
  ]);
});

test("a table makes a case of each row, and fills its placeholders", () => {
  const cases = casesOf(String.raw`id: price
harness: pi
input: { shop: { name: Acme } }
inputs:
  - { price: 12.50, times: 1, note: "{{times}}" }
  - { price: 3, times: 2, note: $&, id: cheap }
prompt: '{{ shop.name }} asks {{price}} \{{price}} {{note}}'
asserts:
  - toCallTool: { name: pay, args: { amount: "{{price}}" }, times: "{{times}}" }
  - toRespondWith: "{{price}}"`);
  expect(cases.map(({ id, line, options }) => [id, line, options.prompt])).toEqual([
    ["price-1", 5, "Acme asks 12.50 {{price}} {{times}}"],
    ["price-cheap", 6, "Acme asks 3 {{price}} $&"],
  ]);
  expect(cases[0].options.input).toEqual({ shop: { name: "Acme" }, price: 12.5, times: 1, note: "{{times}}" });
  expect(cases[0].checks.map(({ call }) => call.args)).toEqual([["pay", { amount: 12.5 }, { times: 1 }], ["12.50"]]);
  expect(casesOf('{ id: "in-{{city}}", harness: pi, inputs: [{ city: Oslo }], prompt: Hi }')[0].id).toBe("in-Oslo");
  expect(casesOf('{ id: a, harness: pi, prompt: "{{kept}}" }')[0].options.prompt).toBe("{{kept}}");
});

test("anchors and merge keys work, and YAML 1.1's words and dates stay text", () => {
  const [, second] = casesOf("- &a { id: a, harness: pi, input: [no, on, 2024-01-02, 12:30] }\n- { id: b, <<: *a }");
  expect(second).toMatchObject({ id: "b", options: { input: ["no", "on", "2024-01-02", "12:30"] } });
});

test("references, adapters, patterns and verifications become code", () => {
  const [{ options, checks }] = casesOf(`id: a
prompt: Hi
harness:
  own: ./shop-agent.ts#support
  cli: { adapter: codex, model: m }
  program: { adapter: command, command: [python3, agent.py] }
recordingOf: own
script: [{ text: Hello, when: { $contains: a.b } }]
asserts:
  - not: { toCallTool: { name: { $matches: ^rm, $flags: i }, args: { path: /tmp/ } } }
  - toRespondWithJson: { schema: { required: [a] } }
  - toRespondWithJson: { value: { type: object } }
  - toDelegateTo: { times: 2 }
  - check: ./shop-agent.ts#support
verification:
  - { level: external-verifier, judge: { rubric: Polite, model: pi }, showClaims: true }
  - { level: vote, judges: [./shop-agent.ts#support, ./shop-agent.ts#support] }`);
  expect([options, ...checks.map(({ call }) => call)].map(code).join("\n")).toMatchInlineSnapshot(`
    "{ prompt: "Hi", recordingOf: "own", harness: { own: <./shop-agent.ts support>, cli: harnesses.adapters["codex"]({ model: "m" }), program: harnesses.commandHarness({ command: ["python3", "agent.py"] }) }, script: [{ text: "Hello", when: new RegExp("a\\\\.b", "") }] }
    expect(trajectory).not.toCallTool(new RegExp("^rm", "i"), { path: "/tmp/" }, {  })
    expect(trajectory).toRespondWithJson({ required: ["a"] }, { as: "schema", fenced: undefined })
    expect(trajectory).toRespondWithJson({ type: "object" }, { as: "value", fenced: undefined })
    expect(trajectory).toDelegateTo(undefined, { times: 2 })
    <./shop-agent.ts support>(context)
    verify.external(trajectory, { showClaims: true, judge: rubricJudge({ rubric: "Polite", model: harnesses.adapters["pi"]({  }) }) })
    verify.vote(trajectory, { judges: [<./shop-agent.ts support>, <./shop-agent.ts support>] })"
  `);
});

test("any JSON value arrives in the generated code unchanged", () => {
  const text = fc.oneof(
    fc.string({ unit: "grapheme" }),
    fc.constantFrom("__proto__", "<<", "`${a}`", "\u2028", "import.meta.env", "no", "007"),
  );
  const { json } = fc.letrec((tie) => ({
    json: fc.oneof(
      { maxDepth: 3 },
      text,
      fc.integer(),
      fc.constantFrom(null, true, 1.5),
      fc.array(tie("json")),
      fc.dictionary(text, tie("json")),
    ),
  }));
  fc.assert(
    fc.property(json, (input) => {
      fc.pre(!JSON.stringify(input).includes("\uFFFD"));
      const [{ options }] = casesOf(
        stringify({ id: "a", harness: "pi", input }, { defaultStringType: "QUOTE_DOUBLE", defaultKeyType: null }),
      );
      // oxlint-disable-next-line typescript/no-implied-eval
      expect(JSON.stringify(new Function(`return ${toCode(options.input)}`)())).toBe(JSON.stringify(input));
    }),
    { seed: 5, numRuns: 200 },
  );
});

test("the JSON Schema takes what the loader takes, and finds slips", () => {
  const validator = new Validator(caseFileJsonSchema(), "7");
  const isValid = (text) => validator.validate(parse(text)).valid;
  expect(isValid(readFileSync(join(repo, "examples/yaml-suite/support.bench-case.yaml"), "utf8"))).toBe(true);
  expect(isValid(`${head}inputs: [{ n: 2 }]\ntrials: "{{n}}"\nasserts: [{ not: toDelegateTo }]`)).toBe(true);
  for (const slip of [
    "promt: x",
    "trials: many",
    "asserts: [toCalTool: x]",
    "asserts: [toCallTool: { nme: x }]",
    "verification: { level: gut }",
  ]) {
    expect(isValid(head + slip), slip).toBe(false);
  }
  expect(isValid("prompt: Hi")).toBe(false);
});

test("a tool's name and arguments may stand in a list, and a program may have a minScore", () => {
  const [{ checks }] = casesOf(`${head}asserts:
  - toCallTool: [write, { path: a }]
  - toWriteFile: { path: a, content: text }
verification: { level: compiled, command: [node], minScore: 0.5 }`);
  expect(checks.map(({ call }) => code(call))).toEqual([
    'expect(trajectory).toCallTool("write", { path: "a" })',
    'expect(trajectory).toWriteFile("a", "text")',
    'verify.compiled(trajectory, { command: ["node"], minScore: 0.5 })',
  ]);
});

test.each([
  ["not: { toCallTool: [read, write] }", "must be a mapping"],
  ["not: { toWriteFile: [a, b] }", "but it is a list"],
  ["not.toCallTool: read", 'Write "not: { toCallTool: … }"'],
  ["toRespondWithJson: { schema: { type: object, requird: [a] } }", 'unknown keyword "requird"'],
])("the assert %s is refused", (assert, message) => {
  expect(problems(`${head}asserts:\n  - ${assert}`)).toContain(message);
});
