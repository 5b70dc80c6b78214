// Derives the schema of a YAML value from the schema of the same value in TypeScript.
import * as z from "zod/mini";
import { pattern, prosePattern } from "../../../matchers/support/arguments.ts";
import { anyObject, nameOrRegExp, nonBlankText, regExp, textOrRegExp } from "../../shared/schemas.ts";
import * as yaml from "./values.ts";

type Schema = z.ZodMiniType;

/** The values that YAML writes in a way of its own. */
const SPELLINGS = new Map<z.core.$ZodType, Schema>([
  [pattern, yaml.pattern],
  [prosePattern, yaml.prose],
  [textOrRegExp, yaml.prose],
  [nameOrRegExp, yaml.name],
  [regExp, yaml.regExp],
  // A block of text ends in a line break.
  [nonBlankText, z.string().check(z.trim(), z.minLength(1))],
  [anyObject, z.record(z.string(), z.unknown())],
]);

/** `schema` as YAML writes it. Forms and fields that only code can give, such as functions, are left out. */
export function inYaml(schema: z.core.$ZodType): Schema {
  const derived = derive(schema);
  if (!derived) throw new Error("Only code can give this value, so it has no YAML form. Make it optional.");
  return derived;
}

/** The fields of an object's schema as YAML writes them. */
export function fieldsInYaml(shape: z.core.$ZodShape): Record<string, Schema> {
  const fields = Object.entries(shape).map(([key, member]) => [key, derive(member)] as const);
  return Object.fromEntries(fields.filter((entry): entry is [string, Schema] => entry[1] !== undefined));
}

function derive(schema: z.core.$ZodType): Schema | undefined {
  const spelling = SPELLINGS.get(schema);
  if (spelling) return spelling;
  const { def } = (schema as z.core.$ZodTypes)._zod;
  const withParts = (parts: object): Schema | undefined =>
    Object.values(parts).includes(undefined) ? undefined : (z.clone(schema, { ...def, ...parts }) as Schema);

  switch (def.type) {
    case "custom":
      return undefined;
    case "readonly":
      return derive(def.innerType);
    case "optional":
      return withParts({ innerType: derive(def.innerType) });
    case "array":
      return withParts({ element: derive(def.element) });
    case "record":
      return withParts({ valueType: derive(def.valueType) });
    case "tuple":
      return withParts({ items: def.items.map(inYaml) });
    case "pipe":
      return withParts({ in: derive(def.in), out: derive(def.out) });
    case "object":
      return withParts({ shape: fieldsInYaml(def.shape) });
    case "union": {
      const options = def.options.flatMap((option) => derive(option) ?? []);
      return options.length > 1 ? withParts({ options }) : options[0];
    }
    default:
      return schema as Schema;
  }
}
