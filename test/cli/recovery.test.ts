import { mkdirSync, watch } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { execa, execaSync } from "execa";
import { expect, test } from "vitest";
import { seeded } from "../results/results.ts";
import { caseFile, createSuite } from "./suite.ts";

/** Half of them fall in a recording, and half in `-u`. */
const KILLS = Number(process.env.RETREAD_KILLS ?? 2);
const TIMEOUT = 60_000 + KILLS * 15_000;

const IDS = Array.from({ length: 12 }, (_, index) => `case-${index}`);
const FILES = Object.fromEntries(
  [0, 2, 4, 6, 8, 10].map((first) => [`f${first}.bench-case.ts`, caseFile({ [IDS[first]]: "", [IDS[first + 1]]: "" })]),
);

const byText = (a, b) => a.localeCompare(b);

/** Kills a command with all its workers once `moment` resolves, and tells whether it was still running. */
async function killAt(moment, suite, args, env) {
  const child = suite.spawn(suite.retreadBin, args, { ...suite.env, ...env }, { detached: true });
  await Promise.race([moment, child]);
  if (child.exitCode === null) process.kill(-child.pid, "SIGKILL");
  return (await child).signal === "SIGKILL";
}

/** Checks that no file is lost, torn or left lying about, and returns those that hold `mark`. */
function survivors(before, after, mark) {
  expect(Object.keys(after)).toEqual(Object.keys(before));
  return Object.keys(before).filter((file) => {
    if (after[file] === before[file]) return false;
    expect(JSON.stringify(JSON.parse(after[file]))).toContain(mark);
    return true;
  });
}

test(
  "SIGKILL while recording loses nothing, and --resume pays for no finished case twice",
  { timeout: TIMEOUT },
  async () => {
    const random = seeded(1);
    let round = 0;
    let onAsked = () => {};
    const suite = await createSuite(FILES, { answer: () => (onAsked(), `yes, round ${round}.`) });
    await suite.retread(["record"]);
    for (let kills = 0; kills < KILLS / 2;) {
      round++;
      const before = suite.filesIn("cassettes");
      const [request, delay] = [1 + Math.floor(random() * IDS.length), random() * 40];
      suite.asked.length = 0;
      const moment = new Promise(
        (resolve) => (onAsked = () => suite.asked.length === request && setTimeout(resolve, delay)),
      );
      if (await killAt(moment, suite, ["record"])) kills++;
      const mark = `round ${round}.`;
      const finished = survivors(before, suite.filesIn("cassettes"), mark);
      // A reply that had arrived before the kill is kept aside, and is not paid for again either.
      const kept = suite.filesIn(".retread/kept");
      const isPaidFor = (id) => finished.includes(`${id}.json`) || kept[`${id}.json`]?.includes(mark);

      suite.asked.length = 0;
      await suite.retread(["record", "--resume"]);
      expect(suite.report().summary).toMatchObject({ errored: 0, errors: [], passHatK: [1], casesAtK: [IDS.length] });
      expect(suite.asked.toSorted(byText)).toEqual(IDS.filter((id) => !isPaidFor(id)).sort(byText));
      expect(survivors(before, suite.filesIn("cassettes"), mark)).toHaveLength(IDS.length);
    }
    expect((await suite.retread(["replay", "-u"])).exitCode).toBe(0);
  },
);

test("SIGKILL during -u leaves each baseline old or new", { timeout: TIMEOUT }, async () => {
  const random = seeded(2);
  const suite = await createSuite(FILES);
  await suite.retread(["record"]);
  const names = Object.keys(suite.filesIn("__baselines__"));
  expect(names).toHaveLength(6);
  for (let kills = 0, round = 0; kills < KILLS / 2; round++) {
    const before = suite.filesIn("__baselines__");
    // The writes take a few milliseconds of the run, so the moment is counted from the first touch of one baseline.
    const [target, delay] = [names[Math.floor(random() * names.length)], random() * 6];
    const watcher = watch(suite.path("__baselines__"));
    const touched = new Promise((resolve) =>
      watcher.on("change", (_kind, file) => file.startsWith(target) && resolve()),
    );
    const moment = touched.then(() => sleep(delay));
    if (await killAt(moment, suite, ["replay", "-u"], { SUFFIX: ` round ${round}.` })) kills++;
    watcher.close();
    survivors(before, suite.filesIn("__baselines__"), `round ${round}.`);
    expect(suite.report().cases).toHaveLength(IDS.length);
  }
  expect((await suite.retread(["replay", "-u"])).exitCode).toBe(0);
  expect((await suite.retread(["replay"], { CI: "1" })).exitCode).toBe(0);
});

test("two runs at once, on different cases of the same files, lose nothing", async () => {
  const suite = await createSuite(FILES);
  const halves = [0, 1].map((half) => IDS.filter((_, index) => index % 2 === half).flatMap((id) => ["--id", id]));
  const both = async (args, env) =>
    (await Promise.all(halves.map((ids) => suite.retread([...args, ...ids], env)))).map(({ exitCode }) => exitCode);
  expect(await both(["record"])).toEqual([0, 0]);
  expect(await both(["replay", "-u"], { SUFFIX: "!" })).toEqual([0, 0]);
  expect((await suite.retread(["replay"], { SUFFIX: "!", CI: "1" })).exitCode).toBe(0);
  expect(suite.report().summary.passed).toBe(IDS.length);
});

const canMount =
  execaSync("unshare", ["-rm", "mount", "-t", "tmpfs", "none", "/mnt"], { reject: false }).exitCode === 0;

test.skipIf(!canMount).each([
  ["cassettes", "record"],
  ["__baselines__", "replay -u"],
  [".retread", "replay -u"],
])("a full disk under %s fails `%s`, names the cause and keeps every file", async (folder, command) => {
  let answer = "yes";
  const suite = await createSuite(FILES, { answer: () => answer });
  await suite.retread(["record"]);
  const before = suite.filesIn(folder);
  answer = "yes, again";
  mkdirSync(suite.path("after"));
  const script = `
    cp -r ${folder} ../copy && mount -t tmpfs -o size=1m none ${folder} && cp -r ../copy/. ${folder} || exit 99
    cat /dev/zero > ${folder}/filler 2> /dev/null
    "$0" "$1" ${command}; code=$?
    rm ${folder}/filler && cp -r ${folder}/. after && exit $code`;
  const env = { PATH: process.env.PATH, TMPDIR: suite.path("../tmp"), SUFFIX: "!", ...suite.env };
  const { exitCode, all } = await execa("unshare", ["-rm", "sh", "-c", script, process.execPath, suite.retreadBin], {
    cwd: suite.root,
    env,
    extendEnv: false,
    reject: false,
    all: true,
  });
  expect(all).toContain("no space left on device");
  expect(exitCode).toBe(3);
  expect(suite.filesIn("after")).toEqual(before);
});
