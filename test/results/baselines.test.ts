import { execFileSync, spawnSync } from "node:child_process";
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkBaseline } from "../../src/results/baselines/check-baseline.ts";
import { toEntry } from "../../src/results/baselines/entry.ts";
import { readSnapshot, snapshotPath, updateSnapshot } from "../../src/results/baselines/snapshot-file.ts";
import { compare } from "../../src/results/compare.ts";
import { tempFolder } from "../support/project.ts";

/** A case with one trial for each answer. */
function resultOf(answers, { status = "passed", score = Number(status === "passed"), ...more } = {}) {
  const trials = answers.map((finalResponse) => ({
    status,
    score,
    steps: 1,
    behaviour: { toolCalls: [], finalResponse, files: {} },
    observed: { models: [] },
  }));
  const fingerprint = { model: "m", sample: answers.join(), harness: "h", environment: "e" };
  return { id: "a", status, score, verificationLevel: "none", trials, fingerprint, factors: {}, ...more };
}

test.for([
  ["a pass that was recorded", resultOf(["new", "new"]), [true, true], true],
  ["a pass with one trial recorded and the other unchanged", resultOf(["new", "old"]), [true, false], true],
  ["a change in a trial that was only replayed", resultOf(["new", "new"]), [true, false], false],
  ["a change with nothing recorded", resultOf(["new", "new"]), [false, false], false],
  ["a failure", resultOf(["new", "new"], { status: "failed" }), [true, true], false],
  ["a pass with a lower score", resultOf(["new", "new"], { score: 0.8 }), [true, true], false],
])("after heal, %s: accepted only if it is no worse and explained", ([, result, recorded, accepted]) => {
  for (const gate of ["all", "regressions"]) {
    const rules = { mode: "heal", update: "none", gate, recorded };
    expect(checkBaseline(result, toEntry(resultOf(["old", "old"])), rules).comparison.accepted).toBe(accepted);
  }
});

test("compare does not take rewording for a regression", () => {
  const reworded = { ...resultOf(["new"]), status: "failed", checksPassed: true };
  const { pairings } = compare([
    { name: "main", cases: [resultOf(["old"])] },
    { name: "now", cases: [reworded] },
  ]);
  expect(pairings[0]).toMatchObject({ regressions: [], differences: { passRate: { value: 0 } } });
});

/** A repository whose baseline holds `m` and `n`. `merge` makes each set of changes on a branch, and merges the two. */
async function repository() {
  const root = tempFolder();
  const file = join(root, "a.bench-case.ts");
  const access = { root, outputDir: tempFolder() };
  const env = { PATH: process.env.PATH, HOME: root };
  const identity = ["-c", "user.name=a", "-c", "user.email=a@example.test"];
  const git = (...args) => execFileSync("git", [...identity, ...args], { cwd: root, env });
  const update = (results, remove = [], more = {}) => {
    const write = new Map(Object.entries(results).map(([name, result]) => [name, toEntry(result)]));
    return updateSnapshot(file, { ...access, ...more }, { write, remove });
  };
  const commit = async (results) => {
    await update(results);
    git("add", ".");
    git("commit", "-qm", "change");
  };
  git("init", "-qb", "main");
  await commit({ m: resultOf(["old"]), n: resultOf(["old"]) });
  const merge = async (theirs, ours) => {
    git("checkout", "-qb", "theirs");
    await commit(theirs);
    git("checkout", "-q", "main");
    await commit(ours);
    return spawnSync("git", [...identity, "merge", "theirs"], { cwd: root, env }).status;
  };
  const answers = () =>
    Object.fromEntries([...readSnapshot(file, access)].map(([name, { trials }]) => [name, trials[0].finalResponse]));
  return { root, file, update, merge, answers };
}

test("branches merge when both add cases to the same gaps, and rewrite different entries", async () => {
  const { root, file, update, merge, answers } = await repository();
  const [x, y] = [resultOf(["x"]), resultOf(["y"])];
  expect(await merge({ a1: x, m: x, m1: x, "z/1": x }, { a2: y, m2: y, n: y, "z/2": y })).toBe(0);
  expect(answers()).toEqual({ a1: "x", m: "x", m1: "x", "z/1": "x", a2: "y", m2: "y", n: "y", "z/2": "y" });

  await update({ a1: y }, ["m", "n", "m1", "m2", "z/1", "z/2"]);
  expect(answers()).toEqual({ a1: "y", a2: "y" });

  rmSync(snapshotPath(file));
  await update({ a1: x });
  expect([answers(), readdirSync(join(root, "__baselines__"))]).toEqual([{ a1: "x" }, ["a.bench-case.ts.json"]]);
});

test("a conflict is named, and a recording settles it without losing an entry or the better score", async () => {
  const { update, merge, answers } = await repository();
  const [better, worse] = [resultOf(["theirs"], { score: 0.8 }), resultOf(["ours"], { score: 0.5 })];
  expect(await merge({ m: better, n: resultOf(["theirs"]) }, { m: worse, n: resultOf(["ours"]) })).toBe(1);
  expect(answers).toThrow(
    /^The baseline __baselines__\/a.bench-case.ts.json has an unresolved merge conflict at line \d+/,
  );

  await update({ n: resultOf(["recorded"]) }, [], { settlesConflicts: true });
  expect(answers()).toEqual({ m: "theirs", n: "recorded" });
});
