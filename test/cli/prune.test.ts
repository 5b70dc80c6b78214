import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { caseFile, createSuite } from "./suite.ts";

const define = (id, options = "harness: agentOf()") => `\nbenchCase(${id}, { prompt: "go", ${options} });`;
const project = (include) => `
  import { agentEvals } from "vitest-retread/config";
  export default { test: { projects: [agentEvals({ include: ${JSON.stringify(include)} })] } };`;

test("prune deletes the cassettes that it can show to be unused, and says why it keeps the others", async () => {
  const head = caseFile({});
  const suite = await createSuite({
    "plain.bench-case.ts": head + define('"stays"', "harness: { one: agentOf(), two: agentOf() }, trials: 2"),
    "removed.bench-case.ts": head + define('"removed"'),
    "nightly.bench-case.ts": head + define('"slow"'),
    "if.bench-case.ts": `${head + define('"always"')} if (process.env.ALL) ${define('"sometimes"')}`,
    "rows.bench-case.ts": `${head} for (const n of process.env.ALL ? [1, 2] : [1]) ${define("`row-${n}`")}`,
    "trials.bench-case.ts": head + define('"often"', "harness: agentOf(), trials: process.env.ALL ? 2 : 1"),
    "skip.bench-case.ts": head + define('"paused"'),
  });
  expect((await suite.retread(["record"], { ALL: "1" })).exitCode).toBe(0);
  rmSync(suite.path("removed.bench-case.ts"));
  suite.write("plain.bench-case.ts", head + define('"stays"', "harness: { one: agentOf() }"));
  suite.edit("skip.bench-case.ts", "benchCase(", "benchCase.skip(");
  suite.write("vitest.config.ts", project(["{plain,if,rows,trials,skip}.bench-case.ts"]));
  suite.write("cassettes/torn.json", '{ "retread": 2, "ca');

  const { orphans, kept } = JSON.parse((await suite.retread(["prune", "--delete", "--json"])).stdout);
  expect(orphans.map((path) => path.slice("cassettes/".length))).toEqual([
    "removed.json",
    "stays@one.trial-1.json",
    "stays@two.json",
    "stays@two.trial-1.json",
  ]);
  expect(Object.fromEntries(kept.map(({ cassette, reason }) => [cassette, reason]))).toEqual({
    "cassettes/often.trial-1.json": 'trials.bench-case.ts may give "often" other trials or variants',
    "cassettes/row-2.json": "rows.bench-case.ts computes the ids of cases",
    "cassettes/slow.json": "nightly.bench-case.ts was not loaded, or defined no case",
    "cassettes/sometimes.json": 'if.bench-case.ts still names "sometimes"',
    "cassettes/torn.json": "it cannot be read",
  });
  expect(Object.keys(suite.filesIn("cassettes"))).toHaveLength(10);
});
