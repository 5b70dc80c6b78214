import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, onTestFinished, test } from "vitest";
import { htmlReport } from "../../src/report/html.ts";
import { failedTrial, reportOf, result, step, trial, unrulyReport, variedReport } from "../report/reports.ts";
import { unrulyProject } from "../report/unruly-project.ts";
import { tempFolder } from "../support/project.ts";
import { NAMES, openFile, openReport } from "./browser.ts";

test("the overview gives the rate with its interval, regressions first, and every chart", async () => {
  const { page, card, texts } = await openReport(variedReport());
  await texts("h1").toEqual(["5 passed, 3 failed, 1 errored, 1 skipped"]);
  expect(await card("Pass rate").innerText()).toMatch(/[\d.]+%\s+0%\s+50%\s+100%\s+95% interval [\d.]+% to [\d.]+%/);
  expect(await card("Against the baseline").innerText()).toContain("1 regression");
  await texts(".cause .reasons a").toEqual(["fix-sum", "outage", "diverged", "prompt [short]"]);
  expect(await card("Failure classes").getByRole("link").allTextContents()).toEqual([
    "failed-check2",
    "divergence1",
    "provider-error1",
  ]);
  expect(await card("Verification levels").getByRole("link").first().textContent()).toBe("compiled1");
  expect(await card("Variants").getByRole("link").allTextContents()).toEqual(["long", "short", "prompt"]);
  expect(await card("Reliability over trials").locator("circle").count()).toBe(4);
  expect(await card("Score by loop iteration").getByRole("img").getAttribute("aria-label")).toBe(
    "loop (scripted): 0.20, 0.50, –, 0.90",
  );
  expect(await card("Tokens by case").locator(".bars a").first().textContent()).toBe("fix-sum4K");
  expect(await card("Tokens by case").textContent()).not.toContain("ablated");
  expect(await card("Cost by case").locator(".bars a").allTextContents()).toEqual(["fix-sum$0.31", "plain$0.0040"]);

  await card("Failure classes").getByText("divergence").click();
  await texts(NAMES).toEqual(["diverged"]);
  await page.evaluate("history.back()");
  await card("Pass rate").waitFor();
});

test("each scorer has a mean with its interval, and a column to sort by", async () => {
  const report = reportOf([
    result("good", { scores: { "tone-<b>": 0.9, facts: 1 } }),
    result("poor", { scores: { "tone-<b>": 0.1 } }),
  ]);
  const { card, texts } = await openReport(report);
  expect(await card("Scorers").innerText()).toMatch(
    /facts\s+1\.00 .*tone-<b>\s+0\.50 [\d.]+ to [\d.]+\s+0.00\s+0.50\s+1.00\s+2/s,
  );
  await card("Scorers").getByText("tone-<b>").click();
  await texts(NAMES).toEqual(["poor", "good"]);
  await texts(".cases :is(th, td):is(:nth-child(6), :nth-child(7))").toEqual([
    "facts",
    "tone-<b>",
    "–",
    "0.10",
    "1.00",
    "0.90",
  ]);
});

test("a run in which nothing ran says so", async () => {
  const { card, texts } = await openReport(reportOf([]));
  await texts(".verdict").toEqual([expect.stringContaining("exit code 2")]);
  await texts(".notice").toEqual([expect.stringContaining("No case ran")]);
  expect(await card("Pass rate").innerText()).toContain("Not scored");
});

test("cases can be searched, filtered and sorted, and the address keeps the choice", async () => {
  const { page, texts } = await openReport(variedReport(), "#cases");
  await page.getByLabel("Search cases").pressSequentially("ADDER repairs");
  await texts(NAMES).toEqual(["fix-sum"]);
  await page.getByText("Show all").click();
  await page.getByLabel("Outcome").selectOption("failed");
  await page.getByRole("button", { name: "Tokens" }).click();
  await texts(NAMES).toEqual(["prompt [short]", "diverged"]);
  await page.getByRole("button", { name: "Tokens" }).click();
  await page.reload();
  await texts(NAMES).toEqual(["diverged", "prompt [short]"]);
  await page.getByLabel("Tag").selectOption("smoke");
  await texts(".empty").toEqual(["No case matches"]);
});

