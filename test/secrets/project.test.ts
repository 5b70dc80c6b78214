import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { config, createProject } from "../support/project.ts";
import { startProvider } from "../support/provider.ts";

const SECRETS = { SHOP_TOKEN: "Kq83hZx02LmPw7Rt5Vb1", BANK_PASSWORD: 'Jd47sNc9/"+1XyGh3Tz8Qe6' };
const IN_FILE = "Bf62wUr05AeMk9Ln4Cs7";

const AGENT = `
  import OpenAI from "openai";
  import { defineHarness } from "vitest-retread";
  export const ask = async (content) =>
    (await new OpenAI().chat.completions.create({ model: "scripted", messages: [{ role: "user", content }] })).choices[0].message.content;
  export default defineHarness({ name: "plain", run: ({ prompt }) => ask(prompt) });`;

const CASES = `
  import { execFileSync } from "node:child_process";
  import { readFileSync, writeFileSync } from "node:fs";
  import { setTimeout } from "node:timers/promises";
  import { describe } from "vitest";
  import { benchCase, defineHarness } from "vitest-retread";
  import { ask } from "./agent.mjs";
  const { SHOP_TOKEN } = { ...process.env };
  if (!SHOP_TOKEN) throw new Error("Set SHOP_TOKEN.");
  const define = (id, run, more) => benchCase(id, { prompt: "Go", harness: defineHarness({ name: "shop", run }), ...more });

  define("at-import", () => console.log("For ADA@EXAMPLE.COM") ?? ask("Use " + SHOP_TOKEN + " for ADA@EXAMPLE.COM"));
  define("in-a-file", async ({ workspace }) => {
    const answer = await ask(readFileSync(workspace + "/.env", "utf8"));
    writeFileSync(workspace + "/copy.txt", btoa(answer));
    console.log(answer);
    return answer;
  }, { workspaceTemplate: "template" });
  describe.concurrent("side by side", () => {
    for (const wait of [0, 40]) define("in-a-child-" + wait, async () => {
      await setTimeout(wait);
      return ask(execFileSync("printenv", ["BANK_PASSWORD"], { encoding: "utf8" }));
    });
  });`;

test("a project replays without its secrets, and with others, and no file or output holds one", async () => {
  const provider = await startProvider(({ turns }) => `You said ${turns.at(-1).text}`);
  const project = createProject({
    "vitest.config.ts": config(String.raw`{ redact: [/\w+@example\.com/i] }`),
    "agent.mjs": AGENT,
    "shop.bench-case.ts": CASES,
    "call.bench-case.yaml": 'id: call\nharness: ./agent.mjs\nprompt: Call 555-0142\nredact: ["\\\\d{3}-\\\\d{4}"]\n',
    "template/README.md": "A shop.",
    "template/.env": `DB_PASSWORD=${IN_FILE}\n`,
  });
  const others = { SHOP_TOKEN: "Vm29tGd64HqJw8Ks1Xc5-longer", BANK_PASSWORD: "test" };
  const run = async (env) => {
    const { exitCode, output } = await project.vitest([], { ...provider.env, ...env });
    expect(exitCode, output).toBe(0);
    expect(project.report().cases.map(({ status }) => status)).toEqual(Array(5).fill("passed"));
    const written = ["cassettes", "__baselines__", ".retread"]
      .flatMap((folder) => readdirSync(project.path(folder), { recursive: true, withFileTypes: true }))
      .filter((entry) => entry.isFile())
      .map(({ parentPath, name }) => readFileSync(join(parentPath, name), "utf8"));
    for (const text of [output, ...written])
      expect(/Kq83hZx0|1XyGh3Tz|Bf62wUr0|Vm29tGd6|ADA@|555-0142/.exec(text)?.[0]).toBeUndefined();
  };

  await run({ ...SECRETS, RETREAD_MODE: "record" });
  provider.stop();
  await run({ ...others, CI: "1" });
  rmSync(project.path("template/.env"));
  await run({ SHOP_TOKEN: "", CI: "1" });
});
