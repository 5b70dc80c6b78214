import { readdirSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { createTauProject } from "./tau.ts";

const tasks = `
  import { expect } from "vitest";
  import { benchCase } from "vitest-retread";
  import { conversationOf, runs, tau } from "./tau.ts";

  for (let task = 0; task < 50; task++) {
    benchCase("task-" + task, { harness: tau, prompt: "Serve the customer", input: { task }, trials: 4 }, ({ trial }) => {
      expect(runs[conversationOf(task, trial)].reward).toBe(1);
    });
  }`;

const rounded = (values) => values.map((value) => value.toFixed(3));

test("τ-bench gives its published pass^k, alone and as four merged shards", async () => {
  const project = createTauProject({ "tau.bench-case.ts": tasks });
  await project.record();
  expect(readdirSync(project.path("cassettes"))).toHaveLength(200);

  /** What a run leaves behind, from no baseline and no report, without its timings. */
  async function outcomeOf(run) {
    for (const folder of ["__baselines__", ".retread"]) rmSync(project.path(folder), { recursive: true });
    const { exitCode } = await run();
    const report = JSON.parse(project.read(".retread/report.json"), (key, value) =>
      key === "durationMs" ? undefined : value,
    );
    const baselines = readdirSync(project.path("__baselines__")).map((file) => project.read(`__baselines__/${file}`));
    return { exitCode, report, baselines, fingerprint: project.json(".retread/run-meta.json").fingerprint };
  }

  const alone = await outcomeOf(() => project.vitest());
  const { summary } = alone.report;
  expect(rounded(summary.passHatK)).toEqual(["0.420", "0.273", "0.220", "0.200"]);
  expect(rounded(summary.passAtK)).toEqual(["0.420", "0.567", "0.660", "0.720"]);
  expect(summary).toMatchObject({ passed: 10, failed: 40, errored: 0, tokensSpent: 0, exitCode: 1 });

  const merged = await outcomeOf(async () => {
    for (const shard of [1, 2, 3, 4]) {
      await project.vitest([`--shard=${shard}/4`, "--reporter=blob", `--outputFile=blobs/${shard}.json`]);
      expect(project.report().summary.casesAtK[0]).toBeLessThan(25);
      // Each shard runs on a machine of its own.
      rmSync(project.path("__baselines__"), { recursive: true });
    }
    return project.vitest(["--merge-reports=blobs"]);
  });
  expect(merged).toEqual(alone);
});
