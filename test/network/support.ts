import { execFile, fork, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll } from "vitest";
// The query gives a second authority, of which the gateway knows nothing.
import { authorityCertificate, credentialsFor } from "../../src/network/gateway/authority.ts?world";
import { withNetwork } from "../../src/network/context.ts";

/** Loopback servers for one test file. `take()` gives what they have been sent since it was last called. */
export async function startWorld() {
  const folder = mkdtempSync(join(tmpdir(), "retread-world-"));
  const [ca, caFile, repository] = [authorityCertificate(), join(folder, "ca.pem"), join(folder, "shop.git")];
  writeFileSync(caFile, ca);
  const child = fork(join(import.meta.dirname, "world.mjs"), { execArgv: [] });
  const ask = async (message) => (child.send(message), (await once(child, "message"))[0]);
  const urls = await ask({ credentials: credentialsFor("127.0.0.1"), repository });
  afterAll(() => {
    child.kill();
    rmSync(folder, { recursive: true });
  });
  return { ...urls, ca, caFile, repository, take: () => ask("take") };
}

/** What a program prints, when it is given only `env` and a PATH. */
export async function output(file, args, env = {}, options = {}) {
  const { stdout } = await promisify(execFile)(file, args, { env: { PATH: process.env.PATH, ...env }, ...options });
  return stdout.trim();
}

export const node = (code, env) => output(process.execPath, ["--input-type=module", "-e", code], env);

/** Whether a program is here. Under CI it has to be. */
export function has(file, ...args) {
  return Boolean(process.env.RETREAD_TEST_ALL) || withNetwork(null, () => spawnSync(file, args).status === 0);
}
