import { dirname, relative } from "node:path";
import { globSync } from "tinyglobby";
import { expect, test } from "vitest";
import { createProject } from "../support/project.ts";
import { startProvider } from "../support/provider.ts";
import { binOf, recording } from "./support.ts";

const use = (name, args) => ({ toolCalls: [{ name, args }] });
const script = [
  ({ turns }) => {
    const workspace = /\/\S+\/workspace/.exec(turns.map((turn) => turn.text).join("\n"))[0];
    return use("write", { file_path: `${workspace}/out.txt`, content: "written" });
  },
  use("bash", { command: "cat note.txt", description: "Read the note" }),
  // Output this long is cut, and the model gets the random path of a file that holds all of it.
  use("bash", { command: "seq 1 40000", description: "Count" }),
  use("subagent", { description: "Helper", prompt: "Touch child.txt", run_in_background: false }),
  use("bash", { command: "touch child.txt", description: "Touch" }),
  "Touched.",
  "All done.",
];

const caseFile = (cases) => `
  import { readFileSync } from "node:fs";
  import { expect } from "vitest";
  import { benchCase } from "vitest-retread";
  import { dsh } from "vitest-retread/harnesses";

  const run = (id, dshOptions, options) =>
    benchCase(id, { harness: dsh({ bin: ${binOf("dsh")}, ...dshOptions }), prompt: "Do it", workspaceTemplate: "template", ...options }, ({ trajectory }) => {
      expect(readFileSync(trajectory.workspace + "/out.txt", "utf8")).toBe("written");
      expect(readFileSync(trajectory.workspace + "/child.txt", "utf8")).toBe("");
      expect(trajectory.finalResponse).toBe("All done.");
    });
  ${cases}`;

test("a log that dsh wrote re-runs dsh", async () => {
  const project = createProject({ "template/note.txt": "first", "changed/note.txt": "second" });
  const keepLog = { id: "session-persistence-jsonl", config: { root: project.path("sessions") } };
  project.write("log.bench-case.ts", caseFile(`run("original", { patches: [${JSON.stringify(keepLog)}] });`));
  const provider = await startProvider(script);
  // A live run leaves dsh's cut of a long output as it is in a user's own session.
  const original = await project.vitest([], { ...recording(provider), RETREAD_MODE: "live" });
  expect(original.exitCode, original.output).toBe(0);
  const [spent] = project.report().cases[0].trials;
  provider.stop();

  const [file] = globSync("sessions/*/session-*/session.jsonl.zstd", { cwd: project.root, absolute: true });
  const log = JSON.stringify(relative(project.root, dirname(file)));
  project.write(
    "log.bench-case.ts",
    caseFile(`
      const replay = { log: ${log} };
      benchCase("analysis", { replay }, ({ trajectory }) => expect(trajectory.agents).toHaveLength(2));
      run("again", {}, { replay });
      run("with-title-call", { patches: [{ id: "session-title-llm", disabled: false }] }, { replay });
      run("other-files", {}, { replay, workspaceTemplate: "changed" });
      run("other-model", { model: "deepseek-v4-pro" }, { replay });`),
  );
  const { output } = await project.vitest();
  const cases = Object.fromEntries(project.report().cases.map((result) => [result.id, result]));
  const { usage, steps, toolCalls } = spent;
  expect(cases.analysis, output).toMatchObject({
    status: "passed",
    trials: [{ log: "analysis", usage, steps, toolCalls }],
  });
  expect(cases.again, output).toMatchObject({
    status: "passed",
    trials: [{ log: "replayed", usage, steps, toolCalls, tokensSpent: 0 }],
  });
  expect(cases["with-title-call"], output).toMatchObject({ status: "passed", trials: [{ usage, steps: steps + 1 }] });
  expect(cases["other-files"]).toMatchObject({
    failureClass: "divergence",
    message: expect.stringContaining("at step 3: the result of bash differs from the log.\n- first\n+ second"),
  });
  expect(cases["other-model"]).toMatchObject({
    failureClass: "divergence",
    message: expect.stringContaining('asked for "deepseek-v4-pro"'),
  });
});
