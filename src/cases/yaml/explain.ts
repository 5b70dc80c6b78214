import type * as z from "zod/mini";
import { type Problem, validate, type Vocabulary } from "../../shared/options.ts";
import { child, lineAt, type Report, toValue, type Tree } from "./tree.ts";

const YAML: Vocabulary = { key: "field", object: "a mapping", null: "empty" };

/** Parses a tree, and reports each problem at its line. */
export function parseTree<T>(schema: z.ZodMiniType<T>, tree: Tree, report: Report): T | undefined {
  const { data, problems } = validate(schema, toValue(tree), YAML);
  // A number from a placeholder counts as text where only text will do.
  const filled = problems.filter(needsQuotes).flatMap(({ path }) => {
    const at = path.reduce<Tree | undefined>(child, tree);
    return at && "value" in at && at.filled && typeof at.value !== "string" ? [at] : [];
  });
  for (const leaf of filled) leaf.value = leaf.text;
  if (filled.length > 0) return parseTree(schema, tree, report);

  for (const problem of problems) {
    const { path, key, message } = problem;
    const place = path.filter((part) => typeof part === "string").join(".");
    const line = lineAt(tree, key === undefined ? path : [...path, key]);
    report(line, `${place && `${place}: `}${message}${needsQuotes(problem) ? " Put it in quotes." : ""}`);
  }
  return data;
}

function needsQuotes({ message, input }: Problem): boolean {
  return message.startsWith("must be text") && (typeof input === "number" || typeof input === "boolean");
}
