import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { readSnapshot } from "../../src/results/baselines/snapshot-file.ts";
import { createProject } from "../support/project.ts";
import { agentFiles, caseFile } from "./agent.ts";

const files = {
  ...agentFiles,
  "a.bench-case.ts": caseFile(`
    for (let n = 0; n < 5; n++) {
      benchCase("a" + n, { ...task, trials: 2 }, ({ trial }) => expect(n + trial).not.toBe(1));
    }
    describe("group", () => {
      benchCase("ab", { ...task, harness: { x: agent, y: agentWith("Other.") } });
      benchCase.skip("paused", task);
      benchCase("live", { ...task, mode: "live" });
      test("plain", ({ executor }) => executor.run(task));
    });`),
};
const BASELINE = "__baselines__/a.bench-case.ts.json";
const withoutTimings = (report) =>
  JSON.stringify(report, (key, value) => (key === "durationMs" ? 0 : value)).replace(
    /\/[^"\\ ]*retread-test-[^"\\ ]*/g,
    "",
  );
const counts = ({ output }) => output.match(/Test Files .*\n +Tests .*/)[0];

test("merged shards of one file equal a single run", async () => {
  const single = createProject(files);
  const whole = await single.vitest();

  const sharded = createProject(files);
  const sizes = [];
  for (const index of [1, 2, 3]) {
    await sharded.vitest([`--shard=${index}/3`, "--reporter=blob", `--outputFile=blobs/${index}.json`]);
    sizes.push(new Set(sharded.report().cases.map(({ id }) => id)).size);
  }
  expect(sizes).toEqual([3, 3, 3]);
  const entriesOf = (project) => readSnapshot(project.path("a.bench-case.ts"), project);
  expect(entriesOf(sharded)).toEqual(entriesOf(single));
  rmSync(sharded.path(BASELINE));
  const merged = await sharded.vitest(["--merge-reports=blobs"]);

  expect([merged.exitCode, counts(merged)]).toEqual([1, counts(whole)]);
  expect(withoutTimings(sharded.report())).toBe(withoutTimings(single.report()));
  expect(sharded.read(BASELINE)).toBe(single.read(BASELINE));

  rmSync(sharded.path("blobs/2.json"));
  const partial = await sharded.vitest(["--merge-reports=blobs"]);
  expect(partial.exitCode).toBe(2);
  expect(partial.output).toContain("The blob of shard 2/3 is missing.");
});
