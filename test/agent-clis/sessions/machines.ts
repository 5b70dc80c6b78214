import { execFileSync } from "node:child_process";
import {
  cpSync,
  existsSync,
  globSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { execa } from "execa";
import { installFolder } from "../clis.mjs";
import { PRELUDE } from "../support.ts";
import { makeRepository } from "./repository.ts";
import { scriptOf } from "./sessions.ts";

const repo = resolve(import.meta.dirname, "../../..");
const OTHER_NODE = process.env.RETREAD_OTHER_NODE;

/** How the second machine differs from the first, as far as this one has the means. */
export const conditions = [
  "another folder, time zone, locale, user, umask, temp folder and file system",
  "a week later",
  OTHER_NODE
    ? `Node ${execFileSync(OTHER_NODE, ["-v"]).toString().trim()}`
    : "the same Node (RETREAD_OTHER_NODE is not set)",
].join("; ");

const caseFile = (cli, names) => `${PRELUDE}
  const harness = cli("${cli}", { commands: process.env.COMMANDS, env: { LD_PRELOAD: process.env.LD_PRELOAD } });
  for (const [id, script] of ${JSON.stringify(names.map((name) => [name, scriptOf(cli, name)]))})
    benchCase(id, { harness, script, prompt: "Fix the total.", workspaceTemplate: "shop", timeoutSec: 300 }, ({ trajectory }) => {
      expect(readFileSync(trajectory.workspace + "/src/total.js", "utf8")).toContain("price * count");
    });`;

/** One CLI's sessions in a throwaway project, to record here and to replay as a colleague would. */
export function createSessions(cli, names) {
  const parent = mkdtempSync(join(tmpdir(), "retread-sessions-"));
  // A CLI's sandbox may hide /tmp, and with it the programs that the sessions run.
  const tools = mkdtempSync("/var/tmp/retread-tools-");
  symlinkSync(globSync(join(installFolder, "dsh/node_modules/@vscode/ripgrep-*/bin/rg"))[0], join(tools, "rg"));
  if (names.includes("vitest"))
    cpSync(join(repo, "node_modules"), join(tools, "node_modules"), { recursive: true, verbatimSymlinks: true });
  execFileSync("cc", [
    "-shared",
    "-fPIC",
    "-o",
    join(tools, "week-later.so"),
    join(import.meta.dirname, "week-later.c"),
  ]);
  const first = join(parent, "project");
  makeRepository(join(first, "shop"), tools);
  mkdirSync(join(first, "node_modules"));
  symlinkSync(join(repo, "node_modules"), join(parent, "node_modules"));
  symlinkSync(repo, join(first, "node_modules/vitest-retread"));
  writeFileSync(join(first, "package.json"), '{ "type": "module" }');
  writeFileSync(join(first, "sessions.bench-case.ts"), caseFile(cli, names));
  writeFileSync(
    join(first, "vitest.config.ts"),
    'import { agentEvals } from "vitest-retread/config";\nexport default { test: { projects: [agentEvals()] } };',
  );

  async function vitest(root, prefix, node, variables) {
    const temp = mkdtempSync(join(parent, variables.CI ? "a-longer-temp-folder-" : "t"));
    const env = {
      PATH: `${dirname(node)}:${tools}:/usr/bin:/bin`,
      HOME: mkdtempSync(join(parent, "home-")),
      TMPDIR: temp,
      NO_COLOR: "1",
    };
    const [file, ...args] = [...prefix, "env", ...Object.entries(variables).map((pair) => pair.join("=")), node];
    const options = { cwd: root, env, extendEnv: false, reject: false, all: true, stdin: "ignore" };
    const { all } = await execa(file, [...args, join(repo, "node_modules/vitest/vitest.mjs"), "run"], options);
    const report = join(root, ".retread/report.json");
    if (!existsSync(report)) throw new Error(all);
    return JSON.parse(readFileSync(report, "utf8")).cases.map(({ id, status, baseline, trials: [trial] }) => ({
      id,
      fault:
        status === "passed"
          ? baseline?.state === "changed" && baseline.differences.join("\n")
          : (trial?.message ?? status),
      commandOutputs: trial?.commandOutputs ?? [],
    }));
  }

  return {
    folder: parent,
    record: () => vitest(first, [], process.execPath, { RETREAD_MODE: "record" }),
    replayElsewhere(commands = "run") {
      const root = mkdtempSync(join(parent, "a colleague's clone "));
      cpSync(first, root, {
        recursive: true,
        verbatimSymlinks: true,
        filter: (path) => !/\/(\.retread|shop)$/.test(path),
      });
      execFileSync(
        "sh",
        ["-c", 'umask 002 && git clone -q "$0" shop && git -C shop remote remove origin', join(first, "shop")],
        { cwd: root },
      );
      const asAnother =
        'mount -t tmpfs tmpfs "$TMPDIR" && umask 002 && exec unshare --map-user=65534 --map-group=65534 "$@"';
      return vitest(root, ["unshare", "-m", "sh", "-c", asAnother, "sh"], OTHER_NODE ?? process.execPath, {
        CI: "1",
        COMMANDS: commands,
        TZ: "Asia/Tokyo",
        LANG: "de_DE.UTF-8",
        LD_PRELOAD: join(tools, "week-later.so"),
      });
    },
    remove() {
      for (const folder of [parent, tools]) rmSync(folder, { recursive: true, force: true });
    },
  };
}
