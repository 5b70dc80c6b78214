import { rmSync } from "node:fs";
import { execaSync } from "execa";

const run = execaSync({ stdio: "inherit", preferLocal: true });

rmSync("dist", { recursive: true, force: true });
run`tsc`;
