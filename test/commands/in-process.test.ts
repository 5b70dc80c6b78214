import { execSync, spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { calls, lastResult, toolLoop } from "../support/trial.ts";
import { agentWith, resultsOf, runners, session } from "./support.ts";
import { writeFiles } from "./write-files.ts";

const runsOf = ({ outside }) => readFileSync(join(outside, "runs"), "utf8").length;

async function recorded(commands, agent = agentWith(), options = {}) {
  const shop = session(commands, options);
  const recording = await shop.run("record", agent);
  expect(recording.message).toBeUndefined();
  shop.machine("elsewhere");
  return { ...shop, recording };
}

test.each(Object.keys(runners))("%s gives the recorded output, until the exit code changes", async (name) => {
  const agent = agentWith(runners[name]);
  const shop = await recorded(["./probe now"], agent);
  const replayed = await shop.run("replay", agent);
  expect(replayed.message).toBeUndefined();
  expect(resultsOf(replayed)).toEqual(["here||0"]);
  expect(replayed.commandOutputs).toEqual([{ command: "./probe now", diff: "- here\n+ elsewhere" }]);
  expect(runsOf(shop)).toBe(3);

  expect(resultsOf(await shop.run("replay", agent, { commands: "recorded" }))).toEqual(["here||0"]);
  expect(runsOf(shop)).toBe(3);

  shop.machine("elsewhere", 3);
  const failed = await shop.run("replay", agent);
  expect(failed.message).toContain("elsewhere||3");
  expect(failed.commandOutputs[0].unpinned).toBe("it exited with 3, and with 0 in the recording");
});

test("the case's setting outranks the harness's, and that the project's", async () => {
  const shop = await recorded(["./probe"]);
  const statusWith = async (more) => (await shop.run("replay", agentWith(), more)).failureClass;
  const [strict, run] = [{ commands: "strict" }, { commands: "run" }];
  expect(await statusWith({ settings: strict })).toBe("divergence");
  expect(await statusWith({ settings: strict, harness: run })).toBeUndefined();
  expect(await statusWith({ harness: run, ...strict })).toBe("divergence");
});

const envWith = (more) => ({ env: { ...process.env, MODE: "fast", ...more } });
const piped = (command, options) => runners.exec(`${command} | tr a-z A-Z`, options);
const changed = (change) => async (command, options) => change(await runners.exec(command, options));
const writing = (command, options) => (writeFiles(options.cwd, { "notes.txt": "two" }), runners.exec(command, options));

test.for([
  ["a variable that it drops", agentWith(runners.exec, envWith({ MODE: undefined }))],
  ["a variable that it changes", agentWith(runners.exec, envWith({ MODE: "slow" }))],
  ["a variable that it adds", agentWith(runners.exec, envWith({ MORE: "1" }))],
  ["a variable that it withholds", agentWith(runners.exec, envWith({ HOME: undefined }))],
  ["another shell", agentWith(runners["spawn of bash"], envWith())],
  ["a pipe that it adds", agentWith(piped, envWith())],
  [
    "a cut",
    agentWith(
      changed((text) => text.slice(2)),
      envWith(),
    ),
  ],
  [
    "another format",
    agentWith(
      changed((text) => `Output: ${text}`),
      envWith(),
    ),
  ],
  ["a file that it writes", agentWith(writing, envWith())],
])("a harness diverges with %s", async ([, agent]) => {
  const shop = await recorded(["./probe"], agentWith(runners.exec, envWith()));
  for (const commands of ["run", "recorded"])
    expect((await shop.run("replay", agent, { commands })).failureClass).toBe("divergence");
});

test("a changed template diverges, and heal records the new output", async () => {
  const shop = await recorded(["cat notes.txt", "./probe"]);
  writeFiles(shop.template, { "notes.txt": "two\n" });
  const replayed = await shop.run("replay", agentWith(), { commands: "recorded" });
  expect(replayed.failureClass).toBe("divergence");
  expect(replayed.commandOutputs).toEqual([
    { command: "cat notes.txt", diff: "- one\n+ two", unpinned: "the workspace is not as recorded" },
    { command: "./probe", diff: "- here\n+ elsewhere", unpinned: "the workspace is not as recorded" },
  ]);
  expect((await shop.run("heal", agentWith())).message).toBeUndefined();
  shop.machine("a third");
  expect(resultsOf(await shop.run("replay", agentWith()))).toEqual(["two\n||0", "elsewhere||0"]);
  const healed = shop.text();
  await shop.run("heal", agentWith());
  expect(shop.text()).toBe(healed);
});

test("the machine's own variables make no difference", async ({ onTestFinished }) => {
  onTestFinished(() => vi.unstubAllEnvs());
  const agent = (context) =>
    agentWith(runners.exec, envWith({ PATH: `/usr:${process.env.PATH}`, HERE: undefined }))(context);
  vi.stubEnv("HERE", "1").stubEnv("MODE", "fast");
  const shop = await recorded(["./probe"], agent);
  vi.unstubAllEnvs().stubEnv("THERE", "1").stubEnv("PATH", `${process.env.PATH}:/opt`);
  expect((await shop.run("replay", agent)).message).toBeUndefined();
});

test("the harness's own commands, and the project's programs, are never pinned", async () => {
  const again = async (command, options) => (await runners.exec(command, options)) + execSync(command, options);
  const twice = await recorded(["./probe"], agentWith(again));
  expect((await twice.run("replay", agentWith(again))).message).toContain("here||0elsewhere");

  const shop = session(["true && mine"]);
  const agent = agentWith(runners.exec, { env: { PATH: `${shop.root}/bin:${process.env.PATH}` } });
  writeFiles(shop.root, { "bin/mine": "#!/bin/sh\necho first" });
  expect(resultsOf(await shop.run("record", agent))).toEqual(["first\n||0"]);
  writeFiles(shop.root, { "bin/mine": "#!/bin/sh\necho second" });
  expect((await shop.run("replay", agent)).message).toContain("second");
});

test("what a command wrote counts only for a command that names it", async () => {
  const unnamed = await recorded(["./probe > log.txt", "./probe"]);
  expect((await unnamed.run("replay", agentWith())).message).toBeUndefined();
  const named = await recorded(["./probe > log.txt", "cat log.txt"]);
  expect((await named.run("replay", agentWith())).commandOutputs[0].unpinned).toBe(
    "a file that it names is not as recorded",
  );
});

test('"recorded" still runs what changes a file or leaves a process', async () => {
  const shop = await recorded(["./probe", "./probe; echo two > notes.txt", "./probe; sleep 2 >/dev/null 2>&1 &"]);
  const before = runsOf(shop);
  const check = ({ workspace }) => expect(readFileSync(join(workspace, "notes.txt"), "utf8")).toBe("two\n");
  expect((await shop.run("replay", agentWith(), { commands: "recorded", check })).message).toBeUndefined();
  expect(runsOf(shop) - before).toBe(2);
});

test("paths, ids and secrets in an output are this run's", async ({ onTestFinished }) => {
  onTestFinished(() => vi.unstubAllEnvs());
  vi.stubEnv("SHOP_TOKEN", "made-up-secret-4711");
  const make =
    'id=$(od -An -N12 -tx1 /dev/urandom | tr -d " "); mkdir .git; touch .git/$id; echo "made $id"; pwd; ./probe';
  const use = (request) => calls("bash", { command: `ls .git/${/made (\w+)/.exec(lastResult(request))[1]}` });
  const secret = "printf made-up-se; sleep .05; echo oh >&2; sleep .05; echo cret-4711; ./probe";
  const shop = await recorded([make, use, secret.replace("made-up-se", "${SHOP_TOKEN%cret*}")]);
  expect(shop.text()).not.toContain("made-up-se");
  const replayed = await shop.run("replay", agentWith());
  expect(replayed.message).toBeUndefined();
  expect(resultsOf(replayed)[0]).toContain(`${replayed.trajectory.workspace}\nhere`);
});

test("commands run side by side", async () => {
  const agent = async ({ workspace }) =>
    toolLoop({
      bash: async ({ all }) => (await Promise.all(all.map((each) => runners.exec(each, { cwd: workspace })))).join(),
    });
  const all = ["until [ -f b ]; do sleep .01; done; ./probe", "touch b; ./probe; echo b >&2", "./probe 1"];
  const shop = await recorded([calls("bash", { all })], agent);
  expect(resultsOf(await shop.run("replay", agent))).toEqual(["here||0,here|b\n|0,here||0"]);
});

test.each(["execa", "execSync"])("%s: a command reads its input, and other input is a change", async (name) => {
  const agent = (input) => agentWith(runners[name], { input });
  const shop = await recorded(["cat; ./probe"], agent("in "));
  expect(resultsOf(await shop.run("replay", agent("in "), { commands: "recorded" }))).toEqual(["in here||0"]);
  expect((await shop.run("replay", agent("out "))).message).toContain("out elsewhere");
});

test("a command that asks a question gets its answer", async () => {
  const answering = (command, options) =>
    new Promise((resolve) => {
      const child = spawn("sh", ["-c", command], options);
      child.stdout.once("data", () => setTimeout(() => child.stdin.end("yes\n"), 200));
      child.stderr.once("data", resolve);
    });
  const agent = agentWith(answering);
  const shop = await recorded(["echo sure; read answer; echo $answer >&2"], agent);
  expect(resultsOf(await shop.run("replay", agent))).toEqual(["yes\n"]);
});

test.each(["SIGTERM", "SIGKILL"])("%s ends a command, whose output so far has come", async (signal) => {
  const stopping = (command, options) =>
    new Promise((resolve) => {
      const child = spawn("bash", ["-c", command], options);
      child.stdout.once("data", (text) => child.kill(signal) && child.on("close", (_, by) => resolve(`${text}${by}`)));
    });
  const shop = await recorded(["echo begun; exec sleep 60"], agentWith(stopping));
  expect(resultsOf(await shop.run("replay", agentWith(stopping)))).toEqual([`begun\n${signal}`]);
});

test("a process in the background goes on writing", async () => {
  const shop = await recorded(["(sleep .6; echo late) & ./probe"]);
  expect(resultsOf(await shop.run("replay", agentWith()))).toEqual(["herelate\n||0"]);
});

test("a command sees no trace of the hook, and long or binary output comes whole", async () => {
  const commands = [
    "env | cut -d= -f1 | sort; ls /dev/fd/; echo $0 $SHLVL; nonesuch",
    "seq 1000000 | tail -c 5000000",
    "printf '\\377'",
  ];
  const run = async (command, options) => (await runners["spawn of bash"](command, options)).slice(-9000);
  // At level 0, bash would read this machine's ~/.bashrc.
  const agent = agentWith(run, envWith({ SHLVL: "1" }));
  const shop = await recorded(commands, agent);
  expect(resultsOf(shop.recording)).toEqual(resultsOf(await shop.run("live", agent)));
  expect((await shop.run("replay", agent)).message).toBeUndefined();
});
