// Gives the JSON Schema of case files its descriptions, from the JSDoc that editors show for the same options in
// TypeScript.
import { resolve } from "node:path";
import { API } from "typescript/sync";

/** Adds a description to each field of `schema` that has none. */
export function addDescriptions(schema) {
  const api = new API({ cwd: process.cwd() });
  try {
    const [project] = api.createSnapshot({ openProjects: [resolve("tsconfig.json")] }).getProjects();
    describeSchema(schema.definitions, project);
  } finally {
    api.close();
  }
}

function describeSchema(definitions, { checker }) {
  const exportsOf = (file) => checker.getExportsOfModule(checker.getSymbolOfSourceFile(resolve(file)));
  const optionTypesIn = (file) =>
    exportsOf(file)
      .filter(({ name }) => name.endsWith("Options"))
      .map((symbol) => checker.getDeclaredTypeOfSymbol(symbol));
  const jsDocOf = (symbol) => checker.getDocumentationCommentOfSymbol(symbol).replace(/\s+/g, " ") || undefined;

  /** The members of a type, or of the alternatives or items that it is made of. */
  function membersOf(type) {
    if (type.isUnionType()) return type.getTypes().flatMap(membersOf);
    if (checker.isArrayLikeType(type)) return checker.getTypeArguments(type).flatMap(membersOf);
    return type.isObjectType() ? checker.getPropertiesOfType(type) : [];
  }

  function describe(node, types) {
    for (const part of [node.anyOf, node.oneOf, node.allOf, node.items].flat()) if (part) describe(part, types);
    if (!node.properties) return;
    const members = types.flatMap(membersOf);
    for (const [key, field] of Object.entries(node.properties)) {
      const named = members.filter(({ name }) => name === key);
      field.description ??= named.map(jsDocOf).find(Boolean);
      describe(
        field,
        named.map((member) => checker.getTypeOfSymbol(member)),
      );
    }
  }

  describe(definitions.case, optionTypesIn("src/cases/schema.ts"));
  describe(definitions.case.properties.verification, optionTypesIn("src/verify/index.ts"));
  describe(definitions.rubricJudge, optionTypesIn("src/verify/rubric-judge.ts"));
  describe(definitions.adapter, optionTypesIn("src/harness/index.ts"));
  for (const matcher of exportsOf("matchers/all.ts").filter(({ name }) => name in definitions)) {
    const [parameters] = checker.getTypeArguments(checker.getTypeOfSymbol(matcher));
    definitions[matcher.name].description = jsDocOf(matcher);
    describe(definitions[matcher.name], [parameters]);
  }
}
