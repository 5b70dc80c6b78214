import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { networkInterfaces, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { installFolder } from "./clis.mjs";

/**
 * Starts this process again in a network namespace that has only loopback, with an empty environment and a fresh home,
 * and exits when it does. No CLI that a test starts can then find a key or reach a provider.
 */
export function isolate() {
  if (process.env.RETREAD_ISOLATED) return assertIsolated();
  if (Number.parseInt(process.versions.node) < 24) throw new Error("dsh and Pi are tested on Node 24 or later.");
  const home = mkdtempSync(join(tmpdir(), "retread-home-"));
  const env = {
    RETREAD_ISOLATED: "1",
    RETREAD_CLI_DIR: installFolder,
    RETREAD_OTHER_NODE: process.env.RETREAD_OTHER_NODE,
    HOME: home,
    PATH: `${dirname(process.execPath)}:/usr/sbin:/usr/bin:/sbin:/bin`,
  };
  const again = [process.execPath, ...process.argv.slice(1)];
  const args = ["-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh", ...again];
  const { status, error } = spawnSync("unshare", args, { env, stdio: "inherit" });
  rmSync(home, { recursive: true, force: true });
  if (error) throw error;
  process.exit(status ?? 1);
}

export function assertIsolated() {
  const addresses = Object.values(networkInterfaces()).flat();
  if (!process.env.RETREAD_ISOLATED || addresses.some(({ internal }) => !internal)) {
    throw new Error("Agent CLIs run only in a loopback-only network namespace. Use: npm run test:harnesses");
  }
}
