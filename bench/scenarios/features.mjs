import { execa } from "execa";
import { duration, integer, measure, table } from "../support/measure.mjs";
import { createProject, RETREAD_CONFIG, succeed, wholeProcess } from "../support/project.mjs";
import { withProvider } from "../support/provider.mjs";
import { startWatching } from "../support/watch.mjs";

const FEATURES = [
  "none",
  "matchers",
  "scorers",
  "judge",
  "simulated user",
  "fault",
  "secret in each result",
  "personal data",
  "new id and time in each result",
  "replayed tool",
  "files",
  "server",
];
const STEPS = 10;
const MANY = 100;
const FILE = "all.bench-case.ts";
const SDK = `
import { runBenchmark } from "vitest-retread/sdk";
process.exitCode = (await runBenchmark({ quiet: true })).summary.exitCode;`;

function answer({ model, turns }) {
  if (model !== "gpt-4o") return model === "judge" ? "PASS" : "And the flight back?";
  const page = turns.slice(turns.findLastIndex(({ role }) => role === "user")).filter(({ role }) => role === "tool");
  return page.length < STEPS ? { toolCalls: [{ name: "look_up", args: { page: page.length } }] } : "Done.";
}

/** A recorded project of `cases` cases that use one feature of `bench/project/features.mjs`. */
async function record(context, url, feature, cases) {
  const ids = Array.from({ length: cases }, (_, index) => `case-${index}`);
  const project = createProject(
    { ...context, env: { BOOKING_API_TOKEN: "made-up-7Hq2Lx9Rk4Tz8Wm3" } },
    {
      "vitest.config.mjs": RETREAD_CONFIG,
      "settings.json": { url, feature },
      "sdk.mjs": SDK,
      [FILE]: `import { defineCases } from "./lib/features.mjs";\ndefineCases(${JSON.stringify(ids)});\n`,
    },
  );
  const start = performance.now();
  await project.vitest({ env: { RETREAD_MODE: "record" } });
  const ms = performance.now() - start;
  return { project, recording: { p50: ms, min: ms, max: ms } };
}

async function throughEachInterface({ rounds }, project, cases) {
  const results = await measure(rounds, {
    vitest: wholeProcess(project),
    cli: () => project.retread(["run"]),
    sdk: () => succeed(project.spawn(["sdk.mjs"])),
  });
  const watcher = startWatching(project, FILE, cases);
  try {
    await watcher.verdict();
    return [...Object.values(results), (await measure(rounds, { watch: watcher.save })).watch];
  } finally {
    await watcher.stop();
  }
}

export async function features(context) {
  const rows = [];
  for (const cases of [1, context.scaled(MANY)]) {
    for (const feature of FEATURES) {
      const { project, recording } = await withProvider({ answer }, (url) => record(context, url, feature, cases));
      const times = await throughEachInterface(context, project, cases);
      rows.push([integer(cases), feature, ...[recording, ...times].map(duration)]);
    }
  }
  return [table(["Cases", "Feature", "Recording", "Vitest", "`retread run`", "SDK", "A save in watch mode"], rows)];
}

/** The commands that follow an edit of the system prompt, and those that read what a run left. */
export async function afterAnEdit(context) {
  const sizes = [10, context.scaled(MANY * 2)];
  const columns = [];
  for (const cases of sizes) {
    const column = await withProvider({ answer }, async (url) => {
      const { project } = await record(context, url, "none", cases);
      const git = (...args) =>
        execa("git", ["-c", "user.name=bench", "-c", "user.email=b@localhost", ...args], {
          cwd: project.path("."),
        });
      for (const args of [["init"], ["add", "cassettes"], ["commit", "-m", "Record"]]) await git(...args);
      const edited =
        (args, exitCode = 0) =>
        () =>
          project.retread(args, exitCode, { EDITED: "1" });
      const repeatable = await measure(context.rounds, {
        "run, before the edit": () => project.retread(["run"]),
        report: () => project.retread(["report"]),
        inspect: () => project.retread(["inspect", "cassettes/case-0.json"]),
        prune: () => project.retread(["prune"]),
        "run, after it": edited(["run"], 1),
        "heal --dry-run": edited(["heal", "--dry-run"]),
        probe: edited(["probe"]),
      });
      const once = await measure(1, {
        accept: edited(["accept"]),
        "run, stale": edited(["run"]),
        "heal --stale": edited(["heal", "--stale"]),
        diff: edited(["diff"]),
      });
      return { ...repeatable, ...once };
    });
    columns.push(column);
  }
  const rows = Object.keys(columns[0]).map((name) => [name, ...columns.map((column) => duration(column[name]))]);
  return [table(["`retread`, whole process", ...sizes.map((cases) => `${integer(cases)} cases`)], rows)];
}
