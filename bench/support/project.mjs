import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { repo } from "./set-up.mjs";

export const RETREAD_CONFIG = `
import { agentEvals } from "vitest-retread/config";
export default { test: { projects: [agentEvals()] } };`;

/** A project that holds `files` and, in `lib`, the code of `bench/project`. An object is written as JSON. */
export function createProject({ folder, env: variables }, files) {
  const root = mkdtempSync(join(folder, "project-"));
  const path = (file) => join(root, file);
  const json = (file) => JSON.parse(readFileSync(path(file), "utf8"));
  const write = (file, content) => {
    mkdirSync(dirname(path(file)), { recursive: true });
    writeFileSync(path(file), typeof content === "string" ? content : JSON.stringify(content));
  };
  cpSync(join(repo, "bench/project"), path("lib"), { recursive: true });
  for (const [file, content] of Object.entries({
    "package.json": { type: "module" },
    "vitest.config.mjs": "export default {};",
    ...files,
  })) {
    write(file, content);
  }

  /** Starts a Node script. Only PATH is inherited, so no real key or base URL can take part. */
  const spawn = (args, env) =>
    execa(process.execPath, args, {
      cwd: root,
      env: { PATH: process.env.PATH, HOME: root, NO_COLOR: "1", ...variables, ...env },
      extendEnv: false,
      reject: false,
      all: true,
      stdin: "ignore",
    });
  const spawnVitest = (args, env) =>
    spawn(
      [join(repo, "node_modules/vitest/vitest.mjs"), ...args, "--reporter=dot", "--reporter=./lib/timing-reporter.mjs"],
      env,
    );

  return {
    path,
    json,
    write,
    spawn,
    spawnVitest,
    /** Runs Vitest, and returns the milliseconds from the start of the first test to the end of the last. */
    async vitest({ args = [], env, exitCode = 0, watcher } = {}) {
      rmSync(path("timing.json"), { force: true });
      const child = spawnVitest(["run", ...args], env);
      await Promise.all([succeed(child, exitCode), watcher?.(child)]);
      const { spanMs, passed, total } = json("timing.json");
      if (exitCode === 0 && passed < total) throw new Error(`Only ${passed} of ${total} tests ran in ${root}.`);
      return spanMs;
    },
    retread: (args, exitCode = 0, env = {}) =>
      succeed(
        spawn(
          [
            join(
              folder,
              "node_modules/vitest-retread",
              json("../node_modules/vitest-retread/package.json").bin.retread,
            ),
            ...args,
          ],
          env,
        ),
        exitCode,
      ),
    bytesIn: (name) =>
      readdirSync(path(name), { recursive: true })
        .map((file) => statSync(join(root, name, file)))
        .reduce((sum, stats) => sum + (stats.isFile() ? stats.size : 0), 0),
  };
}

/** Waits for a process, and refuses to count a run that went wrong. */
export async function succeed(child, wanted = 0) {
  const { exitCode, all, command } = await child;
  if (exitCode !== wanted) throw new Error(`${command} exited with ${exitCode}, not ${wanted}:\n${all.slice(-3000)}`);
  return all;
}

/** A contender that is timed from the start of the process to its end. */
export const wholeProcess = (project, options) => async () => {
  await project.vitest(options);
};