test("a case shows its lanes, steps, diff, verifier and alignment with the baseline", async () => {
  const { page, card, texts } = await openReport(variedReport(), "#case?id=fix-sum");
  await texts(".lane").toEqual(["lead1 delegate4 ", "reader2 read_file3 "]);
  expect(await page.locator("#step-1").innerText()).toMatch(
    /Fix sum.ts.*The test expects addition.*I will have the file read.*task\s+Read sum.ts\s+result\s+It subtracts/s,
  );
  await texts(".diff .bad, .diff .good").toEqual(["-a - b", "+a + b"]);
  expect(await card("Verification").innerText()).toContain("not ok 1 sum");
  expect(await card("Against the baseline").innerText()).toContain("tools.ts changed, model output held fixed");
  await texts(".pair:has(.absent)").toEqual(['Call 2 · calls lint · ok{\n  "path": "sum.ts"\n}']);
  await texts("del, ins").toEqual(["sum", "add"]);

  await page.getByLabel("Unfold all").uncheck();
  await texts(".result pre").toEqual(["No such file"]);
  const last = page.getByRole("button", { name: "Step 4: reply" });
  await page.getByLabel("To scale").check();
  const shares = () =>
    last.evaluate(({ offsetLeft, offsetWidth, parentElement }) =>
      [offsetLeft, offsetWidth].map((length) => (length / parentElement.offsetWidth).toFixed(2)),
    );
  await expect.poll(shares).toEqual(["0.50", "0.50"]);
});

test("a divergence shows both requests, with even a changed line ending visible", async () => {
  const { card, texts } = await openReport(variedReport(), "#case?id=diverged");
  expect(await card("Why it did not pass").innerText()).toContain("Step 2 differs");
  await texts("del").toEqual(["brief", "↵\n"]);
  await texts("ins").toEqual(["thorough", "␍↵\n"]);
});

test("a case opens at its first failed trial, and links reach a variant, a trial or nothing", async () => {
  const { page, card, texts } = await openReport(variedReport(), "#case?id=prompt&variant=short");
  expect(await card("Why it did not pass").innerText()).toContain("Too short");
  await page.getByRole("link", { name: "Trial 0" }).click();
  await card("Why it did not pass").waitFor({ state: "detached" });
  expect(page.url()).toMatch(/#case\?id=prompt&variant=short&trial=0$/);
  await page.evaluate(() => location.assign("#case?id=live-only"));
  expect(await card("Why it was skipped").innerText()).toContain("It runs only live");
  await page.evaluate(() => location.assign("#case?id=%E0%A4"));
  await texts(".empty").toEqual([expect.stringContaining("no such case")]);
});

test.each([
  ["loop", "scripted"],
  ["ablated", "off-policy"],
  ["from-a-log", "analysis only"],
])("%s is marked as %s on the overview, in the list and on its own page", async (id, mark) => {
  const { page, texts } = await openReport(variedReport());
  await page.getByRole("link", { name: `1 ${mark}` }).click();
  await texts("td.name a, td.name .mark").toEqual([id, mark]);
  await page.locator(NAMES).click();
  await texts(".notice.mark b").toEqual([mark]);
});

test("the keyboard alone reaches a step, whose address can be shared", async () => {
  const { page, texts } = await openReport(variedReport());
  const focused = () => expect.poll(() => page.evaluate(() => document.activeElement.id));
  await page.keyboard.press("c");
  await page.locator(NAMES).first().waitFor();
  await page.keyboard.type("/fix-sum");
  await texts(NAMES).toEqual(["fix-sum"]);
  for (let presses = 0; (await page.locator(`${NAMES}:focus`).count()) === 0; presses++) {
    expect(presses).toBeLessThan(20);
    await page.keyboard.press("Tab");
  }
  await page.keyboard.press("Enter");
  await page.locator("#step-1").waitFor();
  await page.keyboard.type("jjjk");
  await focused().toBe("step-2");
  await page.reload();
  await focused().toBe("step-2");
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await texts("#step-2 .result").toEqual([]);
});

// Firefox cannot be told the system's colour scheme over WebDriver BiDi.
test.skipIf(inject("browser") === "firefox")(
  "the page follows the system's colour scheme until it is switched",
  async () => {
    const { page } = await openReport(variedReport());
    await page.emulateMedia({ colorScheme: "dark" });
    onTestFinished(() => page.emulateMedia({ colorScheme: "light" }));
    const red = () => page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)));
    expect(await red()).toBeLessThan(40);
    await page.getByLabel("Switch between light and dark").click();
    expect(await red()).toBeGreaterThan(220);
  },
);

