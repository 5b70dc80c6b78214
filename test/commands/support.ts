import { exec, execFileSync, execSync, spawn, spawnSync } from "node:child_process";
import { execa } from "execa";
import { tempFolder } from "../support/project.ts";
import { calls, createCase, toolLoop } from "../support/trial.ts";
import { writeFiles } from "./write-files.ts";

const shown = (code, stdout, stderr) => `${stdout}|${stderr}|${code}`;

function collect(child) {
  const output = ["", ""];
  child.stdout.on("data", (piece) => (output[0] += piece));
  child.stderr.on("data", (piece) => (output[1] += piece));
  return new Promise((resolve) => child.on("close", (code, signal) => resolve(shown(code ?? signal, ...output))));
}

/** The ways in which an agent runs a command. Each gives `stdout|stderr|exit code`. */
export const runners = {
  exec: (command, options) => collect(exec(command, options)),
  execSync(command, options) {
    const { status, stdout, stderr } = spawnSync(command, { shell: true, ...options });
    return shown(status, stdout, stderr);
  },
  "execSync, which throws": (command, options) => attempt(() => execSync(command, { stdio: "pipe", ...options })),
  "spawn of bash": (command, options) => collect(spawn("bash", ["-c", command], options)),
  async execa(command, options) {
    const { exitCode, stdout, stderr } = await execa(command, {
      shell: "bash",
      reject: false,
      stripFinalNewline: false,
      ...options,
    });
    return shown(exitCode, stdout, stderr);
  },
  argv: (command, options) => collect(spawn(command.split(" ")[0], command.split(" ").slice(1), options)),
  "argv, in sync": (command, options) =>
    attempt(() => execFileSync(command.split(" ")[0], command.split(" ").slice(1), { stdio: "pipe", ...options })),
};

function attempt(run) {
  try {
    return shown(0, run(), "");
  } catch ({ status, stdout, stderr }) {
    return shown(status, stdout, stderr);
  }
}

export const agentWith =
  (run = runners.exec, options = {}) =>
  ({ workspace }) =>
    toolLoop({ bash: ({ command }) => run(command, { cwd: workspace, ...options }) });

/**
 * A case in which the model runs `commands`. Its template has `./probe`, which prints what differs between machines, and
 * `machine(text, code)` sets that text and the probe's exit code.
 */
export function session(commands, options = {}) {
  const [outside, template] = [tempFolder(), tempFolder()];
  const machine = (text, code = 0) => writeFiles(outside, { text, code: String(code) });
  machine("here");
  writeFiles(template, {
    probe: `#!/bin/sh\necho >> ${outside}/runs; cat ${outside}/text; exit $(cat ${outside}/code)\n`,
    "notes.txt": "one\n",
  });
  const script = [
    ...commands.map((command) => (typeof command === "string" ? calls("bash", { command }) : command)),
    "Done.",
  ];
  return { ...createCase({ script, workspaceTemplate: template, ...options }), machine, outside, template };
}

export const resultsOf = ({ trajectory }) => trajectory.toolCalls.map(({ result }) => result);
