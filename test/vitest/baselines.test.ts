import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { readSnapshot } from "../../src/results/baselines/snapshot-file.ts";
import { config, createProject } from "../support/project.ts";
import { startProvider } from "../support/provider.ts";
import { agentFiles, caseFile, casesOf, fieldOf, statuses } from "./agent.ts";

const BASELINE = "__baselines__/a.bench-case.ts.json";
const names = (project) => [...readSnapshot(project.path("a.bench-case.ts"), project).keys()].sort();
const states = (project) => fieldOf(project, ({ baseline }) => baseline?.state);
const projectOf = (cases, files = {}) => createProject({ ...agentFiles, "a.bench-case.ts": caseFile(cases), ...files });

test("is written when new but not in CI, catches the wrong file, and takes -u", async () => {
  const project = projectOf(`benchCase("one", task); benchCase("two", task);`);

  const inCi = await project.vitest([], { CI: "1" });
  expect(inCi.exitCode).toBe(1);
  expect(inCi.output).toContain(`"one" has no baseline in ${BASELINE}, and none is written in CI.`);
  expect(project.exists(BASELINE)).toBe(false);

  expect((await project.vitest()).exitCode).toBe(0);
  const written = project.read(BASELINE);

  project.edit("tools.ts", "join(workspace, path)", 'join(workspace, "wrong.txt")');
  const changed = await project.vitest();
  expect(changed.exitCode).toBe(1);
  expect(project.report().summary).toMatchObject({ failed: 2, passRate: { value: 1 } });
  expect(changed.output).toContain(
    [
      `"one" differs from its baseline (${BASELINE}):`,
      "  file out.txt: written → untouched",
      "  file wrong.txt: untouched → written",
      "Cause: tools.ts changed, model output held fixed.",
      "If the change is meant, accept it: npx vitest run --project agent-evals a.bench-case.ts -t '^one$' -u",
    ].join("\n"),
  );
  expect(project.read(BASELINE)).toBe(written);

  expect((await project.vitest(["a.bench-case.ts", "-t", "^one$", "-u"])).exitCode).toBe(0);
  expect(statuses(project)).toEqual({ one: "passed" });
  const { one, two } = project.json(BASELINE).cases;
  expect([one, two].map(({ trials }) => Object.keys(trials[0].files))).toEqual([["wrong.txt"], ["out.txt"]]);
});

test("is the same from recording as from replay, and -u reaches no provider", async () => {
  const provider = await startProvider(() => "hello");
  const project = projectOf(`benchCase("one", { harness: agent, prompt: "Go", trials: 2 });`);
  await project.vitest([], { ...provider.env, RETREAD_MODE: "record" });
  const recorded = project.read(BASELINE);
  rmSync(project.path(BASELINE));
  provider.requests.length = 0;

  const { exitCode, output } = await project.vitest(["-u"], { ...provider.env, RETREAD_MODE: "record" });
  expect([exitCode, provider.requests.length]).toEqual([0, 0]);
  expect(output).toContain("This run replayed, because -u never reaches a provider.");
  expect(project.read(BASELINE)).toBe(recorded);

  project.edit("tools.ts", "export function", "// A comment changes only the fingerprint.\nexport function");
  expect((await project.vitest(["-u"])).exitCode).toBe(0);
  expect(project.read(BASELINE)).toBe(recorded);

  provider.restart(() => "another answer");
  const again = await project.vitest(["--retry=2"], { ...provider.env, RETREAD_MODE: "record", CI: "1" });
  expect([again.exitCode, provider.requests.length]).toEqual([0, 2]);
  expect(project.json(BASELINE).cases.one.trials[0].finalResponse).toBe("another answer");
});

test("reports obsolete entries, and removes only those with -u", async () => {
  const project = projectOf(
    `benchCase("kept", task); benchCase("gone", task); benchCase("paused", task);
     test("plain", async ({ executor }) => { await executor.run(task); await executor.run(task); });`,
    {
      "b.bench-case.ts": caseFile(`benchCase("deleted", task);`),
      "c.bench-case.ts": caseFile(`benchCase("c", task);`),
    },
  );
  await project.vitest();
  project.edit("a.bench-case.ts", `benchCase("gone", task); benchCase(`, "benchCase.skip(");
  rmSync(project.path("b.bench-case.ts"));

  expect((await project.vitest()).exitCode).toBe(0);
  expect(project.report().summary.missing).toEqual(["gone", "deleted"]);
  expect(casesOf(project).paused.status).toBe("skipped");

  project.write("c.bench-case.ts", "not TypeScript at all");
  await project.vitest(["-u", "-t", "kept"]);
  expect(names(project)).toEqual(["kept", "paused", "plain", "plain #2"]);
  expect(project.exists("__baselines__/b.bench-case.ts.json")).toBe(false);
  expect(project.exists("__baselines__/c.bench-case.ts.json")).toBe(true);
});

