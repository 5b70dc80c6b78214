import { expect, test, vi } from "vitest";
import { writeFiles } from "../../commands/write-files.ts";
import { createProject, tempFolder } from "../../support/project.ts";
import { tools } from "../scripts.ts";
import { PRELUDE } from "../support.ts";

const plugin = (change) => `
  export const inject = ["tools"];
  export function apply(ctx) {
    ctx.on("tools/post-execute", async (_call, { content }) => ({
      kind: "accept",
      content: content.map(({ type, text }) => ({ type, text: ${change} })),
    }));
  }`;

/** Each is one change to the case or its harness, with what the divergence must show. */
const MUTATIONS = {
  "edited-template": [{ workspaceTemplate: "edited" }, {}, "+ two"],
  "added-file": [{ workspaceTemplate: "added" }, {}, "+ more.txt"],
  "altered-output": [{}, { plugins: ["./shout.js"] }, "ONE"],
  "other-format": [{}, { plugins: ["./frame.js"] }, "<output>"],
  "other-cut": [{}, { patches: [{ id: "spill-policy", config: { maxInlineBytes: 2000 } }] }, "- 230"],
  "dropped-variable": [{}, { env: { MODE: undefined } }, "elsewhere in  mode"],
  "changed-variable": [{}, { env: { MODE: "slow" } }, "elsewhere in slow mode"],
  "shorter-timeout": [{}, { patches: [{ id: "bash-sandbox", config: { timeoutMs: 1 } }] }, "timed out"],
};

test("pinned output hides no change to a dsh session", async () => {
  // dsh's sandbox hides /tmp.
  vi.stubEnv("TMPDIR", "/var/tmp");
  const machine = tempFolder();
  const project = createProject({
    "shout.js": plugin("text.toUpperCase()"),
    "frame.js": plugin("`<output>${text}</output>`"),
  });
  const shop = {
    "notes.txt": "one\n",
    probe: `#!/bin/sh\necho "$(cat ${machine}/name) in $MODE mode"; exit $(cat ${machine}/code)`,
  };
  writeFiles(project.path("shop"), shop);
  writeFiles(project.path("edited"), { ...shop, "notes.txt": "two\n" });
  writeFiles(project.path("added"), { ...shop, "more.txt": "" });
  writeFiles(project.root, { "bin/mine": "#!/bin/sh\necho first" });
  writeFiles(machine, { name: "here", code: "0" });
  const script = [...["ls; cat notes.txt; seq 1000", "./probe", "mine"].map(tools.dsh.shell), "Done."];
  const writeCases = (cases) =>
    project.write(
      "a.bench-case.ts",
      `${PRELUDE}
      const PATH = ${JSON.stringify(project.path("bin"))} + ":" + process.env.PATH;
      for (const [id, [options, { env = { MODE: "fast" }, ...harness }]] of Object.entries(${JSON.stringify(cases)}))
        benchCase(id, { prompt: "Go", script: ${JSON.stringify(script)}, workspaceTemplate: "shop", ...options,
          harness: cli("dsh", { ...harness, env: { ...env, PATH } }) });`,
    );
  const replay = async (cases) => {
    const cassette = project.json("cassettes/same.json");
    for (const id of Object.keys(cases))
      project.write(`cassettes/${id}.json`, JSON.stringify({ ...cassette, case: { ...cassette.case, id } }));
    writeCases(cases);
    await project.vitest();
    const results = project
      .report()
      .cases.map(({ id, status, failureClass, trials }) => [id, `${failureClass ?? status}: ${trials[0].message}`]);
    return Object.fromEntries(results);
  };
  const diverges = (shown) => expect.toSatisfy((text) => text.startsWith("divergence") && text.includes(shown), shown);

  const same = { same: [{}, {}] };
  writeCases(same);
  const recorded = await project.vitest([], { RETREAD_MODE: "record" });
  expect(recorded.exitCode, recorded.output).toBe(0);
  writeFiles(machine, { name: "elsewhere" });
  expect(await replay({ ...same, ...MUTATIONS })).toEqual({
    same: "passed: undefined",
    ...Object.fromEntries(Object.entries(MUTATIONS).map(([id, [, , shown]]) => [id, diverges(shown)])),
  });

  writeFiles(project.root, { "bin/mine": "#!/bin/sh\necho second" });
  expect(await replay(same)).toEqual({ same: diverges("+ second") });
  writeFiles(machine, { code: "3" });
  expect(await replay(same)).toEqual({ same: diverges("exit code: 3") });
});
