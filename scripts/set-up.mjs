// Lets `npm start` and `npm test` work on a fresh clone. Installing also builds, through `prepare`.
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";

execSync(existsSync("node_modules/vitest") ? "npm run --silent build" : "npm ci", { stdio: "inherit" });
