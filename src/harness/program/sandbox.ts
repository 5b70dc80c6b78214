import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { withNetwork } from "../../network/context.ts";
import { builtFile } from "../../shared/built-file.ts";
import type { Gateway } from "../../network/gateway/gateway.ts";
import { configError } from "../../shared/errors.ts";
import type { ProcessResult } from "./run-process.ts";
import { findBubblewrap, mountsWith } from "./workdir.ts";

export const SANDBOX_CONFINEMENT = "bubblewrap: writes only to its own folders, network only to the gateway";

const MAX_SOCKET_PATH = 107;

export interface Sandbox {
  wrap(command: string[]): string[];
  /** Throws if the sandbox could not be made, in which case the program never started. */
  confirm(result: ProcessResult): void;
  close(): void;
}

/**
 * The sandbox has no network. The gateway reaches into it through a socket file in `folder`. The first of `writable` is
 * also at `workdir`.
 */
export async function openSandbox(
  gateway: Gateway,
  folder: string,
  writable: string[],
  workdir?: string,
): Promise<Sandbox> {
  const bwrap = findBubblewrap();
  const files = workdir ? mountsWith(writable[0]!, workdir, "--ro-bind") : ["--ro-bind", "/", "/"];
  const socket = join(folder, "gateway");
  if (Buffer.byteLength(socket) > MAX_SOCKET_PATH) {
    throw configError(`The sandbox's socket, ${socket}, has too long a path. Set TMPDIR to a shorter one.`);
  }
  const server = createServer({ allowHalfOpen: true }, (connection) => gateway.accept(connection));
  await withNetwork(null, () => once(server.listen(socket), "listening"));

  const confinement = [
    ["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"],
    // Root needs this one to make a user namespace, as a CLI's own sandbox does.
    process.getuid?.() === 0 ? ["--cap-add", "CAP_SETFCAP"] : [],
    [...files, "--dev", "/dev", "--proc", "/proc"],
    // A read-only mount does not stop a connection to a socket file, and the system's services keep theirs here.
    existsSync("/run") ? ["--tmpfs", "/run", "--ro-bind-try", "/run/current-system", "/run/current-system"] : [],
    ["--ro-bind", folder, folder],
    ...writable.map((path) => ["--bind", path, path]),
  ].flat();
  const relay = [process.execPath, builtFile("harness/program/sandbox-relay"), socket, String(gateway.port)];
  return {
    wrap: (command) => [bwrap, ...confinement, "--", ...relay, ...command],
    confirm({ exitCode, stderr }) {
      if (exitCode === 0 || !stderr.text.startsWith("bwrap:")) return;
      throw configError(
        `sandbox: true cannot be had here, so the program was not run.\n${stderr.text.trim()}\n` +
          "bubblewrap needs user namespaces, which a container or an AppArmor policy may forbid.",
      );
    },
    close: () => server.close(),
  };
}