const SOLVED_IN_PART = `
  for (const id of ["easy", "hard"]) {
    benchCase(id, task, () => expect(process.env.SOLVED.split(",")).toContain(id));
  }`;

test("never lets -u turn a failing check into a pass", async () => {
  const project = projectOf(SOLVED_IN_PART);
  expect((await project.vitest([], { SOLVED: "easy" })).exitCode).toBe(1);

  expect((await project.vitest(["-u"], { SOLVED: "" })).exitCode).toBe(1);
  expect(statuses(project)).toEqual({ easy: "failed", hard: "failed" });
  expect(project.json(BASELINE).cases.easy.outcome).toBe("passed");

  expect((await project.vitest([], { SOLVED: "easy,hard" })).exitCode).toBe(0);
  expect(states(project)).toEqual({ easy: "same", hard: "improvement" });
  expect(project.json(BASELINE).cases.hard.outcome).toBe("passed");
});

test('with gate "regressions" stays green until something gets worse', async () => {
  const project = projectOf(SOLVED_IN_PART, { "vitest.config.ts": config(`{ gate: "regressions" }`) });
  expect((await project.vitest([], { SOLVED: "easy" })).exitCode).toBe(0);
  expect((await project.vitest([], { SOLVED: "easy", CI: "1" })).exitCode).toBe(0);
  expect(statuses(project)).toEqual({ easy: "passed", hard: "failed" });

  expect((await project.vitest([], { SOLVED: "hard" })).exitCode).toBe(1);
  expect(project.report().summary).toMatchObject({ regressions: 1, improvements: 1 });
  expect((await project.vitest(["-u"], { SOLVED: "hard" })).exitCode).toBe(1);
  expect((await project.vitest([], { SOLVED: "hard" })).exitCode).toBe(0);
});

test("compares with a named baseline, and leaves the snapshots alone", async () => {
  const project = projectOf(`${SOLVED_IN_PART}; benchCase("old", task);`);
  await project.vitest([], { SOLVED: "easy" });
  expect((await project.retread(["baseline-save", "v1"])).exitCode).toBe(0);
  const snapshot = project.read(BASELINE);
  project.edit("a.bench-case.ts", '"old"', '"fresh"');

  expect((await project.vitest([], { SOLVED: "hard", RETREAD_BASELINE: "v1" })).exitCode).toBe(1);
  expect(states(project)).toEqual({ easy: "regression", hard: "improvement", fresh: "new" });
  expect(project.report().summary).toMatchObject({ baseline: "v1", missing: ["old"] });
  expect(project.read(BASELINE)).toBe(snapshot);
});

test("takes in no off-policy result and no divergence", async () => {
  const project = projectOf(`
    const harness = { full: agent, terse: agentWith("Say little.") };
    benchCase("prompts", { ...task, harness, recordingOf: "full" });`);
  expect((await project.vitest([], { RETREAD_MODE: "record" })).exitCode).toBe(0);
  expect(casesOf(project)["prompts [terse]"].trials[0].offPolicy.fromStep).toBe(1);
  expect(names(project)).toEqual(["prompts [full]"]);
  const written = project.read(BASELINE);

  project.edit("tools.ts", `"ok"`, `"written"`);
  project.edit("tools.ts", "content);", `"other");`);
  expect((await project.vitest(["-u"], { RETREAD_MODE: "ablate" })).exitCode).toBe(0);
  expect((await project.vitest(["-u"])).exitCode).toBe(1);
  expect(casesOf(project)["prompts [full]"]).toMatchObject({
    failureClass: "divergence",
    baseline: { state: "regression", attribution: "tools.ts changed, model output held fixed" },
  });
  expect(project.read(BASELINE)).toBe(written);
});

test("keeps the entries of two runs at once", async () => {
  const project = projectOf(`for (const id of ["left", "right"]) benchCase(id, task);`);
  await Promise.all(["left", "right"].map((id) => project.vitest(["-t", id])));
  expect(names(project)).toEqual(["left", "right"]);
});
