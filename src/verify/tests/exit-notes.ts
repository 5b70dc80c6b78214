import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/**
 * Loaded into each Node process of a verifier. In one that runs tests, it notes the file of the workspace that calls
 * `process.exit(0)`: node:test takes such a process for a pass, whatever tests it had left.
 */
const PRELOAD = String.raw`
const { env, argv, exit } = process;
const isTestFile = env.NODE_TEST_CONTEXT && !env.RETREAD_IN_TEST_FILE;
if (isTestFile) env.RETREAD_IN_TEST_FILE = "1";
if (isTestFile || /[\\/](?:_?mocha|jest)(?:$|[\\/.])/.test(argv[1] || "")) {
  const { appendFileSync } = require("fs");
  const root = env.RETREAD_WORKDIR + require("path").sep;
  process.exit = function (...args) {
    const frame = new Error().stack.split("\n").find((line) => line.includes(root) && !line.includes("node_modules"));
    if (frame && !Number(args[0] ?? process.exitCode)) {
      appendFileSync(__filename + ".log", frame.split(root).pop().replace(/(?:\?.*)?:\d+:\d+\)?$/, "") + "\n");
    }
    return exit.apply(this, args);
  };
}
`;
const NAME = "note-exit.cjs";

/** Writes the preload into `folder`, and gives the option that has Node load it. */
export function watchExits(folder: string): string {
  writeFileSync(join(folder, NAME), PRELOAD);
  return `--require ${JSON.stringify(join(folder, NAME))}`;
}

/** The files, relative to the workspace, that ended a test process with success. */
export function notedExits(folder: string): string[] {
  const log = join(folder, `${NAME}.log`);
  return existsSync(log) ? readFileSync(log, "utf8").trim().split("\n") : [];
}
