import { readFileSync } from "node:fs";
import { expect, inject, test } from "vitest";
import { call, failedTrial, reportOf, result, step, trial } from "../report/reports.ts";
import { NAMES, openReport, openShop } from "./browser.ts";

test("the overview opens on every cause, each with its diff, its cases, what moved and its commands", async () => {
  const { page, card, texts } = await openShop();
  await texts(".cause h3").toEqual([
    "Changed: the result of get_invoice",
    "Changed: the system prompt",
    expect.stringMatching(/tools.ts changed, model output held fixed$/),
    "Changed: the model",
    "The harness crashed",
    "Failing as in the baseline",
  ]);
  const invoices = card("Changed: the result of get_invoice");
  expect((await invoices.boundingBox()).y).toBeLessThan(page.viewportSize().height / 2);
  expect(await invoices.locator("del, ins").allTextContents()).toEqual(["EUR", "USD", "249", "24900"]);
  expect(await invoices.getByRole("link").count()).toBe(8);
  expect(await invoices.textContent()).toMatch(/Since the baseline: .*tools.ts changed/);
  const ids = [1, 2, 3, 4, 5].map((number) => `--id return-${number}`).join(" ");
  expect(await card("Changed: the system prompt").locator(".command code").allTextContents()).toEqual([
    `npx retread replay ${ids}`,
    expect.stringMatching(/^npx retread accept [\da-f]{8}$/),
    `npx retread probe ${ids}`,
    `npx retread heal ${ids}`,
  ]);
  expect(await card("Changed: the model").textContent()).not.toMatch(/accept|heal/);
});

test("a change opens to all its places, also past those that report.json lists", async () => {
  const cases = Array.from({ length: 14 }, (_, index) => {
    const changes = [{ id: "c1", kind: "result", where: "the result of f", diff: `- ${index}\n+ x`, hunks: [] }];
    return result(`it's ${index}`, { trials: [failedTrial("No", { failureClass: "divergence", changes })] });
  });
  const { page, texts } = await openReport(reportOf(cases));
  await page.getByText("11 more places").click();
  await texts(".cause del").toHaveLength(14);
  await texts(".command code").toContainEqual(expect.stringContaining(String.raw`--id 'it'\''s 0'`));
});

test("stale results, the probe, scorers, simulated users, faults and pinned commands have their place", async () => {
  const { card, texts, go } = await openShop();
  const contents = {
    "Stale results": /warranty-1warranty-2.*retread probe.*retread heal --stale/,
    "Probe of the live model": /inconclusive \d of 5 sampled steps moved/,
    Scorers: /brevity.*names-order/,
    "Simulated users": /conversation passed2 turns, then done/,
    "Injected faults": /rate-limited passed\{ step: 2, status: 429 \}/,
    "Commands that printed something else": /carrier-log.*the harness got the recorded output/,
  };
  for (const [name, content] of Object.entries(contents)) expect(await card(name).textContent()).toMatch(content);
  await card("Probe of the live model").locator("summary").click();
  await texts(".sides ins").toContain("get_invoice");
  await go("#case?id=conversation");
  await texts(".prompt").toEqual(["Simulated userWhere is order A-12", "Simulated userAnd when does it arrive?"]);
  await go("#case?id=carrier-log");
  await texts(".diff .good").toEqual([expect.stringContaining("reached the customer")]);
});

test("the table gives the whole reason, marks known failures, and finds every word that it shows", async () => {
  const { page, texts } = await openShop("#cases");
  const reason = page.locator("td.name .note").first();
  expect(await reason.textContent()).toMatch(/the result of get_invoice$/);
  expect(await reason.evaluate((note) => note.scrollWidth <= note.clientWidth)).toBe(true);
  for (const name of ["invoice-1", "refund-7", "warranty-2", "gift-card", "stock", "summary-3"]) {
    await page.getByLabel("Search cases").fill(name);
    const row = page.locator("tbody tr", { has: page.getByRole("link", { name, exact: true }) });
    const shown = await row.innerText();
    if (name === "refund-7") expect(shown).toMatch(/^known failure/);
    await page.getByLabel("Search cases").fill(shown.replace(/\s+/g, " "));
    await texts(NAMES).toContain(name);
  }
});

