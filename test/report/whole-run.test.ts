import { chmodSync } from "node:fs";
import MarkdownIt from "markdown-it";
import { expect, test } from "vitest";
import { writeReports } from "../../src/report/write-reports.ts";
import { createProject } from "../support/project.ts";
import { variedReport } from "./reports.ts";
import { unrulyProject } from "./unruly-project.ts";

function expectOnlyText(output) {
  expect(output.replace(/[\n\t]/g, "")).not.toMatch(/[\p{Cc}\p{Bidi_Control}]/u);
  expect(output).not.toMatch(/^\s*::[\w-]+::planted|##\[/m);
}

test("a reply's markup, escapes and workflow commands stay text in a CI log and the job summary", async () => {
  const project = unrulyProject();
  const env = { GITHUB_ACTIONS: "true", GITHUB_STEP_SUMMARY: project.path("summary.md") };
  const { all, exitCode } = await project.spawn(project.vitestBin, ["run", "-u"], env);
  expect(exitCode).toBe(3);
  expect(project.report().summary).toMatchObject({ passed: 1, failed: 4, errored: 1 });
  expect(all).toContain(String.raw`\::error::planted`);
  expectOnlyText(all);
  expect(all.match(/^::error /gm)).toHaveLength(5);

  expect(project.read("summary.md")).toContain(project.read(".retread/report.md"));
  const html = new MarkdownIt({ html: true, linkify: true }).render(project.read(".retread/report.md"));
  expect(html).toContain("&lt;script&gt;");
  expect(html).not.toMatch(/<(script|img|a|b)\b/);
  expectOnlyText(html);
  expectOnlyText((await project.spawn(project.retreadBin, ["report"])).all);
});

test("Vitest's JUnit and JSON reporters keep working", async () => {
  const project = unrulyProject();
  const reporters = [
    "--reporter=json",
    "--reporter=junit",
    "--outputFile.junit=junit.xml",
    "--outputFile.json=results.json",
  ];
  const { stdout, output } = await project.vitest([...reporters, "-u"], { GITHUB_ACTIONS: "true" });
  expect(output).toMatch(/::error file=unruly.bench-case.ts,line=\d+,title=Retread failed%3A equality::/);
  expect(stdout).not.toContain("Retread  ");
  expect(project.json("results.json")).toMatchObject({ numPassedTests: 1, numFailedTests: 5 });
  expect(project.read("junit.xml")).toMatch(/<testsuites name="vitest tests" tests="6" failures="5"/);
  expect(project.read("junit.xml")).not.toContain("<script>");
  expectOnlyText(project.read("junit.xml"));
});

test("retread report says how to get a report when there is none", async () => {
  const { exitCode, output } = await createProject().retread(["report", "--open"]);
  expect(output).toContain("There is no last run");
  expect(exitCode).toBe(2);
});

test.runIf(process.platform === "linux")("retread report --open hands the page to the user's browser", async () => {
  const project = createProject({ browser: '#!/bin/sh\necho "$1" > opened\n' });
  await writeReports(variedReport(), project.path(".retread"));
  chmodSync(project.path("browser"), 0o755);
  const { exitCode, output } = await project.retread(["report", "--open"], { BROWSER: project.path("browser") });
  expect(output).toContain(`The full report is at file://${project.path(".retread/report.html")}`);
  expect(exitCode).toBe(0);
  await expect.poll(() => project.read("opened"), { timeout: 30_000 }).toContain(project.path(".retread/report.html"));
});

test("a reply cannot colour its own text in a coloured diff", async () => {
  const project = unrulyProject();
  const { all } = await project.spawn(project.vitestBin, ["run"], { NO_COLOR: undefined, FORCE_COLOR: "1" });
  expect(all).toContain("\x1b[31m");
  expect(all).not.toContain("\x1b[31mred");
});
