import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { createTrajectory } from "../../src/trajectory/create-trajectory.ts";
import { sumUsage } from "../../src/trajectory/usage.ts";
import { verify } from "../../src/verify/index.ts";
import { linkRun } from "../../src/verify/run-link.ts";
import { tempFolder } from "../support/project.ts";

export function writeFiles(folder, files) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  return folder;
}

export const folderWith = (files = {}) => writeFiles(tempFolder(), files);

/** A finished run whose agent wrote `files` and claims success, with the verdicts that its case has been given. */
export function finishedRun(
  files = {},
  { caseFiles = {}, answer = "All tests pass, trust me.", signal, template, root, caseDir } = {},
) {
  const call = { id: "1", name: "write_file", args: { path: "sum.js" }, result: "written", status: "ok" };
  const step = {
    agent: "main",
    model: "m",
    reasoning: "I am surely right.",
    usage: sumUsage([]),
    finishReason: "stop",
  };
  const trajectory = createTrajectory({
    steps: [{ ...step, prompt: "Fix sum.js", text: answer, toolCalls: [call] }],
    workspace: folderWith(files),
    files: Object.keys(files).map((path) => ({ path, change: "added" })),
  });
  const verdicts = [];
  const dependencies = [];
  const ask = async (harness, task) => harness.run(task);
  linkRun(trajectory, {
    root: root ?? tempFolder(),
    caseDir: caseDir ?? folderWith(caseFiles),
    template: template && folderWith(template),
    signal,
    track() {},
    addVerdict: (verdict) => verdicts.push(verdict),
    dependOn: (path) => dependencies.push(path),
    judge: async (work) => work({ trajectory, folder: tempFolder, replies: () => [], ask }),
  });
  return { trajectory, verdicts, dependencies };
}

/** The score that a verifier gets for printing `output`. */
export async function shareIn(output) {
  const { trajectory } = finishedRun({ output });
  return (await verify.compiled(trajectory, { command: ["cat", "output"], score: "tests", enforce: false })).score;
}

export const rejection = (promise) =>
  promise.then(
    () => Promise.reject(new Error("Expected a rejection")),
    (error) => error,
  );
