import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { findProgram } from "../../src/harness/program/find-program.ts";
import { builtFile } from "../../src/shared/built-file.ts";
import { runProgram } from "../../src/verify/run-program.ts";
import { tempFolder } from "../support/project.ts";

test("a program is found on the given path or from the given folder, and nowhere else", () => {
  const folder = tempFolder();
  writeFileSync(join(folder, "agent"), "", { mode: 0o755 });
  writeFileSync(join(folder, "notes"), "", { mode: 0o644 });
  expect(findProgram("agent", "/", `:${folder}`)).toBe(join(folder, "agent"));
  expect(findProgram("./agent", folder)).toBe(join(folder, "agent"));
  expect([findProgram("agent", folder), findProgram("sh", folder), findProgram("notes", "/", folder)]).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
});

test("a verifier whose output was cut has no exit code, so it cannot pass", async () => {
  const cwd = tempFolder();
  const run = await runProgram({ command: "head -c 110000000 /dev/zero", cwd, baseDir: cwd, timeoutSec: 60 });
  expect([run.exitCode, run.timedOut, run.problem]).toEqual([undefined, false, undefined]);
});

test.runIf(process.platform === "linux")(
  "a watchdog that was never told the root ends the marked processes alone",
  async () => {
    const [marked, other] = [tempFolder(), tempFolder()].map((HOME) => {
      const child = spawn("sleep", ["60"], { env: { PATH: process.env.PATH, HOME } });
      onTestFinished(() => void child.kill());
      return { HOME, child };
    });
    const exited = once(marked.child, "exit");
    await execa(process.execPath, [builtFile("harness/program/end-orphans"), marked.HOME]);
    expect(await exited).toEqual([null, "SIGKILL"]);
    expect(other.child.signalCode).toBeNull();
  },
);
