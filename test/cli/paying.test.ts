import { expect, test } from "vitest";
import { caseFile, createSuite } from "./suite.ts";

const GOOD = { "a.bench-case.ts": caseFile({ a: "" }) };
const withHead = (code) =>
  `${caseFile({})} import { beforeAll, test } from "vitest"; import fs from "node:fs"; ${code}`;
const ASK = `(prompt) => agentOf().run({ prompt })`;

test.each([
  ["an unknown option", { ...GOOD, "z.bench-case.ts": caseFile({ z: "trails: 2" }) }, "trails"],
  ["an unknown option in the same file", { "a.bench-case.ts": caseFile({ a: "", z: "trails: 2" }) }, "trails"],
  ["a missing template", { ...GOOD, "z.bench-case.ts": caseFile({ z: 'workspaceTemplate: "none"' }) }, "not a folder"],
  [
    "a missing bundle",
    { ...GOOD, "z.bench-case.ts": caseFile({ z: 'workspaceTemplate: { git: "no.bundle" }' }) },
    "no.bundle",
  ],
  ["an id that two files use", { ...GOOD, "z.bench-case.ts": caseFile({ a: "" }) }, 'The case id "a" is used in'],
  ["a file that does not load", { ...GOOD, "z.bench-case.ts": "import './missing.ts';" }, "missing.ts"],
])("%s stops a paid run before its first token", async (_, files, cause) => {
  const suite = await createSuite(files);
  const failed = { exitCode: 2, output: expect.stringContaining(cause) };
  expect(await suite.vitest([], { ...suite.env, RETREAD_MODE: "record" })).toMatchObject(failed);
  expect(await suite.retread(["run", "--mode", "live"])).toMatchObject(failed);
  expect(suite.asked).toEqual([]);
  expect(Object.keys(suite.report().summary.failureClasses)).not.toContain("harness-crash");
});

test("checking first repeats no request, hook or output, and calls outside a run are counted", async () => {
  const suite = await createSuite({
    "a.bench-case.ts": withHead(`
      console.log("a is loading");
      beforeAll(() => fs.cpSync("agent.ts", "made/agent.ts"));
      benchCase("a", { harness: agentOf(), prompt: "a", workspaceTemplate: "made" });`),
    "b.bench-case.ts": withHead(`const ask = ${ASK}; await ask("import"); test("b", () => ask("plain"));`),
  });
  const { exitCode, output } = await suite.retread(["run", "--mode", "live"]);
  expect([exitCode, output.match(/a is loading/g)?.length]).toEqual([0, 1]);
  expect(suite.asked.toSorted((a, b) => a.localeCompare(b))).toEqual(["a", "import", "plain"]);
  expect(suite.report().summary.tokensSpent).toBe(300);

  suite.asked.length = 0;
  const limited = await suite.retread(["run", "b.bench-case.ts", "--mode", "live", "--max-tokens", "100"]);
  expect([suite.asked, limited.output]).toEqual([["import"], expect.stringContaining("budget is used up")]);
  expect(limited.exitCode).toBe(3);
});

test("a merge counts what each shard's hooks spent, and a hook that the budget stops is inconclusive", async () => {
  const suite = await createSuite({
    "a.bench-case.ts": `${caseFile({ a: "", b: "" })} import { beforeAll } from "vitest";
      const ask = ${ASK}; beforeAll(async () => void [await ask("one"), await ask("two")]);`,
  });
  const live = { ...suite.env, RETREAD_MODE: "live" };
  for (const index of [1, 2])
    await suite.vitest([`--shard=${index}/2`, "--reporter=blob", `--outputFile=blobs/${index}.json`], live);
  await suite.vitest(["--merge-reports=blobs"]);
  expect(suite.asked).toContain("two");
  expect(suite.report().summary.tokensSpent).toBe(100 * suite.asked.length);
  expect((await suite.retread(["run", "--mode", "live", "--max-tokens", "100"])).exitCode).toBe(3);
});

test.each(["SIGKILL", "SIGINT"])(
  "--resume after %s in the middle of a case pays for no finished call",
  async (signal) => {
    let child;
    const answer = (prompt) => {
      if (!child || !prompt.startsWith("2")) return "yes";
      process.kill(-child.pid, signal);
      return new Promise(() => {});
    };
    const steps = `const ask = ${ASK}, id = crypto.randomUUID();
    for (const step of [0, 1, 2, 3]) await ask(\`\${step} \${id} \${new Date().toISOString()}\`);`;
    const file = withHead(`benchCase("a", { harness: { name: "steps", async run() { ${steps} } }, prompt: "go" });`);
    const suite = await createSuite({ "a.bench-case.ts": file }, { answer });
    child = suite.spawn(suite.retreadBin, ["record"], suite.env, { detached: true });
    await child;
    child = undefined;
    expect((await suite.retread(["record", "--resume"])).exitCode).toBe(0);
    expect(suite.asked.map((prompt) => prompt[0]).join("")).toBe("01223");
    expect((await suite.retread(["replay"])).exitCode).toBe(0);
  },
);