test("markup, scripts and control characters show as text in every view", async () => {
  const { page } = await openReport(unrulyReport());
  const showsText = async (view) => {
    await page.locator(view).waitFor();
    const text = await page.locator("main").textContent();
    expect(text).toContain("<b>bold</b> </script><script>document.title = 'ran'</script>");
    expect(text).toContain(String.raw`\x1b[31mred\x1b[0m \x1b]0;title\x07 \x9b2J \u202eback`);
    expect(text).not.toContain("\x1b");
    expect(await page.locator("img, main script, b:text-is('bold'), a[href^=http]").count()).toBe(0);
    expect(await page.title()).toMatch(/Retread$/);
    expect(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth)).toBe(true);
  };
  await showsText(".outcome");
  await page.keyboard.press("c");
  await showsText("table.cases");
  await page.locator(NAMES).click();
  await showsText("#step-1");
  for (const fold of ["Instructions", "1 tool"]) await page.getByText(fold, { exact: true }).click();
  await page.locator(".briefing code").click();
  await showsText(".briefing .output");
  await page.getByRole("link", { name: "Compare" }).click();
  await showsText(".parting");
});

test("the page's policy refuses any other script", async () => {
  const { page, problems } = await openReport(variedReport());
  await expect(page.addScriptTag({ content: "document.title = 'ran'" })).rejects.toThrow(
    /TrustedScript|Security Policy|blocked by CSP/,
  );
  expect(await page.title()).not.toBe("ran");
  await expect.poll(() => problems.length).toBeGreaterThan(0);
  problems.length = 0;
});

test("5,000 cases are shown a page at a time, and searched and sorted as a whole", async () => {
  const cases = Array.from({ length: 5000 }, (_, index) =>
    result(`case-${index}`, { costUsd: index / 100, trials: [index % 7 ? trial() : failedTrial(`Reason ${index}`)] }),
  );
  const { page, texts } = await openReport(reportOf(cases), "#cases?sort=name");
  await page.getByRole("button", { name: "Next" }).click();
  await texts(NAMES).toEqual(cases.slice(100, 200).map(({ id }) => id));
  await page.getByRole("button", { name: "Cost" }).click();
  await texts("tr:first-child td.name a").toEqual(["case-4999"]);
  await page.getByLabel("Search cases").fill("reason 4998");
  await texts(NAMES).toEqual(["case-4998"]);
});

test("a link reaches the last of 1,000 steps, below the timeline", async () => {
  const steps = Array.from({ length: 1000 }, (_, index) => step({ text: `Reply ${index + 1}` }));
  const { page } = await openReport(
    reportOf([result("long", { trials: [trial({ detail: { steps } })] })]),
    "#case?id=long&step=1000",
  );
  const [item, timeline] = [
    await page.locator("#step-1000").boundingBox(),
    await page.locator(".timeline").boundingBox(),
  ];
  expect(item.y).toBeGreaterThan(timeline.y + timeline.height - 3);
  expect(item.y).toBeLessThan(page.viewportSize().height);
});

test("a page that has no room for every transcript keeps the failures', and says so of the rest", async () => {
  const report = reportOf([result("fine"), result("broken", { trials: [failedTrial("No")] })]);
  const path = join(tempFolder(), "report.html");
  writeFileSync(path, htmlReport(report, JSON.stringify(report), report.cases[0].trials[0].detail.length * 2));
  await (await openFile(path, "#case?id=broken")).texts("#step-1 .text").toEqual(["Done."]);
  await (await openFile(path, "#case?id=fine")).texts(".empty").toEqual([expect.stringContaining("left out")]);
});

test("the page of a real run shows a reply's markup as text", async () => {
  const project = unrulyProject();
  await project.vitest();
  const { page, card, texts } = await openFile(project.path(".retread/report.html"), "#case?id=verifier");
  const reply = expect.stringMatching(/^<b>bold<\/b> <\/script><script>.*a \| b.*\n::error::planted/s);
  await texts("#step-2 .text, .fields pre").toEqual([reply, reply, reply]);
  expect(await card("Verification").innerText()).toContain("</script><script>");
  expect(await page.title()).toBe("verifier · Retread");
});
