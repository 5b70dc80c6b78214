import { expect, test } from "vitest";
import { createLiveProject, scripted } from "../loop/live-project.ts";
import { report, seen } from "../loop/support.ts";
import { openFile } from "./browser.ts";

const UNRULY = `</script><img src=x onerror="document.title='run'"><b>bold</b>`;

/** The second iteration has markup in all that a role can write. The seventh breaks the check. */
function script(iteration, role, step) {
  const reply = scripted(iteration, role, step);
  if (iteration !== 2) return reply;
  if (role === "Planner")
    return JSON.stringify({ goal: UNRULY, criteria: [{ id: "f2", text: UNRULY }], preserve: [UNRULY] });
  if (role === "QA")
    return reply.command ? reply : JSON.stringify(report([seen("f2", "failing", { evidence: UNRULY })]));
  return step === 0 ? { command: `tee '<i>.html' <<'END'\n${UNRULY}\n${"wide".repeat(100)}\nEND` } : UNRULY;
}

test("a loop's page leads from each iteration to its plan, diff, evidence and transcript, and roles' text stays text", async () => {
  const { project, loop } = await createLiveProject(undefined, script);
  await loop(["--iterations", 7, "--score", "grep f4 features.txt"]);
  await project.retread(["report", "--dir", "app"]);
  const viewport = { width: 390, height: 800 };
  const { page, card, texts } = await openFile(project.path("app/.retread-loop/report.html"), "", { viewport });
  const expectPlain = async () => {
    expect(await page.locator("main").textContent()).toContain(UNRULY);
    expect(await page.locator("img, main b:text-is('bold')").count()).toBe(0);
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(viewport.width);
  };

  await texts("h1").toEqual(["app Stopped"]);
  await texts("tbody tr:first-child td:not(.goal)").toEqual([
    "rolled-back",
    "5 of 7",
    "0 of 1",
    "6.6K",
    "$0.021",
    "1.00",
  ]);
  const titles = (name) =>
    card(name)
      .locator(".plot a")
      .evaluateAll((links) => links.map(({ title }) => title.split(": ")[1]));
  expect(await titles("Criteria verified")).toEqual([
    "1 of 1",
    "1 of 2",
    "2 of 3",
    "3 of 4",
    "4 of 5",
    "5 of 6",
    "5 of 7",
  ]);
  expect(await titles("Score")).toEqual(["0.00", "0.00", "0.00", "1.00", "1.00", "1.00", "1.00"]);
  expect((await titles("Checks")).slice(5)).toEqual(["1 of 1", "0 of 1"]);
  expect((await titles("Cost"))[0]).toBe("$0.021");
  await expectPlain();

  const parts = {
    Plan: "Acceptance criteria",
    Diff: "Workspace changes",
    Evidence: "What QA observed",
    Transcript: "Steps",
  };
  for (const [name, shown] of Object.entries(parts)) {
    await page.locator("tbody tr").nth(5).getByRole("link", { name, exact: true }).click();
    await texts("h1").toEqual(["Iteration 2 accepted"]);
    expect(await card(shown).textContent()).toContain("<b>bold</b>");
    await expectPlain();
    await page.goBack();
  }

  await card("Cost").locator(".plot a").nth(4).click();
  await texts("nav[aria-label=Roles] a").toEqual(["Planner", "Planner 2", "Developer", "QA"]);
  await page.getByRole("link", { name: "Developer" }).click();
  await expect.poll(() => card("Steps").textContent()).toContain("echo f5 >> features.txt");
  await texts(".notice.bad").toEqual([]);
  await page.goto(page.url().replace("n=5", "n=7"));
  await texts(".notice.bad").toEqual([expect.stringContaining("Its work was undone")]);
  await page.goto(page.url().replace("n=7", "n=99"));
  await texts("main").toEqual(["This loop has no such iteration."]);
});
