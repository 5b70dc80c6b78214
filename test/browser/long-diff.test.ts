import { expect, test } from "vitest";
import { createProject } from "../support/project.ts";
import { openFile } from "./browser.ts";

const cases = `
  import { readFileSync } from "node:fs";
  import { benchCase, defineHarness } from "vitest-retread";
  async function run({ prompt }) {
    const messages = [{ role: "system", content: readFileSync("prompt.txt", "utf8") }, { role: "user", content: prompt }];
    const body = JSON.stringify({ model: "scripted", messages });
    await (await fetch("http://127.0.0.1:9/v1/chat/completions", { method: "POST", body })).json();
  }
  for (const id of "abcde") benchCase(id, { harness: defineHarness({ name: "shop", run }), prompt: id, script: ["Done"] });`;

test("a long diff opens to its last word, and neither the results nor the page hold it for each case", async () => {
  const project = createProject({ "a.bench-case.ts": cases, "prompt.txt": "Be kind.\nSell shoes.\n" });
  await project.vitest([], { RETREAD_MODE: "record" });
  const key = "sk-made-up-Zq7Lw2Xv9Rt4Bn6Km1Pd";
  const rules = Array.from({ length: 300 }, (_, index) => `Follow rule ${index}.`);
  const long = `Say ${"very ".repeat(300)}little of ${key}.`;
  project.write("prompt.txt", ["Be kind.", ...rules, long, "Sell shoes.", ""].join("\n"));
  await project.vitest(["--reporter=json", "--outputFile=results.json"], { SHOP_API_KEY: key });

  for (const file of ["results.json", ".retread/report.html"]) {
    expect(project.read(file).split("+ Follow rule 299."), file).toHaveLength(2);
    expect(project.read(file), file).not.toContain(key);
  }
  const { page, texts, go } = await openFile(project.path(".retread/report.html"));
  const whole = [...rules, long.replace(key, "[retread:redacted]")].map((line) => `+ ${line}`);
  const shown = ".diff .good:visible";
  await texts(shown).toEqual(whole.slice(0, 20));
  await page.getByText("The whole diff").click();
  await texts(shown).toEqual(whole);
  await go("#case?id=e");
  await page.getByText("Every change in this trial").click();
  await texts(shown).toEqual(whole);
});
