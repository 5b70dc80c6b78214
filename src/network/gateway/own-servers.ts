// Finds out who listens on a loopback port. Only Linux tells.
import { readdirSync, readFileSync, readlinkSync } from "node:fs";

const LISTENING = "0A";

/** `own` if it is a program that has `token` in its environment, as all that a run starts have. */
export function listenerOn(port: number, token: string): "own" | "other" | "none" {
  if (process.platform !== "linux") return "other";
  const rows = ["tcp", "tcp6"].flatMap((table) => read(() => readFileSync(`/proc/net/${table}`, "utf8").split("\n")));
  const sockets = rows
    .map((row) => row.trim().split(/\s+/))
    .filter(([, local = "", , state]) => state === LISTENING && Number.parseInt(local.split(":")[1]!, 16) === port)
    .map((columns) => `socket:[${columns[9]}]`);
  if (sockets.length === 0) return "none";

  const holdsSocket = (pid: string): boolean =>
    read(() => readdirSync(`/proc/${pid}/fd`)).some((fd) =>
      sockets.includes(read(() => [readlinkSync(`/proc/${pid}/fd/${fd}`)])[0]!),
    );
  const isOwn = (pid: string): boolean =>
    read(() => [readFileSync(`/proc/${pid}/environ`)])[0]?.includes(token) === true;
  return readdirSync("/proc").some((pid) => /^\d+$/.test(pid) && isOwn(pid) && holdsSocket(pid)) ? "own" : "other";
}

/** A process may end at any moment, or be another user's. */
function read<T>(list: () => T[]): T[] {
  try {
    return list();
  } catch {
    return [];
  }
}
