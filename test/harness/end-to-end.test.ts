import { globSync } from "tinyglobby";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { createProject, repo, tempFolder } from "../support/project.ts";
import { startProvider } from "../support/provider.ts";
import { startServer } from "../support/server.ts";
import { FAMILY, isRunning, pidsIn } from "./context.ts";

const PRELUDE = `
  import { readFileSync } from "node:fs";
  import { expect } from "vitest";
  import { benchCase, commandHarness, defineHarness } from "vitest-retread";`;

const casesOf = (project) => Object.fromEntries(project.report().cases.map((result) => [result.id, result]));

test("a Python agent records, replays in a new workspace, and diverges when it is edited", async () => {
  const provider = await startProvider([
    ({ system }) => ({
      toolCalls: [{ name: "write_file", args: { path: `${/\/\S+/.exec(system)[0]}/a.txt`, content: "é" } }],
    }),
    "Written.",
  ]);
  const project = createProject({
    "agent.py": readFileSync(join(repo, "examples/python-agent/agent.py"), "utf8"),
    "a.bench-case.ts": `${PRELUDE}
      const harness = commandHarness({ command: ["python3", "agent.py"] });
      benchCase("a", { harness, prompt: "Write a.txt." }, ({ trajectory }) => {
        expect(readFileSync(trajectory.workspace + "/a.txt", "utf8")).toBe("é");
        expect(trajectory.finalResponse).toBe("Written.");
      });`,
  });
  const recorded = await project.vitest([], {
    RETREAD_MODE: "record",
    OPENAI_API_KEY: "the-real-key",
    ...provider.env,
  });
  expect(recorded.exitCode, recorded.output).toBe(0);
  expect(provider.requests.map(({ headers }) => headers.authorization)).toEqual(Array(2).fill("Bearer the-real-key"));
  provider.stop();
  const written = globSync("{cassettes,__baselines__,.retread}/**", { cwd: project.root, dot: true }).map(project.read);
  expect(written.length).toBeGreaterThan(3);
  expect(written.join()).not.toMatch(/the-real-key|retread[\da-f]{32}/);

  const replayed = await project.vitest();
  expect(replayed.exitCode, replayed.output).toBe(0);
  expect(casesOf(project).a.trials[0].confinement).toBe("none");

  project.edit("agent.py", "Wrote", "Saved");
  const diverged = await project.vitest();
  expect([diverged.exitCode, casesOf(project).a.failureClass]).toEqual([1, "divergence"]);
  expect(diverged.output).toContain("Saved");
});

test("a program's own HTTP is recorded and replayed, and the gateway's address and token are renamed", async () => {
  const site = await startServer((_request, response) => response.end("the page"));
  const project = createProject({
    "a.bench-case.ts": `${PRELUDE}
      import { exec } from "node:child_process";
      import { promisify } from "node:util";
      const script = 'curl -qs -d "$OPENAI_BASE_URL $no_proxy $OPENAI_API_KEY $TMPDIR" ${site.url}';
      const check = ({ trajectory }) => expect(trajectory.finalResponse).toBe("the page");
      const program = commandHarness({ command: ["sh", "-c", script] });
      const twice = defineHarness({ name: "twice", run: (context) => program.run(context).then(() => program.run(context)) });
      benchCase("program", { harness: twice, prompt: "go", checkReplay: false }, check);
      const run = async () => (await promisify(exec)('curl -qs -d "$no_proxy" ${site.url}')).stdout;
      benchCase("in-process", { harness: defineHarness({ name: "agent", run }), prompt: "go", checkReplay: false }, check);`,
  });
  const recorded = await project.vitest([], { RETREAD_MODE: "record" });
  expect(recorded.exitCode, recorded.output).toBe(0);
  const replayed = await project.vitest();
  expect(replayed.exitCode, replayed.output).toBe(0);
  expect(site.requests).toHaveLength(3);
});

test("in a replay, curl is refused and reported however it is started, unless its host is allowed", async () => {
  const site = await startServer((_request, response) => response.end("the page"));
  const { host } = new URL(site.url);
  const project = createProject({
    "a.bench-case.ts": `${PRELUDE}
      import { execFile, execSync, spawnSync } from "node:child_process";
      const inProcess = (run) => defineHarness({ name: "agent", run });
      const env = { PATH: process.env.PATH, no_proxy: "*" };
      const starters = {
        program: (args) => commandHarness({ command: ["sh", "-c", "curl " + args.join(" ") + " || true"] }),
        execFile: (args) => inProcess(() => new Promise((done) => execFile("curl", args, { env }, (_, out) => done(out)))),
        spawnSync: (args) => inProcess(() => spawnSync("curl", args, { env, encoding: "utf8" }).stdout),
        execSync: (args) => inProcess(() => String(execSync("curl " + args.join(" ") + " || true"))),
      };
      for (const [name, start] of Object.entries(starters)) {
        for (const [kind, flags] of [["plain", "-qs"], ["tunnel", "-qsp"]]) {
          const options = { harness: start([flags, "${site.url}"]), prompt: "go", script: [] };
          benchCase(["refused", name, kind].join(" "), options);
          benchCase(["allowed", name, kind].join(" "), { ...options, allowHosts: ["${host}"] }, ({ trajectory }) => {
            expect(trajectory.finalResponse).toBe("the page");
          });
        }
      }`,
  });
  const { output } = await project.vitest();
  const results = Object.values(casesOf(project));
  expect(results, output).toHaveLength(16);
  for (const { id, status, trials } of results) {
    expect(status, `${id}\n${output}`).toBe(id.startsWith("allowed") ? "passed" : "failed");
    if (id.startsWith("refused")) expect(trials[0].message, id).toContain(`GET ${site.url}/ was not recorded`);
  }
  expect(site.requests).toHaveLength(8);
});

test.runIf(process.platform === "linux").each([
  ["a timeout", 2, undefined],
  ["Ctrl-C", 60, "SIGINT"],
  ["a kill", 60, "SIGKILL"],
])("%s ends the whole process tree", async (_cause, timeoutSec, signal) => {
  const folder = tempFolder();
  const project = createProject({
    "a.bench-case.ts": `${PRELUDE}
      const harness = commandHarness({ command: ["sh", "-c", ${JSON.stringify(`cd ${folder}; ${FAMILY}`)}] });
      benchCase("a", { harness, prompt: "go", script: [], timeoutSec: ${timeoutSec} });`,
  });
  const vitest = project.spawn(project.vitestBin, ["run"], {}, { detached: true });
  const pids = await vi.waitFor(() => pidsIn(join(folder, "pids"), 3), 60_000);
  if (signal) process.kill(-Number(vitest.pid), signal);
  await vitest;
  if (!signal) expect(casesOf(project).a.failureClass).toBe("timeout");
  await expect.poll(() => pids.filter(isRunning), { timeout: 10_000 }).toEqual([]);
});
