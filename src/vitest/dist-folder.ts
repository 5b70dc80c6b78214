import { createRequire } from "node:module";
import { join } from "node:path";

const manifest = createRequire(import.meta.url).resolve("vitest-retread/package.json");

/** This package's compiled code, written as Vite writes paths and with a final slash. */
export const distFolder = join(manifest, "../dist/").replaceAll("\\", "/");
