import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { execa } from "execa";
import { onTestFinished } from "vitest";

export const repo = resolve(import.meta.dirname, "../..");

/** A `vitest.config.ts` whose only project is `agentEvals(<options>)`. */
export const config = (options = "") => `
  import { agentEvals } from "vitest-retread/config";
  export default { test: { projects: [agentEvals(${options})] } };`;

/** An empty folder that is removed when the current test ends. */
export function tempFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "retread-test-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** A throwaway project that uses the built package and this repository's development dependencies. */
export function createProject(files = {}) {
  const parent = tempFolder();
  const root = join(parent, "project");
  mkdirSync(join(root, "node_modules"), { recursive: true });
  mkdirSync(join(parent, "tmp"));
  symlinkSync(join(repo, "node_modules"), join(parent, "node_modules"));
  symlinkSync(repo, join(root, "node_modules/vitest-retread"));

  const path = (file) => join(root, file);
  const read = (file) => readFileSync(path(file), "utf8");
  const write = (file, content) => {
    mkdirSync(dirname(path(file)), { recursive: true });
    writeFileSync(path(file), content);
  };
  /** Starts a Node script in the project, with nothing of this process's environment but PATH. */
  const spawn = (script, args, env = {}, options = {}) =>
    execa(process.execPath, [script, ...args], {
      cwd: root,
      env: { PATH: process.env.PATH, HOME: parent, TMPDIR: join(parent, "tmp"), NO_COLOR: "1", ...env },
      extendEnv: false,
      reject: false,
      all: true,
      stdin: "ignore",
      ...options,
    });
  const finish = async (child) => {
    const { exitCode, all, stdout } = await child;
    return { exitCode, stdout, output: stripVTControlCharacters(all) };
  };
  const vitestBin = join(repo, "node_modules/vitest/vitest.mjs");
  const retreadBin = join(repo, "dist/src/cli/bin.js");

  const defaults = { "package.json": '{ "type": "module" }', "vitest.config.ts": config() };
  for (const [file, content] of Object.entries({ ...defaults, ...files })) write(file, content);

  return {
    root,
    path,
    read,
    write,
    spawn,
    vitestBin,
    retreadBin,
    exists: (file) => existsSync(path(file)),
    json: (file) => JSON.parse(read(file)),
    edit(file, from, to) {
      const edited = read(file).replace(from, to);
      if (edited === read(file)) throw new Error(`${file} does not contain ${from}`);
      write(file, edited);
    },
    report: () => JSON.parse(read(".retread/report.json")),
    vitest: (args = [], env = {}) => finish(spawn(vitestBin, ["run", "--project", "agent-evals", ...args], env)),
    retread: (args, env = {}) => finish(spawn(retreadBin, args, env)),
  };
}
