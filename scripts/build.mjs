// Checks the types and writes their declarations, bundles the code, and runs each step in `scripts/assets`, which adds
// a generated file to `dist`.
import { readdirSync, rmSync } from "node:fs";
import { execaSync } from "execa";
import { bundlePackage } from "./bundle-package.mjs";

rmSync("dist", { recursive: true, force: true });
execaSync("tsc", { stdio: "inherit", preferLocal: true });
await bundlePackage();
for (const step of readdirSync("scripts/assets")) await import(`./assets/${step}`);
