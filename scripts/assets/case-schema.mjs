import { writeFileSync } from "node:fs";
import { bundleSource } from "../bundle-source.mjs";
import { addDescriptions } from "../jsdoc-descriptions.mjs";

const { caseFileJsonSchema } = await import(await bundleSource("src/cases/yaml/json-schema.ts"));
const schema = caseFileJsonSchema();
addDescriptions(schema);
writeFileSync("dist/case.schema.json", `${JSON.stringify(schema, null, 2)}\n`);
