import { configError } from "../shared/errors.ts";
import { isObject } from "../shared/json.ts";

const words = (list: string): string[] => list.split(/\s+/);

/** Keywords whose value is a schema or a list of them. */
const SCHEMAS = words(
  `additionalProperties propertyNames unevaluatedProperties items prefixItems additionalItems unevaluatedItems contains
  allOf anyOf oneOf not if then else contentSchema`,
);
/** Keywords whose value holds schemas by name. */
const NAMED_SCHEMAS = words("properties patternProperties definitions $defs dependencies dependentSchemas");

/** JSON Schema's keywords, with those that OpenAPI and Gemini add. */
export const KEYWORDS = new Set([
  ...SCHEMAS,
  ...NAMED_SCHEMAS,
  ...words(
    `type enum const title description default example examples format nullable deprecated readOnly writeOnly required
    minProperties maxProperties dependentRequired minContains maxContains minItems maxItems uniqueItems minLength
    maxLength pattern minimum maximum exclusiveMinimum exclusiveMaximum multipleOf contentEncoding contentMediaType
    discriminator propertyOrdering $id $ref $comment`,
  ),
]);

/** A validator ignores a keyword that it does not know, so a misspelt one would let anything through. */
export function checkKeywords(schema: unknown): void {
  if (Array.isArray(schema)) schema.forEach(checkKeywords);
  if (!isObject(schema)) return;
  for (const [key, value] of Object.entries(schema)) {
    if (SCHEMAS.includes(key)) checkKeywords(value);
    else if (NAMED_SCHEMAS.includes(key)) checkKeywords(Object.values(value ?? {}));
    else if (!KEYWORDS.has(key) && !/^(\$|x-|id$)/.test(key)) {
      throw configError(`The JSON Schema has the unknown keyword "${key}". Correct it, or start it with "x-".`);
    }
  }
}
