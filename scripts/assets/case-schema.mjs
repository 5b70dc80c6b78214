import { writeFileSync } from "node:fs";
import { bundleSource } from "../bundle-source.mjs";

const { caseFileJsonSchema } = await import(await bundleSource("src/cases/yaml/json-schema.ts"));
writeFileSync("dist/case.schema.json", `${JSON.stringify(caseFileJsonSchema(), null, 2)}\n`);
