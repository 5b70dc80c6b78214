import { configError } from "../shared/errors.ts";
import { isObject } from "../shared/json.ts";
import { requireLazily } from "../shared/lazy.ts";
import { checkKeywords } from "./schema-keywords.ts";

/** The part of Standard Schema (zod, Valibot, ArkType) that Retread uses. */
export interface StandardSchema<T> {
  readonly "~standard": { readonly validate: (value: unknown) => StandardResult<T> | Promise<StandardResult<T>> };
}

type StandardResult<T> =
  | { readonly value: T; readonly issues?: undefined }
  | { readonly issues: readonly { message: string; path?: readonly (PropertyKey | { key: PropertyKey })[] }[] };

/** A Standard Schema or a JSON Schema. */
export type ResultSchema<T> = StandardSchema<T> | Record<string, unknown>;

export type Validation<T> = { value: T } | { problem: string };

export function validatorOf<T>(schema: ResultSchema<T> | undefined): (value: unknown) => Validation<T> {
  if (schema === undefined) return (value) => ({ value: value as T });
  if (schema?.["~standard"]) return (value) => validateStandard(schema as StandardSchema<T>, value);
  if (!isObject(schema) || !["type", "$ref", "anyOf", "oneOf", "allOf", "properties"].some((key) => key in schema)) {
    throw configError("The schema must be a Standard Schema, such as zod's, or a JSON Schema with a `type`.");
  }
  checkKeywords(schema);
  const { Validator } = requireLazily<typeof import("@cfworker/json-schema")>("@cfworker/json-schema");
  const validator = new Validator(structuredClone(schema), "2020-12");
  return (value) => {
    const error = validator.validate(value).errors.at(-1);
    return error ? { problem: at(error.instanceLocation.split("/").slice(1), error.error) } : { value: value as T };
  };
}

function validateStandard<T>(schema: StandardSchema<T>, value: unknown): Validation<T> {
  const result = schema["~standard"].validate(value);
  if (result instanceof Promise) throw configError("The schema must be synchronous. Remove its async checks.");
  if (!result.issues) return { value: result.value };
  const problems = result.issues.map(({ path = [], message }) =>
    at(
      path.map((part) => String(typeof part === "object" ? part.key : part)),
      message,
    ),
  );
  return { problem: problems.join("; ") };
}

function at(path: string[], message: string): string {
  return path.length > 0 ? `${path.join(".")}: ${message}` : message;
}
