import { expect, test } from "vitest";
import { config, createProject } from "../support/project.ts";
import { agentFiles, caseFile, casesOf, fieldOf } from "./agent.ts";

const projectOf = (cases, files = {}) => createProject({ ...agentFiles, "a.bench-case.ts": caseFile(cases), ...files });

test("gives 0, 4, 1, 3 and 2, each outranking those before it", async () => {
  const project = projectOf(`
    let attempts = 0;
    benchCase("case-0", task);
    benchCase("case-4", { ...task, retry: 1 }, () => expect(++attempts).toBe(2));
    benchCase("case-1", task, ({ trajectory }) => expect(trajectory).toCallTool("read"));
    benchCase("case-3", { ...task, harness: { name: "crashes", run() { throw new Error("No memory."); } } });
    benchCase("case-2", { harness: agent, prompt: "Never recorded" });`);
  const codes = [];
  for (const upTo of ["0", "04", "041", "0413", "04132"]) {
    codes.push((await project.vitest(["-t", `case-[${upTo}]`])).exitCode);
  }
  expect(codes).toEqual([0, 4, 1, 3, 2]);
  expect(casesOf(project)["case-4"]).toMatchObject({ status: "passed", flaky: true });
  expect(project.report().summary).toMatchObject({ passed: 2, failed: 1, errored: 2, flaky: 1 });
});

test("names each kind of invalid case, and runs the valid ones", async () => {
  const project = projectOf(
    `benchCase("valid", task);
     benchCase("twice", task);
     benchCase("twice", task);
     benchCase("typo", { ...task, promt: "Go", trials: 0, timeoutSec: "5" });
     benchCase("no-harness", { prompt: "Go" });
     benchCase("no-variant", { ...task, harness: { base: agent }, recordingOf: "bass" });
     benchCase("no-template", { ...task, workspaceTemplate: "nowhere" });
     test("plain", ({ executor }) => executor.run({ ...task, trials: 2 }));`,
    {
      "b.bench-case.ts": caseFile(`benchCase("valid", task);`),
      "c.bench-case.ts": `import "./missing.ts";`,
      "d.bench-case.ts": caseFile(`benchCase("damaged", task);`),
      "__baselines__/d.bench-case.ts.json": "<<<<<<< HEAD",
      "e.bench-case.ts": caseFile(`benchCase("newer", task);`),
      "__baselines__/e.bench-case.ts.json": `{ "formatVersion": 99 }`,
    },
  );
  expect((await project.vitest()).exitCode).toBe(2);
  expect(fieldOf(project, ({ message }) => message)).toEqual({
    valid: undefined,
    twice: 'Two cases in this file have the id "twice". Give each an id of its own.',
    typo: [
      'The case "typo" is invalid:',
      '- timeoutSec: must be a number, but it is "5".',
      "- trials: must be at least 1, but it is 0.",
      '- Unknown option "promt". Did you mean "prompt"?',
    ].join("\n"),
    "no-harness": expect.stringContaining("harness: is missing."),
    "no-variant": expect.stringContaining('"bass" is not a variant in the harness table. Did you mean "base"?'),
    "no-template": expect.stringContaining("nowhere"),
    plain: expect.stringMatching(
      /^The case "plain" is invalid: Unknown option "trials"\. Use one of: harness, prompt, (?!.*trials).*\.$/,
    ),
    damaged: expect.stringMatching(
      /^The baseline __baselines__\/d.bench-case.ts.json has an unresolved merge conflict at line 1/,
    ),
    newer: expect.stringContaining("was written by a newer Retread"),
  });
  const { errors, passRate } = project.report().summary;
  expect(errors.map(({ message }) => message)).toEqual([
    expect.stringContaining("./missing.ts"),
    'The case id "valid" is used in a.bench-case.ts and b.bench-case.ts. Give each case an id of its own.',
  ]);
  expect(passRate).toBeUndefined();
});

test.for([
  ["an unknown mode", {}, [], { RETREAD_MODE: "recrod" }, 'RETREAD_MODE is "recrod"'],
  ["an unknown option", { "vitest.config.ts": config("{ maxToken: 5 }") }, [], {}, 'Did you mean "maxTokens"?'],
  ["an unknown baseline", {}, [], { RETREAD_BASELINE: "v9" }, 'There is no baseline named "v9"'],
  ["a filter that matches no case", {}, ["-t", "none"], {}, "No case ran."],
  ["a filter that matches no file", {}, ["none"], {}, "No case ran."],
])("gives 2 for %s", async ([, files, args, env, message]) => {
  const { exitCode, output } = await projectOf(`benchCase("one", task);`, files).vitest(args, env);
  expect(output).toContain(message);
  expect(exitCode).toBe(2);
});

test("gives 2 for two plain tests of one name, and for a misspelt id beside a good one", async () => {
  const project = projectOf(`
    benchCase("first", task);
    for (const prompt of ["a", "b"]) test("same", ({ executor }) => executor.run({ ...task, prompt }));`);
  expect((await project.vitest()).exitCode).toBe(2);
  expect(casesOf(project).same.message).toContain('Two cases in this file have the id "same".');

  const { exitCode, output } = await project.retread(["replay", "--id", "first", "--id", "frist"]);
  expect(output).toContain('No case has the id "frist". Did you mean "first"?');
  expect(exitCode).toBe(2);
});

test("gives 3 when a worker dies", async () => {
  const project = projectOf(`benchCase("dies", task, () => process.kill(process.pid, "SIGKILL"));`);
  expect((await project.vitest()).exitCode).toBe(3);
  expect(casesOf(project).dies).toMatchObject({ status: "errored", failureClass: "harness-crash" });
});

test("refuses traffic outside a case, also when the error is swallowed", async () => {
  const call = `await fetch("http://127.0.0.1:9/v1/chat/completions", { method: "POST", body: "{}" }).catch(() => {});`;
  const project = createProject({
    "body.bench-case.ts": `import { test } from "vitest"; test("body", async () => { ${call} });`,
    "hook.bench-case.ts": `import { afterAll, test } from "vitest"; afterAll(async () => { ${call} }); test("t", () => {});`,
    "import.bench-case.ts": call,
  });
  expect((await project.vitest()).exitCode).toBe(2);
  expect(project.report().summary.errors.map(({ file, message }) => [file, message])).toEqual(
    ["body", "hook", "import"].map((name) => [`${name}.bench-case.ts`, expect.stringContaining("127.0.0.1:9")]),
  );
});

test("gives 2, and records nothing, when a paid run cannot write its output folder", async () => {
  const project = projectOf(`benchCase("first", task);`, { ".retread": "A file is in the way." });
  const { exitCode, output } = await project.vitest([], { RETREAD_MODE: "record" });
  expect(output).toContain("Make it writable, or set outputDir.");
  expect([exitCode, project.exists("cassettes")]).toEqual([2, false]);
});
