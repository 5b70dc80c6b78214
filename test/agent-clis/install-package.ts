// Installs the packed package as the guide's first page does. The test of the guide cannot: it has no registry in reach.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { pack } from "../package/pack.ts";
import { packedProject } from "./clis.mjs";

rmSync(dirname(packedProject), { recursive: true, force: true });
mkdirSync(packedProject, { recursive: true });
writeFileSync(join(packedProject, "package.json"), '{ "type": "module" }');
const tarball = await pack(dirname(packedProject));
await execa({ cwd: packedProject })`npm install --save-dev --prefer-offline --no-audit --no-fund vitest@4 ${tarball}`;
