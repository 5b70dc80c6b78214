import { join } from "node:path";
import { loadCases } from "../../src/cases/yaml/load-cases.ts";
import { repo } from "../support/project.ts";

export const head = "id: a\nharness: pi\nprompt: Hi\n";
export const load = (text) => loadCases(join(repo, "examples/yaml-suite/a.bench-case.yaml"), text);
export const problems = (text) =>
  load(text)
    .problems.map(({ line, message }) => `${line}: ${message}`)
    .join("\n");
