import { expect, test } from "vitest";
import { changeAt, withWholeDiff } from "../../src/cassette/changes/to-changes.ts";
import { holdWholeDiffsOnce, withWholeDiffs } from "../../src/results/whole-diffs.ts";
import { describeChange } from "../../src/shared/text-diff.ts";
import { onceIn } from "../../src/vitest/worker.ts";
import { failedTrial, result } from "./reports.ts";

const changeOf = (whole) => withWholeDiff(changeAt({ kind: "result", where: "the result of f" }, "+ a…"), whole);
const diffsOf = (cases, room = 100) => withWholeDiffs(cases, room).map(({ trials }) => trials[0].changes[0].diff);

function reported(id, whole) {
  const made = result(id, { trials: [failedTrial("No", { changes: [changeOf(whole)] })] });
  holdWholeDiffsOnce([made], (digest) => onceIn("run")(digest, () => id) === id);
  return made;
}

test("each case gets its own whole diff, from the result that holds it, also after a retry", () => {
  const [, second, other] = [reported("a", "+ abc"), reported("b", "+ abc"), reported("c", "+ axe")];
  expect(JSON.stringify(second)).not.toContain("+ abc");
  expect(diffsOf([second, other, reported("a", "+ abc")])).toEqual(["+ abc", "+ axe", "+ abc"]);
});

test("a diff says that it is cut: past its own limit, past the page's, and without the result that held it", () => {
  expect(changeOf("+".repeat(1_000_000)).wholeDiff).not.toContain("cut");
  const { wholeDiff } = changeOf("+".repeat(1_500_000));
  expect(wholeDiff.slice(999_998)).toBe("+…\nThis diff is cut at 1,000,000 of its 1,500,000 characters.");
  const cut = "+ a…\nThis diff is cut: the report does not hold the rest.";
  expect(diffsOf([reported("d", "+ and"), reported("e", "+ ant")], 9)).toEqual(["+ and", cut]);
  expect(diffsOf([reported("f", "+ and")])).toEqual([cut]);
});

test("the whole diff of an edited value has all its lines, at their full length", () => {
  const lines = Array.from({ length: 20 }, (_, index) => `${index} `.repeat(400));
  expect(describeChange("old", lines.join("\n"), true).split("\n")).toEqual([
    "- old",
    ...lines.map((line) => `+ ${line}`),
  ]);
});
