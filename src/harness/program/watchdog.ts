import { spawn } from "node:child_process";
import { withNetwork } from "../../network/context.ts";
import { builtFile } from "../../shared/built-file.ts";

export interface Watchdog {
  /** Names the root of the tree. Until then, its processes are known only by their mark. */
  watch(pid: number): void;
  dismiss(): void;
}

/** Reads the root's id, then waits for a last line. If the input closes first, it runs its arguments. */
const SCRIPT = 'while read -r line; do [ "$line" = end ] && exit; pid=$line; done; exec "$@" $pid';

/**
 * Starts a shell that kills a process tree if this process dies, as on Ctrl-C or a kill. Start it before the tree, so
 * that there is no moment in which the tree is unwatched.
 */
export function startWatchdog(mark: string): Watchdog {
  const endOrphans = [process.execPath, builtFile("harness/program/end-orphans"), mark];
  const shell = withNetwork(null, () =>
    spawn("/bin/sh", ["-c", SCRIPT, "sh", ...endOrphans], {
      cwd: "/",
      env: {},
      detached: true,
      stdio: ["pipe", "ignore", "ignore"],
    }),
  );
  shell.on("error", () => {}).stdin?.on("error", () => {});
  return { watch: (pid) => shell.stdin?.write(`${pid}\n`), dismiss: () => shell.stdin?.end("end\n") };
}
