import { expect, test } from "vitest";
import { createProject } from "../support/project.ts";
import { startProvider } from "../support/provider.ts";
import { startServer } from "../support/server.ts";

const HEAD = `
  import OpenAI from "openai";
  import { benchCase, defineHarness, verify } from "vitest-retread";
  const harnessOf = (run, rules) => defineHarness({ name: "agent", run, ...rules });
  const ask = async (content, extra) => {
    const body = { model: "m", messages: [{ role: "user", content }], ...extra };
    return (await new OpenAI({ apiKey: "dummy" }).chat.completions.create(body)).choices[0].message.content;
  };`;
const projectOf = (cases) => createProject({ "a.bench-case.ts": HEAD + cases });
const RECORD = { RETREAD_MODE: "record" };

test("a case that is marked replay is recorded like any other, and replayed in a live run", async () => {
  const provider = await startProvider(() => "Done.");
  const project = projectOf(`
    benchCase("pinned", { mode: "replay", harness: harnessOf(() => ask("pinned")) });
    benchCase("free", { harness: harnessOf(() => ask("free")) });`);
  expect((await project.vitest([], { ...provider.env, ...RECORD })).exitCode).toBe(0);
  provider.requests.length = 0;

  const { exitCode, output } = await project.vitest([], { ...provider.env, RETREAD_MODE: "live" });
  expect(exitCode, output).toBe(0);
  expect(provider.requests.map(({ body }) => JSON.parse(body).messages[0].content)).toEqual(["free"]);
  expect(project.report().cases.map(({ trials }) => trials[0].mode)).toEqual(["replay", "live"]);
});

test("a judge's rules hold for that judge, and for neither the agent nor another judge", async () => {
  const provider = await startProvider(() => "PASS");
  const project = projectOf(`
    const meta = (who) => ({ metadata: { team: process.env.CHANGED === who ? "b" : "a" } });
    const lenient = harnessOf(() => ask("Judge", meta("lenient")), { dropFields: ["metadata"], volatile: [/Go \\w+/] });
    const strict = harnessOf(() => ask("Judge again", meta("strict")));
    benchCase("a", { harness: harnessOf(() => ask("Go on", meta("agent"))) }, async ({ trajectory }) => {
      await verify.external(trajectory, lenient);
      await verify.external(trajectory, strict);
    });`);
  const recording = await project.vitest([], { ...provider.env, ...RECORD });
  expect(recording.exitCode, recording.output).toBe(0);

  const outcomes = {};
  for (const CHANGED of ["nobody", "lenient", "strict", "agent"]) {
    await project.vitest([], { CHANGED, CI: "1" });
    outcomes[CHANGED] = project.report().cases[0].failureClass;
  }
  expect(outcomes).toEqual({ nobody: null, lenient: null, strict: "divergence", agent: "divergence" });
});

test("one case's secret is an ordinary word in another, whichever runs first", async () => {
  const provider = await startProvider(() => "Expect sunshine today.");
  const shop = await startServer((_request, response) => response.end("ok"));
  const project = projectOf(`
    const login = () => fetch("${shop.url}/login", { method: "POST", body: '{"password":"sunshine"}' });
    benchCase("a", { harness: harnessOf(async () => (await login()).text()) });
    benchCase("b", { harness: harnessOf(() => ask("Weather?")) });`);
  expect((await project.vitest([], { ...provider.env, ...RECORD })).exitCode).toBe(0);
  expect(project.read("cassettes/a.json")).not.toContain("sunshine");
  expect(project.read("cassettes/b.json")).toContain("Expect sunshine today.");
  for (const args of [[], ["-t", "^b$"]]) expect((await project.vitest(args, { CI: "1" })).exitCode).toBe(0);
});

test("a verifier's program gets no variable that is named like a secret", async () => {
  const project = projectOf(`
    benchCase("a", { harness: harnessOf(() => "Done.") }, ({ trajectory }) =>
      verify.compiled(trajectory, { command: "! env | grep made-up-value && env | grep SHOP_REGION" }));`);
  const names = ["PGPASSWORD", "DB_PASS", "GH_PAT", "OPENAI_API_KEY_2", "SENTRY_DSN", "stripeSecretKey", "NPM_AUTH"];
  const env = Object.fromEntries(names.map((name, index) => [name, `made-up-value-${index}`]));
  const { exitCode, output } = await project.vitest([], { ...env, SHOP_REGION: "north" });
  expect(exitCode, output).toBe(0);
});
