import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { survey } from "../../src/cases/yaml/compile.ts";
import { repo, tempFolder } from "../support/project.ts";
import { head, load, problems } from "./support.ts";

test("every mistake in a file is told at once, at its line", () => {
  expect(
    problems(`defaults:
  harness: ./shop-agent.ts#suport
  timeoutSec: "5"
templates:
  loop: { extends: loop }
cases:
  - id: 1
    promt: Hi
    mode: lve
    workspaceTemplate: nowhere
    replay: { log: gone.jsonl }
  - id: twice
    prompt: Fix issue #12 now
    harness: cluade-code
    asserts:
      - toCalTool: x
      - toCallTool
      - toCallTool: { nme: x }
      - toCallTool: { name: x, times: { min: 3, max: 1 } }
      - toCallTool: { name: x, args: { zip: 02134, id: 12345678901234567890 } }
      - { toCallTool: x, toRespondWith: y }
      - toRespondWith: 42
      - toRespondWith: { $matches: "(" }
      - not: { toCallTool: { name: shell, args: { command: /rm -rf/ } } }
      - not: { toCallTool: { name: shell, args: { command: { $regex: rm } } } }
      - toHaveNoToolErrors: false
      - check: ./nowhere.ts
    verification:
      - level: compield
      - { level: compiled, exitcode: 1 }
  - { id: twice, prompt: "{{cty}}", harness: { a: pi }, recordingOf: original, inputs: [{ city: x }, 3] }
  - { id: twice, harness: pi, script: [{ toolCall: [] }], harness: dsh }
  - { extends: loop }
  - { extends: lop }
  - just text`),
  ).toMatchInlineSnapshot(`
    "2: harness: ./shop-agent.ts has no export "suport". Did you mean "support"?
    3: timeoutSec: must be a number, but it is "5".
    5: extends: The template "loop" extends itself: loop → loop.
    7: id: must be text, but it is 1. Put it in quotes.
    8: Unknown field "promt". Did you mean "prompt"?
    9: mode: must be one of replay, live, real-llm, but it is "lve". Did you mean "live"?
    10: workspaceTemplate: there is no folder nowhere. Give a path from the case file's folder.
    11: replay.log: there is no log gone.jsonl. Give a path from the case file's folder.
    13: #12 starts a comment, so the text would end before it. Put the text in quotes, or a space after #.
    14: harness: Unknown adapter "cluade-code". Did you mean "claude-code"?
    16: asserts: Unknown assert "toCalTool". Did you mean "toCallTool"?
    17: asserts: toCallTool needs a value, as in "toCallTool: …".
    18: asserts.toCallTool.name: is missing. It must be text, or { $matches: … }.
    18: asserts.toCallTool: Unknown field "nme". Did you mean "name"?
    19: asserts.toCallTool.times: has a min above its max.
    20: 02134 would be read as the number 2134. Put it in quotes if it is text.
    20: 12345678901234567890 would be read as the number 12345678901234567000. Put it in quotes if it is text.
    21: asserts: must hold one assert. Start each with "- ".
    22: asserts.toRespondWith: must be text, or { $matches: … }, but it is 42. Put it in quotes.
    23: asserts.toRespondWith: Invalid regular expression: /(/: Unterminated group.
    24: asserts.not.toCallTool.args: could be a pattern or a text. Write { $matches: 'rm -rf' }, or { $contains: "/rm -rf/" }.
    25: asserts.not.toCallTool.args: a pattern is { $matches: text } or { $contains: text }, with $flags if you like.
    26: asserts.toHaveNoToolErrors: must be a mapping with any of except, agent, but it is false.
    27: asserts.check: there is no file ./nowhere.ts. Give a path from the case file's folder.
    29: verification.level: must be one of compiled, external-verifier, vote, model-self, but it is "compield". Did you mean "compiled"?
    30: verification.command: is missing. It must be a command, such as ["node", "--test"].
    30: verification: Unknown field "exitcode". Did you mean "exitCode"?
    31: {{cty}} is not in the input at line 31. Did you mean "city"?
    31: inputs: each row must be a mapping, such as { city: Paris }.
    31: recordingOf: must be a variant in the harness table.
    32: "harness" is already set at line 32. Remove one of them.
    32: prompt: is missing. Give a prompt or an input, or write prompt: "" for a harness that needs neither.
    32: script: Unknown field "toolCall". Did you mean "toolCalls"?
    32: id: "twice" is already the id of the case at line 12. Rename one of them.
    34: extends: Unknown template "lop". Did you mean "loop"?
    35: A case must be a mapping, with lines such as "key: value"."
  `);
  expect(problems("prompt: Hi")).toMatchInlineSnapshot(`
    "1: harness: is missing. Give a harness, or \`replay: { log }\` to check a log.
    1: id: is missing. It must be text."
  `);
  expect(problems("id: a\nprompt: Hi\nharness:\n  adapter: pi\n  modle: m\n  env: { PIN: 1234 }")).toBe(
    '5: harness: Unknown field "modle". Did you mean "model"?\n6: harness.env.PIN: must be text. Put it in quotes.',
  );
});

