// Compiles the source, then runs each step in `scripts/assets`, which adds a generated file to `dist`.
import { readdirSync, rmSync } from "node:fs";
import { execaSync } from "execa";

rmSync("dist", { recursive: true, force: true });
execaSync("tsc", { stdio: "inherit", preferLocal: true });
for (const step of readdirSync("scripts/assets")) await import(`./assets/${step}`);
