import { setTimeout } from "node:timers/promises";
import { execa } from "execa";
import { comparison, duration, integer, measure, table, target, times } from "../support/measure.mjs";
import { createProject, succeed, wholeProcess } from "../support/project.mjs";
import { compileSqlite, installPeers } from "../support/set-up.mjs";
import { CASES_PER_FILE, smallSuite, suiteFiles } from "../support/suites.mjs";
import { startWatching } from "../support/watch.mjs";

const NOT_ISOLATED = { "vitest.config.mjs": "export default { test: { isolate: false } };" };
const TUNED = { "vitest.config.mjs": 'export default { test: { isolate: false, pool: "threads" } };' };
const RETREAD_TUNED = `
import { agentEvals } from "vitest-retread/config";
export default { test: { projects: [agentEvals({ isolate: false, test: { pool: "threads" } })] } };`;
const EVALITE_IN_MEMORY = {
  "evalite.config.ts": `
    import { createInMemoryStorage } from "evalite/in-memory-storage";
    export default { storage: () => createInMemoryStorage(), hideTable: true };`,
};

function againstTrivial(heading, results) {
  const ratio = results.Retread.p50 / results["a trivial test"].p50;
  return [comparison(heading, results, "a trivial test"), target("at most 1.3x", times(ratio), ratio <= 1.3)];
}

export async function oneCase(context) {
  const results = await measure(context.rounds * 3, {
    Retread: wholeProcess(await smallSuite(context, 1)),
    "a trivial test": wholeProcess(createProject(context, suiteFiles("trivial", 1))),
  });
  return againstTrivial("Whole process", results);
}

export async function watch(context) {
  const cases = context.scaled(1000);
  const plain = createProject(context, { ...suiteFiles("trivial", cases), ...NOT_ISOLATED });
  const retread = startWatching(await smallSuite(context, cases), "cases/from-0.bench-case.ts", CASES_PER_FILE);
  const trivial = startWatching(plain, "cases/from-0.test.ts", CASES_PER_FILE);
  try {
    await Promise.all([retread.verdict(), trivial.verdict()]);
    const results = await measure(context.rounds * 3, { Retread: retread.save, "a trivial test": trivial.save });
    return againstTrivial(`From saving one file to the verdict, among ${integer(cases)} cases`, results);
  } finally {
    await Promise.all([retread.stop(), trivial.stop()]);
  }
}

export async function manyCases(context) {
  await installPeers(context.folder);
  await compileSqlite();
  const cases = context.scaled(1000);
  const vitestEvals = (files) =>
    wholeProcess(createProject(context, { ...suiteFiles("vitest-evals", cases), ...files }));
  const evalite = (files) => {
    const project = createProject(context, { ...suiteFiles("evalite", cases), ...files });
    return async () => {
      const output = await succeed(project.spawn(["../node_modules/evalite/dist/bin.js", "run", "--threshold=100"]));
      if (!new RegExp(`Evals\\s+${cases}\\b`).test(output))
        throw new Error(`evalite did not run ${cases} cases:\n${output}`);
    };
  };
  const suite = await smallSuite(context, cases);
  suite.write("tuned.config.mjs", RETREAD_TUNED);
  const results = await measure(context.rounds, {
    "Retread, tuned": wholeProcess(suite, { args: ["--config=tuned.config.mjs"] }),
    "vitest-evals, tuned": vitestEvals(TUNED),
    "evalite, tuned": evalite({ ...TUNED, ...EVALITE_IN_MEMORY }),
    "Retread, with each file's modules its own": wholeProcess(suite),
  });
  const faster = Math.min(results["vitest-evals, tuned"].p50, results["evalite, tuned"].p50);
  const ratio = results["Retread, tuned"].p50 / faster;
  return [
    comparison(`${integer(cases)} cases, whole process`, results, "Retread, tuned"),
    target("as fast as the faster of the two, with the same isolation", `${times(ratio)} its time`, ratio <= 1),
  ];
}

export async function scale(context) {
  const sizes = [context.scaled(1000), context.scaled(1000) * 10];
  const [contenders, peaks] = [{}, {}];
  for (const cases of sizes) {
    const watcher = async (child) => (peaks[cases] = Math.max(peaks[cases] ?? 0, await peakMemory(child)));
    contenders[cases] = wholeProcess(await smallSuite(context, cases), { watcher });
  }
  const results = await measure(context.rounds, contenders);
  const runs = sizes.map((cases) => ({ cases, time: results[cases], bytes: peaks[cases] }));
  const [few, many] = runs;
  const ratio = many.time.p50 / few.time.p50;
  const memory = ({ bytes }) => `${integer(bytes / 1e6)} MB`;
  return [
    table(
      ["Cases", "Whole process", "Peak memory, all processes"],
      runs.map((run) => [integer(run.cases), duration(run.time), memory(run)]),
    ),
    target(
      "ten times the cases in at most 11x the time, under 1 GB",
      `${times(ratio)}, ${memory(many)}`,
      ratio <= 11 && many.bytes < 1e9,
    ),
  ];
}

/** The most resident memory that a process and its children held together, sampled five times a second. */
async function peakMemory(child) {
  let peak = 0;
  do {
    const { stdout } = await execa("ps", ["-A", "-o", "pid=,ppid=,rss="], { lines: true });
    const family = stdout
      .map((line) => line.trim().split(/\s+/).map(Number))
      .filter(([pid, parent]) => [pid, parent].includes(child.pid));
    peak = Math.max(
      peak,
      family.reduce((sum, [, , kilobytes]) => sum + kilobytes * 1024, 0),
    );
  } while (await Promise.race([child.then(() => false), setTimeout(200, true)]));
  return peak;
}