test("a diverged case is compared with its baseline, and marks the step at which it left or stopped", async () => {
  const { page, card, texts, value, go } = await openShop("#case?id=escalation");
  expect(await card("Against the baseline").textContent()).toMatch(
    /1 row alike.*They first part.*Final answerOrder A-8/,
  );
  await page.getByRole("link", { name: "Go to step 2" }).click();
  await value("document.activeElement.textContent").toMatch(/^The run stopped at step 2.*scripted-huge/);
  await page.getByRole("link", { name: "Go to step 2" }).click();
  await value("document.activeElement.id").toBe("step-2");
  await go("#case?id=invoice-1");
  await texts("#step-3 .notice b").toEqual(["The request differs from the recording here."]);
  await texts(".ending").toEqual(["The run ended, and its checks did not run"]);
  await go("#case?id=stock");
  await texts(".ending").toEqual([expect.stringMatching(/^The run stopped after step 2.*crashed/)]);
});

test("a case of several trials gives its tally, opens on the one that changed, and compares any two", async () => {
  const { page, texts, go } = await openShop("#case?id=delivery-1");
  await texts(".tally").toEqual(["1 of 4 trials passed, and 4 must."]);
  await go("#case?id=third-trial");
  await texts(".trials [aria-current=page]").toEqual([" Trial 2 failed changed"]);
  await texts(".heading").toEqual([expect.stringContaining("Score1.00 over 3 of 4 trials")]);
  await page.getByRole("link", { name: "Compare" }).click();
  await texts(".heads h3").toEqual(["this run, trial 0 passed", "this run, trial 2 failed"]);
  await texts(".sides summary, .parting, .pair .good .note").toEqual([
    "3 rows alike",
    "They first part at step 2",
    "Step 2 · calls get_invoice",
    "Step 2 · result of get_invoice",
    "1 row alike",
  ]);
  await texts(".sides + .note").toEqual([
    expect.stringContaining("At step 3 (this run, trial 2), the request differs from the recording."),
  ]);
  await page.getByLabel("Right side").selectOption("baseline.2");
  await page.reload();
  await texts(".pair .good .note").toEqual(["Call 2 · calls get_invoice · answered"]);
});

test("a case opens on the trial that differs from its baseline, though an earlier one failed as before", async () => {
  const trials = [failedTrial("As ever"), trial({ trial: 1 }), trial({ trial: 2 })];
  const baseline = { state: "changed", accepted: false, differences: ["trial 2, final answer: a → b"] };
  const { texts } = await openReport(reportOf([result("a", { trials, baseline })]), "#case?id=a");
  await texts(".trials [aria-current=page]").toEqual([" Trial 2 passed changed"]);
});

test("two variants are compared in their instructions and then step by step", async () => {
  const { card, texts } = await openShop();
  await card("Variants").getByRole("link", { name: "tone-2" }).click();
  await texts(".parting").toEqual(["They first part at step 2"]);
  await texts("ins").toEqual(["one", "word", "Gone"]);
});

test("a case shows its instructions, tools, formatted results and changed files, and explains 'answered'", async () => {
  const { page, card, texts } = await openShop("#case?id=address-1");
  await page.getByText("Instructions", { exact: true }).click();
  await texts(".briefing .text").toEqual([expect.stringMatching(/^You are the support agent.*at most\.$/s)]);
  await page.getByText("5 tools").click();
  await page.locator(".briefing code", { hasText: "get_stock" }).click();
  await texts(".briefing .output").toEqual([expect.stringContaining('"description": "Says how many are left."')]);
  await texts("#step-1 .result pre").toEqual([expect.stringMatching(/^\{\n {2}"id": "A-101",\n {2}"status"/)]);
  expect(await card("Steps").textContent()).toContain("answered means that the tool gave a result");
  const compared = await card("Against the baseline").locator(".sides").textContent();
  expect(compared).toContain("+# A-101");
  expect(compared).not.toMatch(/[\da-f]{8}/);
});

test("formatting a result rounds no number", async () => {
  const steps = [step({ toolCalls: [call("f", {}, '{"id":12345678901234567890,"a":[],"b":"{,}"}')] })];
  const { texts } = await openReport(reportOf([result("a", { trials: [trial({ detail: { steps } })] })]), "#case?id=a");
  await texts(".result pre").toEqual(['{\n  "id": 12345678901234567890,\n  "a": [],\n  "b": "{,}"\n}']);
});

test("the file holds the instructions and the tools that its cases share once", () => {
  const html = readFileSync(inject("shopPage"), "utf8");
  expect(html.split("Never guess a date")).toHaveLength(2);
  expect(html.split("Says how many are left")).toHaveLength(2);
});
