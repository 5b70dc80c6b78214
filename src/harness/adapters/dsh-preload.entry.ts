// Imported first by dsh, so that its search results and its cut of a long output are the same on every machine.
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { aroundSpawn } from "../../network/node-internals.ts";

/** dsh cuts an output to make room for the paths of the files that hold all of it, so those get one length everywhere. */
const FOLDER_LENGTH = 180;

aroundSpawn((request, spawn) => {
  const [name, first, ...rest] = request.args;
  const isUnsorted = name?.endsWith("/rg") && first === "--no-config" && !rest.includes("--sort=modified");
  return spawn(isUnsorted ? { ...request, args: [name!, first, "--sort=path", ...rest] } : request);
});

const { mkdtempSync } = fs;
fs.mkdtempSync = ((prefix: string, options?: fs.EncodingOption): string => {
  const kind = /\/dsh-(subprocess|spill)-$/.exec(String(prefix))?.[1];
  if (!kind) return mkdtempSync(prefix, options);
  // These files are named after the process.
  const taken = Buffer.byteLength(prefix) + (kind === "subprocess" ? String(process.pid).length : 0);
  return mkdtempSync(prefix + "0".repeat(Math.max(0, FOLDER_LENGTH - taken)), options);
}) as typeof mkdtempSync;
syncBuiltinESMExports();
