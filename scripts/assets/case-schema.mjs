import { writeFileSync } from "node:fs";
import { caseFileJsonSchema } from "../../dist/src/cases/yaml/json-schema.js";

writeFileSync("dist/case.schema.json", `${JSON.stringify(caseFileJsonSchema(), null, 2)}\n`);
