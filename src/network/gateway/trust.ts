// Programs trust the gateway's authority through their variables alone. No store on the machine is changed.
import { accessSync, constants, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { requireLazily } from "../../shared/lazy.ts";
import { authorityCertificate } from "./authority.ts";
import { CA_VARIABLES, EXTRA_CA } from "../children/link.ts";

/** Of Debian, Red Hat, SUSE, and Alpine and macOS. */
const SYSTEM_BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/ssl/cert.pem",
];

const folders = new Set<string>();
let removesAtExit = false;

/** The authorities that a program with these variables would trust without Retread, as PEM. */
export function trustedBy(env: NodeJS.ProcessEnv): string {
  const own = contentOf(CA_VARIABLES.map((name) => env[name]));
  const usual = contentOf([SYSTEM_BUNDLES.find(existsSync)]);
  return [usual || nodeRoots(), own, contentOf([env[EXTRA_CA]])].join("\n");
}

export function nodeRoots(): string {
  return requireLazily<typeof import("node:tls")>("node:tls").rootCertificates.join("\n");
}

export function contentOf(paths: (string | undefined)[]): string {
  return [...new Set(paths)].flatMap((path) => (path && existsSync(path) ? readFileSync(path, "utf8") : [])).join("\n");
}

/** Writes a folder with the program's own authorities and the gateway's, for `trustVariables`. */
export function writeTrust(env: NodeJS.ProcessEnv, trusted: string): string {
  const folder = mkdtempSync(join(visibleTemp(), "retread-trust-"));
  folders.add(folder);
  if (!removesAtExit) process.once("exit", () => folders.forEach(removeTrust));
  removesAtExit = true;
  writeFileSync(join(folder, "all.pem"), `${authorityCertificate()}${trusted}`);
  writeFileSync(join(folder, "extra.pem"), `${authorityCertificate()}${contentOf([env[EXTRA_CA]])}`);
  return folder;
}

/** Agents' sandboxes give a command a `/tmp` of its own, where it would find no certificates. */
function visibleTemp(): string {
  try {
    accessSync("/var/tmp", constants.W_OK);
    return "/var/tmp";
  } catch {
    return tmpdir();
  }
}

export function removeTrust(folder: string): void {
  folders.delete(folder);
  rmSync(folder, { recursive: true, force: true });
}
