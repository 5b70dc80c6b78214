import { createProject, RETREAD_CONFIG } from "./project.mjs";
import { withProvider } from "./provider.mjs";

export const CASES_PER_FILE = 5;

/** Each tool's way to write a file of small cases. Retread's agent calls a model; the others answer at once. */
const WRITERS = {
  retread: (ids) => [
    "bench-case.ts",
    'import { expect } from "vitest";',
    'import { benchCase } from "vitest-retread";',
    'import { harness } from "../lib/small-harness.mjs";',
    ...ids.map(
      (id) =>
        `benchCase("${id}", { harness, prompt: "${id}" }, ({ trajectory }) => { expect(trajectory.finalResponse).toBe("Done."); });`,
    ),
  ],
  yaml: (ids) => [
    "bench-case.yaml",
    ...ids.map(
      (id) =>
        `- id: ${id}\n  harness: ../lib/small-harness.mjs#harness\n  prompt: ${id}\n  asserts:\n    - toRespondWith: Done.`,
    ),
  ],
  trivial: (ids) => [
    "test.ts",
    'import { expect, test } from "vitest";',
    ...ids.map((id) => `test("${id}", () => { expect(1 + 1).toBe(2); });`),
  ],
  "vitest-evals": (ids) => [
    "test.ts",
    'import { expect } from "vitest";',
    'import { createHarness, describeEval } from "vitest-evals";',
    'const events = [{ type: "message", role: "assistant", content: "Done." }];',
    'const harness = createHarness({ name: "small", run: async () => ({ output: "Done.", events }) });',
    `describeEval("${ids[0]}", { harness }, (it) => {`,
    ...ids.map((id) => `  it("${id}", async ({ run }) => { expect((await run("${id}")).output).toBe("Done."); });`),
    "});",
  ],
  evalite: (ids) => [
    "eval.ts",
    'import { evalite } from "evalite";',
    `const data = ${JSON.stringify(ids.map((input) => ({ input, expected: "Done." })))};`,
    'const scorers = [{ name: "same", scorer: ({ output, expected }) => Number(output === expected) }];',
    `evalite("${ids[0]}", { data, task: async () => "Done.", scorers });`,
  ],
};

export function suiteFiles(kind, cases) {
  const files = {};
  for (let first = 0; first < cases; first += CASES_PER_FILE) {
    const ids = Array.from({ length: Math.min(CASES_PER_FILE, cases - first) }, (_, index) => `case-${first + index}`);
    const [ending, ...lines] = WRITERS[kind](ids);
    files[`cases/from-${first}.${ending}`] = `${lines.join("\n")}\n`;
  }
  return files;
}

/** A Retread project, recorded from a scripted provider and with its baselines written. */
export function recordedProject(context, files, { answer = () => "Done.", ...settings } = {}) {
  return withProvider({ answer }, async (url) => {
    const project = createProject(context, {
      "vitest.config.mjs": RETREAD_CONFIG,
      "settings.json": { url, ...settings },
      ...files,
    });
    await project.vitest({ env: { RETREAD_MODE: "record" } });
    return project;
  });
}

const suites = new Map();

/** A recorded suite of small cases. Scenarios that ask for the same one share it. */
export function smallSuite(context, cases, kind = "retread") {
  const key = `${kind} ${cases}`;
  if (!suites.has(key)) suites.set(key, recordedProject(context, suiteFiles(kind, cases)));
  return suites.get(key);
}
