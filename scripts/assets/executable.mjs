import { chmodSync, existsSync } from "node:fs";

if (existsSync("dist/src/cli/bin.js")) chmodSync("dist/src/cli/bin.js", 0o755);
