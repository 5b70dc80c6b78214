import { isObject, textOrJson, tryParseJson } from "../../src/shared/json.ts";
import { type ResultSchema, type StandardSchema, validatorOf } from "../../src/verify/result-schema.ts";
import { Misuse } from "./arguments.ts";
import { plain, show } from "./show.ts";

export type Test = (actual: unknown) => boolean;

/** Which keys a value may have: at least the pattern's, exactly those, or at most those. */
export type Keys = "superset" | "exact" | "subset";

interface Asymmetric {
  asymmetricMatch(actual: unknown): boolean;
  inverse?: boolean;
}

/** The test that a pattern stands for. Lists match item by item, and objects key by key. */
export function compile(pattern: unknown, keys: Keys = "superset"): Test {
  if (pattern instanceof RegExp) return (actual) => actual !== undefined && textOrJson(actual).search(pattern) >= 0;
  if (isSchema(pattern)) return (actual) => problemWith(pattern, actual) === undefined;
  if (isAsymmetric(pattern)) return (actual) => pattern.asymmetricMatch(actual);
  if (typeof pattern === "function") return (actual) => answerOf(pattern(actual));
  if (typeof pattern !== "object" || pattern === null) return (actual) => actual === pattern;
  if (Array.isArray(pattern)) {
    const tests = pattern.map((item) => compile(item, keys));
    return (actual) =>
      Array.isArray(actual) && actual.length === tests.length && tests.every((test, index) => test(actual[index]));
  }
  if (!isRecord(pattern)) throw new Misuse(`a pattern is compared with JSON, so ${show(pattern)} can never match.`);
  const fields = Object.entries(pattern).map(([key, item]) => ({ key, test: compile(item, keys) }));
  return (actual) => {
    if (!isObject(actual)) return false;
    for (const { key, test } of fields) {
      const value = field(actual, key);
      if (!(value === undefined && keys === "subset") && !test(value)) return false;
    }
    return keys === "superset" || Object.keys(actual).every((key) => Object.hasOwn(pattern, key));
  };
}

export function anyOf(patterns: readonly unknown[]): Test {
  const tests = patterns.map((pattern) => compile(pattern));
  return (actual) => tests.some((test) => test(actual));
}

/** Like `compile`, for a value that travels as text: the pattern may also describe the JSON that the text holds. */
export function compileForText(pattern: unknown): Test {
  const test = compile(pattern);
  if (pattern instanceof RegExp) return test;
  if (typeof pattern === "string") return (actual) => test(textOrJson(actual));
  return (actual) => {
    const parsed = decoded(actual);
    if (parsed === actual || (typeof pattern === "function" && !isSchema(pattern))) return test(actual);
    return isAsymmetric(pattern) && pattern.inverse ? test(actual) && test(parsed) : test(actual) || test(parsed);
  };
}

/** Like `compileForText`, for prose: a string has only to occur in it. */
export function compileForProse(pattern: unknown): Test {
  if (typeof pattern !== "string") return compileForText(pattern);
  return (actual) => typeof actual === "string" && actual.includes(pattern);
}

/** The JSON that a text holds, or else the value itself. */
export function decoded(value: unknown): unknown {
  const parsed = typeof value === "string" ? tryParseJson(value) : undefined;
  return parsed === undefined ? value : parsed;
}

/** One line for each place where `actual` departs from the pattern. */
export function differences(pattern: unknown, actual: unknown, path: string, keys: Keys = "superset"): string[] {
  if (compile(pattern, keys)(actual)) return [];
  if (isSchema(pattern)) return [`${path}: ${problemWith(pattern, actual)}`];
  if (Array.isArray(pattern) && Array.isArray(actual) && pattern.length === actual.length) {
    return pattern.flatMap((item, index) => differences(item, actual[index], below(path, index), keys));
  }
  if (isRecord(pattern) && isObject(actual)) {
    const compared = { superset: pattern, exact: { ...pattern, ...actual }, subset: actual }[keys];
    return Object.keys(compared).flatMap((key) =>
      differences(field(pattern, key), field(actual, key), below(path, key), keys),
    );
  }
  const [wanted, got] = fromFirstChange(pattern, actual).map((side) => (side === undefined ? "nothing" : show(side)));
  return [`${path}: expected ${wanted}, got ${got}`];
}

export function answerOf(answer: unknown): boolean {
  if (typeof answer === "boolean") return answer;
  throw new Misuse(`a predicate must return true or false, but it returned ${show(answer)}.`);
}

export function field(value: unknown, key: string): unknown {
  return typeof value === "object" && value !== null && Object.hasOwn(value, key)
    ? (value as Record<string, unknown>)[key]
    : undefined;
}

/** An object that stands for its own keys, unlike a schema or an asymmetric matcher. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  return Object.prototype.toString.call(value) === "[object Object]" && !isSchema(value) && !isAsymmetric(value);
}

function isSchema(value: unknown): value is StandardSchema<unknown> {
  return (value as Partial<StandardSchema<unknown>> | undefined)?.["~standard"]?.validate !== undefined;
}

function isAsymmetric(value: unknown): value is Asymmetric {
  return typeof (value as Partial<Asymmetric> | undefined)?.asymmetricMatch === "function";
}

/** Why a Standard Schema or a JSON Schema refuses `value`, if it does. */
export function problemWith(schema: ResultSchema<unknown>, value: unknown): string | undefined {
  const validation = validatorOf(schema)(value);
  return "problem" in validation ? plain(validation.problem, 400) : undefined;
}

function below(path: string, key: string | number): string {
  return typeof key === "number" ? `${path}[${key}]` : `${path}.${plain(key)}`;
}

/** Two long texts, without most of the start that they share. */
function fromFirstChange(left: unknown, right: unknown): unknown[] {
  if (typeof left !== "string" || typeof right !== "string") return [left, right];
  let same = 0;
  while (same < left.length && left[same] === right[same]) same++;
  const start = same < 80 ? 0 : Math.max(left.lastIndexOf(" ", same - 20), left.lastIndexOf("\n", same - 20), 0);
  return start === 0 ? [left, right] : [`…${left.slice(start)}`, `…${right.slice(start)}`];
}
