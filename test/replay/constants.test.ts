import { mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createProject, tempFolder } from "../support/project.ts";
import { startProvider } from "../support/provider.ts";
import { startServer } from "../support/server.ts";

const HEAD = `
  import { once } from "node:events";
  import { writeFileSync } from "node:fs";
  import { createServer } from "node:http";
  import { homedir, tmpdir } from "node:os";
  import { pathToFileURL } from "node:url";
  import OpenAI from "openai";
  import { expect, inject } from "vitest";
  import { benchCase, defineHarness } from "vitest-retread";
  const { BUG } = process.env;
  const harnessOf = (run) => defineHarness({ name: "agent", run });
  const ask = async (content) => {
    const body = { model: "m", messages: [{ role: "user", content }] };
    return (await new OpenAI({ apiKey: "dummy" }).chat.completions.create(body)).choices[0].message.content;
  };
  /** The model repeats what it is sent. */
  const echoes = (id, text) => benchCase(id, { harness: harnessOf(async (context) => {
    const sent = await text(context);
    expect(decodeURI(await ask(sent))).toBe(decodeURI(sent));
    writeFileSync(context.workspace + "/note", sent);
    return sent;
  }) });`;
const echo = ({ turns }) => turns[0].text.replace("Say a path", "/tmp/solar-energy.txt and /home/ubuntu/notes");
const failures = (project) => project.report().cases.flatMap(({ id, message }) => (message ? `${id}: ${message}` : []));

test("a path that only looks like this machine's stays as it is, and one that is this machine's follows it", async () => {
  const provider = await startProvider(echo);
  const project = createProject({
    "a.bench-case.ts": `${HEAD}
      echoes("constant-home", () => "Files are in /home/ubuntu/project");
      echoes("others-home", () => "Files are in /home/runner/project");
      echoes("constant-tmp", () => "Put artefacts in /tmp/build-output");
      echoes("home", () => "Files are in " + homedir() + "/project");
      benchCase("both", { harness: harnessOf(async () => void (await ask(tmpdir() + "/cache and /tmp/build-output"))) });
      benchCase("models-own", { harness: harnessOf(() => ask("Say a path")) }, ({ trajectory }) => {
        expect(trajectory.finalResponse).toBe("/tmp/solar-energy.txt and /home/ubuntu/notes");
      });`,
  });
  await project.vitest([], { ...provider.env, HOME: "/home/ubuntu", TMPDIR: "/tmp", RETREAD_MODE: "record" });
  expect(failures(project)).toEqual([]);
  expect(project.read("cassettes/home.json")).not.toContain("ubuntu");
  await project.vitest([], { HOME: "/home/runner", CI: "1" });
  expect(failures(project)).toEqual([]);
});

test("a project replays in a folder whose name must be encoded in a URL", async () => {
  const provider = await startProvider(echo);
  const project = createProject({
    "a.bench-case.ts": `${HEAD}
      echoes("paths", ({ workspace }) =>
        [workspace, import.meta.dirname, import.meta.url, pathToFileURL(workspace).href, encodeURIComponent(workspace)].join("\\n"));`,
  });
  expect((await project.vitest([], { ...provider.env, RETREAD_MODE: "record" })).exitCode).toBe(0);
  const [moved, temp] = [join(project.root, "../My Pröject 日本 [1]"), join(tempFolder(), "t ü")];
  mkdirSync(temp);
  renameSync(project.root, moved);
  const args = ["run", "--project", "agent-evals"];
  const { exitCode, all } = await project.spawn(project.vitestBin, args, { CI: "1", TMPDIR: temp }, { cwd: moved });
  expect(exitCode, all).toBe(0);
});

test("a port is renamed only when this run got it as the recording did", async () => {
  const provider = await startProvider(echo);
  const project = createProject({
    "vitest.config.ts": `
      import { agentEvals } from "vitest-retread/config";
      export default { test: { projects: [agentEvals({ test: { provide: { api: process.argv.at(-1) } } })] } };`,
    "a.bench-case.ts": `${HEAD}
      echoes("own", async () => {
        const server = createServer().listen(0).unref();
        await once(server, "listening");
        return "http://localhost:" + (BUG ? 50123 : server.address().port);
      });
      echoes("variable", () => (BUG ? process.env.OTHER_URL : process.env.SHOP_URL));
      echoes("provided", () => (BUG ? process.env.OTHER_URL : inject("api").replace(/.*=/, "")));
      echoes("constant", () => "http://localhost:" + (BUG ? 54322 : 54321));
      benchCase("constant-in-a-file", { harness: harnessOf(async ({ workspace }) => {
        writeFileSync(workspace + "/.env", "API=localhost:" + (BUG ? 54322 : 54321));
        return ask("Go");
      }) });`,
  });
  const run = async (env) => {
    const [shop, other, api] = await Promise.all([1, 2, 3].map(() => startServer()));
    await project.vitest([`--exclude=${api.url}`], {
      ...provider.env,
      SHOP_URL: shop.url,
      OTHER_URL: other.url,
      ...env,
    });
    return failures(project);
  };
  expect(await run({ RETREAD_MODE: "record" })).toEqual([]);
  expect(await run({ CI: "1" })).toEqual([]);
  expect(await run({ CI: "1", BUG: "1" })).toHaveLength(5);
});