test.each([
  ["nothing", "# later\n", "1: This file holds no case"],
  ["no cases", "defaults: { trials: 2 }", "1: cases: must list a case"],
  [
    "a colon in text",
    "id: a\nprompt: Note: this",
    '2: Invalid YAML: Nested mappings are not allowed in compact mappings. Check the indentation, and put quotes around text that holds ": ".',
  ],
  [
    "a no-break space",
    "id: a\nharness:\u00A0pi\nprompt: Hi",
    "2: Invalid YAML: Implicit keys need to be on a single line. This line has a no-break space.",
  ],
  ["a code fence", "```yaml\nid: a\n```", "Remove the Markdown code fence."],
  ["a tab", "id: a\ninput:\n\tb: 1", "Indent with spaces."],
  ["a bare placeholder", `${head}description: {{city}}`, "Put quotes around text that starts with {{."],
  ["a bare glob", `${head}asserts:\n  - toChangeOnly: *.ts`, "5: *.ts names no anchor above it."],
  ["a comma in a row", `${head}inputs:\n  - { city: Paris, Texas }`, '5: "Texas" has no value.'],
  ["a tag", `${head}input: !!js/function x`, "4: Invalid YAML"],
  [
    "bytes that are not UTF-8",
    Buffer.from(`${head}description: café`, "latin1").toString(),
    "4: This file is not UTF-8",
  ],
  ["too many bytes", `#${" ".repeat(5e6)}`, "larger than 5 MB"],
  ["deep nesting", `${head}input: ${"[".repeat(100)}${"]".repeat(100)}`, "4: Values are nested more than 64"],
  ["nesting that would overflow the stack", `${head}input: ${"[".repeat(4e6)}`, "nested more than 64"],
  ["an alias inside itself", `${head}input: &a [*a]`, "names no anchor above it"],
  [
    "aliases that nest",
    `${head}input:\n- &a0 x\n${Array.from({ length: 99 }, (_, n) => `- &a${n + 1} [*a${n}]`).join("\n")}`,
    "nested more than 64",
  ],
  [
    "aliases that multiply",
    `${head}input:\n- &a0 x\n${Array.from({ length: 30 }, (_, n) => `- &a${n + 1} [${`*a${n},`.repeat(9)}]`).join("\n")}`,
    "beyond 50 MB",
  ],
  ["a table that multiplies", `${head}description: ${"x".repeat(1e5)}\ninputs: [${"{},".repeat(600)}]`, "beyond 50 MB"],
  ["too many rows", `${head}inputs: [${"{},".repeat(10_001)}]`, "at most 10,000 cases"],
])("a file with %s is refused", (_, text, message) => {
  expect(problems(text)).toContain(message);
});

test("a survey names the problems of every file, and ids that two files share", () => {
  const root = tempFolder();
  mkdirSync(join(root, "sub"));
  const files = {
    "a.yaml": `\uFEFF${head}tags: [smoke]\n`.replaceAll("\n", "\r\n"),
    "sub/b.yml": `${head}trials: 0\n`,
  };
  for (const [file, text] of Object.entries(files)) writeFileSync(join(root, file), text);
  const { problems, tags } = survey(
    Object.keys(files).map((file) => join(root, file)),
    root,
  );
  expect(tags).toEqual(["smoke"]);
  expect(problems.map(({ message }) => message)).toEqual([
    'sub/b.yml:1: id: "a" is already the id of the case at a.yaml:1. Rename one of them.',
    "sub/b.yml:4: trials: must be at least 1, but it is 0.",
  ]);
});

test("a damaged suite gives cases or problems, and never a crash", () => {
  const lines = readFileSync(join(repo, "examples/yaml-suite/support.bench-case.yaml"), "utf8").split(/(?<=[\n:,[{])/);
  const junk = fc.constantFrom(
    "",
    " null,",
    " []\n",
    " {}\n",
    " 3\n",
    " x:",
    " *a\n",
    "\n- ",
    " true\n",
    " { x: 1 }\n",
  );
  fc.assert(
    fc.property(fc.array(fc.tuple(fc.nat(lines.length - 1), junk), { minLength: 1, maxLength: 3 }), (edits) => {
      const { cases, problems } = load(edits.reduce((parts, [at, text]) => parts.with(at, text), lines).join(""));
      expect(cases.length + problems.length).toBeGreaterThan(0);
      for (const { line, message } of problems)
        expect([line > 0, /undefined is|\[object|Invalid input/.test(message)]).toEqual([true, false]);
    }),
    { seed: 5, numRuns: 300 },
  );
});
