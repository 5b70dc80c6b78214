import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import MarkdownIt from "markdown-it";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { markdownReport } from "../../src/report/markdown.ts";
import { nextStep } from "../../src/report/next-step.ts";
import { terminalSummary } from "../../src/report/terminal.ts";
import { writeReports } from "../../src/report/write-reports.ts";
import { tempFolder } from "../support/project.ts";
import { failedTrial, reportOf, result, trial, unrulyReport, variedReport } from "./reports.ts";

const manyFailures = () =>
  reportOf(
    Array.from({ length: 2000 }, (_, index) => result(`case-${index}`, { trials: [failedTrial("long ".repeat(900))] })),
    { warnings: Array(50).fill("w".repeat(900)), missing: Array(900).fill("gone") },
  );

beforeEach(() => void vi.stubEnv("GITHUB_ACTIONS", ""));
afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

test("the terminal summary of a clean run is a few lines", () => {
  expect(`\n${terminalSummary(reportOf([result("a", { trials: [trial({ scripted: true })] })]))}`)
    .toMatchInlineSnapshot(`
    "
          Retread  1 passed in replay mode
           Marked  1 scripted
           Tokens  0 spent, 1,000 saved by replay
             Next  npx retread report --open
                   (shows every step of every case)"
  `);
});

test("the terminal summary puts regressions and their cause first", () => {
  expect(`\n${terminalSummary(variedReport())}`).toMatchInlineSnapshot(`
    "
       REGRESSION  fix-sum (failed-check)
                   cause: tools.ts changed, model output held fixed
                   The tests fail
                   outcome: passed, now failed
          ERRORED  outage (provider-error)
                   503
           FAILED  diverged (divergence)
                   Step 2 differs
           FAILED  prompt [short] (failed-check)
                   Too short

          Retread  5 passed, 3 failed, 1 errored, 1 skipped in replay mode
         Failures  1 divergence, 2 failed-check, 1 provider-error
        Pass rate  64.3% over 7 cases (95% interval 30.3% to 94.9%)
            Score  0.75 over 6 cases (95% interval 0.42 to 1.00)
           Trials  pass@2 100%, pass^2 50% over 2 cases
     Verification  1 case checked by a program, 8 not verified
           Marked  1 off-policy, 1 analysis only, 1 scripted
         Baseline  1 regression, 1 same
           Tokens  0 spent, 14,000 saved by replay
         Variants  long: 100% over 1 case (95% interval 5.1% to 100%), 2,000 tokens
                   short: 0% over 1 case (95% interval 0% to 94.9%), 2,000 tokens
             Next  RETREAD_MODE=heal npx vitest run --project agent-evals evals/a.bench-case.ts
                   (if the change is meant: records from the divergence on, and spends tokens)"
  `);
});

test("the next command fits what went wrong, and never offers -u beside a regression", () => {
  const standing = (state, accepted = false) =>
    result(state, { file: "my cases.ts", status: "failed", baseline: { state, accepted, differences: [] } });
  const unrecorded = result("new", {
    trials: [
      trial({ status: "errored", failureClass: "bad-configuration", message: "The case 'new' has no cassette" }),
    ],
  });
  const command = (...cases) => nextStep(reportOf(cases))?.command;
  expect(command(standing("changed"))).toBe("npx vitest run --project agent-evals 'my cases.ts' -u");
  expect(command(standing("changed"), standing("regression"))).toBeUndefined();
  const fromLog = failedTrial("Diverged", { failureClass: "divergence", log: "replayed" });
  expect(command(result("log", { trials: [fromLog] }))).toBeUndefined();
  expect(command(standing("changed", true))).toBeUndefined();
  expect(command(unrecorded, standing("changed"))).toBe(
    "RETREAD_MODE=heal npx vitest run --project agent-evals evals/a.bench-case.ts",
  );
});

test("thousands of failures still fit a screen and a pull request comment", () => {
  const report = manyFailures();
  expect(terminalSummary(report)).toContain("and 1,990 more cases in the report");
  expect(terminalSummary(report).split("\n").length).toBeLessThan(50);
  expect(markdownReport(report).length).toBeLessThan(65_536);
  expect(markdownReport(report)).toMatch(/And 1,98\d more in `report.html`/);
});

test("the Markdown leads with the regression and lists every case with its level and marks", () => {
  const markdown = markdownReport(variedReport());
  expect(markdown.match(/^#### .*/gm)[0]).toBe("#### regression: `fix-sum`");
  expect(markdown).toContain("- **Verification:** 1 case checked by a program, 8 not verified\n");
  expect(markdown).not.toContain("verification: none");
  expect(markdown).toContain("Cause: `tools.ts changed, model output held fixed`");
  expect(markdown).toContain("| `fix-sum` | failed | 0/1 | 0.00 | compiled | regression |");
  expect(markdown).toContain("| `outage` | errored | 0/1 |  | not reached |  |");
  expect(markdown).toContain("| `loop` | passed, scripted | 1/1 | 1.00 | none |  |");
});

test("outside text adds no element to the Markdown and no control to the terminal", () => {
  const html = new MarkdownIt({ html: true, linkify: true }).render(markdownReport(unrulyReport()));
  expect(html).toContain("&lt;script&gt;");
  expect(html).not.toMatch(/<(script|img|a|b|em)\b|<!--/);
  expect(html.match(/<td>/g)).toHaveLength(4 + 6);
  for (const text of [html, terminalSummary(unrulyReport())]) {
    expect(text.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\p{Bidi_Control}]/u);
    expect(text).not.toMatch(/^\s*::|##\[/m);
  }
});

test("report.json leaves out transcripts and absolute paths", async () => {
  const folder = tempFolder();
  await writeReports(reportOf([result("a", { trials: [trial({ keptWorkspace: "/absolute/workspace" })] })]), folder);
  const text = readFileSync(join(folder, "report.json"), "utf8");
  expect(JSON.parse(text)).toMatchObject({ summary: { passed: 1 }, cases: [{ id: "a", trials: [{ steps: 1 }] }] });
  expect(text).not.toMatch(/absolute|detail/);
  expect(readFileSync(join(folder, "report.html"), "utf8")).not.toContain("/absolute/");
});

async function inActions(report, isActions = "true") {
  const folder = tempFolder();
  const summary = join(folder, "summary.md");
  if (isActions) writeFileSync(summary, "An earlier summary");
  vi.stubEnv("GITHUB_ACTIONS", isActions).stubEnv("GITHUB_STEP_SUMMARY", summary).stubEnv("GITHUB_WORKSPACE", folder);
  const write = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  await writeReports(report, join(folder, "app/.retread"));
  return { summary, lines: write.mock.calls.flatMap(([text]) => text.split("\n")).filter(Boolean) };
}

test("in GitHub Actions, the summary is appended and each failing case is annotated at its line", async () => {
  const report = reportOf([result("ok"), result("a, b", { trials: [failedTrial("50% off\n::error::planted")] })]);
  const { summary, lines } = await inActions(report);
  expect(readFileSync(summary, "utf8")).toBe(`An earlier summary\n${markdownReport(report)}`);
  expect(lines).toEqual([
    "::error file=app/evals/a.bench-case.ts,line=7,title=Retread failed%3A a%2C b::50%25 off%0A\\::error::planted",
  ]);
});

test("annotations stop at GitHub's limit", async () => {
  expect((await inActions(manyFailures())).lines).toHaveLength(10);
});

test("outside GitHub Actions, nothing is added", async () => {
  const { summary, lines } = await inActions(variedReport(), "");
  expect([existsSync(summary), lines]).toEqual([false, []]);
});
