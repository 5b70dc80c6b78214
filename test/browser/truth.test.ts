import { expect, test } from "vitest";
import { reportOf, result, step, trial } from "../report/reports.ts";
import { NAMES, openReport, openShop } from "./browser.ts";

test("every point of the reliability curves rests on the same cases", async () => {
  const { card } = await openShop();
  // Of the 50 cases, 9 pass no trial, 10 each pass one and two, 11 pass three and 10 pass all four.
  expect(await card("Reliability over trials").textContent()).toContain("over the 50 cases with 4 trials");
  expect(await card("Reliability over trials").getByRole("img").getAttribute("aria-label")).toBe(
    "pass^k: all k trials pass: 51.5%, 34.3%, 25.5%, 20%; pass@k: at least one does: 51.5%, 68.7%, 77%, 82%",
  );
});

test("with several numbers of trials, the reader chooses the cases of the curves", async () => {
  const trials = (...statuses) => statuses.map((status, index) => trial({ trial: index, status }));
  const { card, texts } = await openReport(
    reportOf([
      result("two", { trials: trials("passed", "passed") }),
      result("three", { trials: trials("passed", "failed", "failed") }),
    ]),
  );
  await texts("figcaption .note").toEqual(["66.7%, 50%", "66.7%, 83.3%"]);
  await card("Reliability over trials").getByLabel("Cases").selectOption("3");
  await texts("figcaption .note").toEqual(["33.3%, 0%, 0%", "33.3%, 66.7%, 100%"]);
});

test("a divergence shows every changed value, and opens to the whole text", async () => {
  const { page, texts } = await openShop("#case?id=invoice-1");
  await texts(".sides del, .sides ins").toEqual(["EUR", "249", "USD", "24900"]);
  const repeats = () =>
    page.locator(".pair .good pre").evaluate((pre) => pre.textContent.split("Goods stay").length - 1);
  expect(await repeats()).toBeLessThan(8);
  await page.getByRole("button", { name: "Show the whole text" }).click();
  await expect.poll(repeats).toBe(8);
});

test("'No regression' is not said over a case that crashed or a file that did not load", async () => {
  const same = result("same", { baseline: { state: "same", accepted: false, differences: [] } });
  const crashed = result("crashed", {
    passedBefore: { case: true, trials: [true] },
    trials: [trial({ status: "errored", failureClass: "harness-crash", message: "Boom", score: undefined })],
  });
  const errors = [{ file: "b.bench-case.ts", failureClass: "bad-configuration", message: "Unexpected token" }];
  for (const [report, figure] of [
    [reportOf([same]), "No regression"],
    [reportOf([same, crashed]), "1 newly errored"],
    [reportOf([same], { errors }), "Incomplete"],
  ]) {
    const { card } = await openReport(report);
    expect(await card("Against the baseline").locator(".figure").textContent()).toBe(figure);
  }
  const { card } = await openShop();
  expect(await card("The harness crashed").textContent()).toContain("stock passed in the baseline");
  expect(await card("Against the baseline").textContent()).toContain("1 case passed before, and now could not be run");
});

test("a variant at 0% is a dot at 0 on a scale, beside its cases and the meaning of Dominance", async () => {
  const { card } = await openShop();
  const row = card("Variants").getByRole("row", { name: /terse/ });
  const [scale, dot] = [await row.locator(".interval").boundingBox(), await row.locator(".interval b").boundingBox()];
  expect(Math.abs(dot.x + dot.width / 2 - scale.x)).toBeLessThan(2);
  expect(await row.locator(".ticks span").allTextContents()).toEqual(["0%", "50%", "100%"]);
  expect(await card("Variants").textContent()).toMatch(/Dominance is the chance.*tone-1.*tone-5/);
});

test("parallel agents are drawn at once, and a timeline without timing says that it shows order only", async () => {
  const { page } = await openShop("#case?id=team");
  const boxOf = (name) => page.getByRole("button", { name }).boundingBox();
  const [first, third] = [await boxOf("Step 1:"), await boxOf("Step 3:")];
  expect(third.x).toBeLessThan(first.x + first.width - 5);
  const [instant, lane] = [await boxOf("Step 7:"), await page.locator(".lane > div").last().boundingBox()];
  expect(instant.width).toBeGreaterThan(7);
  expect(instant.x + instant.width).toBeLessThan(lane.x + lane.width + 1);

  const steps = [step({ agent: "a" }), step({ agent: "b" })];
  const untimed = await openReport(reportOf([result("a", { trials: [trial({ detail: { steps } })] })]), "#case?id=a");
  await untimed.texts(".legend").toEqual([expect.stringMatching(/^Order only: with no timing/)]);
});

test("the rate says why it is over fewer cases than ran, and each count opens just its cases", async () => {
  const { page, card, texts } = await openShop();
  expect(await card("Pass rate").textContent()).toMatch(
    /over 184 cases.*189 results make 184 cases: variants count once.*Left out: 1 errored/,
  );
  await card("Failing as in the baseline").getByRole("heading").click();
  await page.getByRole("link", { name: "See all 84" }).click();
  await texts("[role=status]").toEqual(["84 of 190 cases Show all"]);
  await page.evaluate("history.back()");
  await page.getByRole("link", { name: "17 regressions" }).click();
  await texts(NAMES).toHaveLength(17);
});

test("a verdict that is not enforced is shown as such, and a verifier that never ran is not 'none'", async () => {
  const { card, texts, go } = await openShop("#case?id=style");
  await texts("h1 .badge").toEqual(["passed"]);
  expect(await card("Verification").locator("summary").textContent()).toMatch(/style guide.*not enforced.*fail/);
  await go("#case?id=invoice-1");
  await texts(".heading dd").toContain("not reached: the checks did not run");
  await go("#overview");
  expect(await card("Verification levels").getByRole("link").last().textContent()).toBe("not reached14");
});

test("an address that names nothing says so, and shows nothing else in its place", async () => {
  const { texts, go } = await openShop("#case?id=third-trial&trial=9");
  await texts("[role=alert]").toEqual([expect.stringContaining("no trial 9. It has 4 trials")]);
  await texts(".step").toEqual([]);
  for (const wrong of ["99", "0", "1.5", "x"]) {
    await go(`#case?id=status-1&step=${wrong}`);
    await texts("[role=alert]").toEqual([`This trial has no step ${wrong}. It has 2 steps.`]);
    await texts("[aria-current=step]").toEqual([]);
  }
  await go("#compare?id=third-trial&a=trial.7");
  await texts("[role=alert]").toEqual([expect.stringContaining("no run named “trial.7”")]);
  await go("#nowhere");
  await texts(".empty").toEqual([expect.stringContaining("no such view")]);
});
