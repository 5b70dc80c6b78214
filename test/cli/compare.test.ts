import { expect, test } from "vitest";
import { reportOf, result } from "../results/results.ts";
import { createProject } from "../support/project.ts";

/** Twenty cases, of which the first `passing` pass. */
const cases = (passing, more) =>
  Array.from({ length: 20 }, (_, index) => result(`c${index}`, [Number(index < passing)], more));
const projectWith = (lastRun, files = {}) =>
  createProject({ ".retread/report.json": JSON.stringify(reportOf(lastRun)), ...files });
const refusal = (text) => ({ exitCode: 2, output: expect.stringContaining(text) });

test("variants are compared with the first, and a small lead is called noise", async () => {
  const { retread } = projectWith([
    ...cases(8, { variant: "a" }),
    ...cases(18, { variant: "b" }),
    ...cases(7, { variant: "c" }),
  ]);
  const { stdout, exitCode } = await retread(["compare", "a", "b", "c"]);
  expect(exitCode).toBe(0);
  expect(stdout).toMatchInlineSnapshot(`
    "NAME  CASES  PASS RATE             SCORE                TOKENS A TRIAL  DOMINANCE
    a     20     40% (21.9% to 61.3%)  0.40 (0.22 to 0.61)  100             38.8%
    b     20     90% (69.9% to 98.2%)  0.90 (0.70 to 0.98)  100             76.3%
    c     20     35% (18.1% to 56.7%)  0.35 (0.18 to 0.57)  100             35%

    b scores better than a.
      Score              +0.500 (+0.200 to +0.700) over 20 cases
      Pass rate, points  +50.0 (+20.0 to +70.0) over 20 cases
      Tokens a trial     the same in 20 cases
      Steps a trial      the same in 20 cases
      Improvements       c8, c9, c10, c11, c12, c13, c14, c15, c16, c17
      Cause              unknown (10 cases)

    c against a: the difference in score is within noise.
      Score              -0.050 (-0.200 to +0.100) over 20 cases, within noise
      Pass rate, points  -5.0 (-20.0 to +10.0) over 20 cases, within noise
      Tokens a trial     the same in 20 cases
      Steps a trial      the same in 20 cases
      Regressions        c7
      Cause              unknown (1 case)

    Ranges are 95% intervals. Dominance is the chance of beating a random other on a random case, ties counting half."
  `);
  expect((await retread(["compare"])).stdout).toBe(stdout);
  expect(await retread(["compare", "a", "d"])).toMatchObject(refusal("Variants: a, b, c. Named baselines: none."));
  await retread(["baseline-save", "a"]);
  expect(await retread(["compare", "a", "b"])).toMatchObject(refusal("Write variant:a or baseline:a."));
  expect((await retread(["compare", "variant:a", "b"])).exitCode).toBe(0);
});

test("a report file is paired by case, and what could not be judged is left out", async () => {
  const before = `\uFEFF${JSON.stringify(reportOf(cases(20)), null, 2).replaceAll("\n", "\r\n")}`;
  const lastRun = [result("c0", ["provider-error"]), result("\x1b[2Jnew", [1]), ...cases(10).slice(1)];
  const { retread } = projectWith(lastRun, {
    "before.json": before,
    "other.json": JSON.stringify(reportOf([result("x", [1])])),
  });
  expect(JSON.parse((await retread(["compare", "before.json", "--json"])).stdout).pairings).toMatchObject([
    {
      verdict: "worse",
      differences: { passRate: { value: expect.closeTo(-10 / 19), cases: 19 } },
      regressions: cases(0)
        .slice(10)
        .map(({ id }) => id),
      warnings: ["2 cases left out: missing or not judged on one side."],
    },
  ]);
  expect(await retread(["compare", "before.json", "other.json"])).toMatchObject(refusal("no scored case in common"));
  expect(await retread(["compare", "package.json"])).toMatchObject(refusal("package.json is not a report."));
});

test("a case's id stays text in the terminal", async () => {
  const id = "\x1b[2J\n::error::x";
  const { retread } = projectWith([result(id, [1], { variant: "a" }), result(id, [0], { variant: "b" })]);
  expect((await retread(["compare"])).stdout).toMatch(/Regressions +\\x1b\[2J ::error::x$/m);
});

test("named baselines are saved, listed and removed, and never replaced by accident", async () => {
  const { retread, write, read } = projectWith(cases(15));
  expect((await retread(["baseline-save", "1.10"])).stdout).toContain('Saved 20 cases of the last run as "1.10"');
  const saved = read("__baselines__/named/1.10.json");
  expect(await retread(["baseline-save", "1.10"])).toMatchObject(refusal("Add --force"));
  expect(await retread(["baseline-save", "../up"])).toMatchObject(refusal("cannot name a baseline"));
  write(".retread/report.json", JSON.stringify(reportOf([...cases(20), result("out", ["provider-error"])])));
  expect(await retread(["baseline-save", "1.10", "--force"])).toMatchObject(
    refusal('could not be judged, such as "out"'),
  );
  expect(read("__baselines__/named/1.10.json")).toBe(saved);

  write("__baselines__/named/next.json", '{ "formatVersion": 3 }');
  const listing = await retread(["baseline-list", "--json"]);
  expect(listing).toMatchObject(refusal("next.json was written by a newer Retread"));
  expect(JSON.parse(listing.stdout)).toEqual([
    { name: "1.10", cases: 20, passed: 15, mode: "replay", models: ["model"] },
  ]);
  expect((await retread(["baseline-rm", "next"])).exitCode).toBe(0);
  expect(await retread(["baseline-rm", "next"])).toMatchObject(refusal("The saved ones are: 1.10."));
});
