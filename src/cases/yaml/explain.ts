import type { z } from "zod";
import { isObject } from "../../shared/json.ts";
import { shorten } from "../../shared/text.ts";
import { didYouMean } from "../../shared/suggest.ts";
import { ASSERT_NAMES } from "./asserts.ts";
import { unknownField } from "./expand.ts";
import { child, lineAt, type Report, toValue, type Tree } from "./tree.ts";

type Issue = z.core.$ZodIssue;

const MISSING = "is missing";
const TAKES_TEXT = /^must be (text|a string)/;
const TYPE_WORDS: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  tuple: "a list",
  object: "a mapping",
  record: "a mapping",
};

/** Parses a tree, and reports each issue at its line. */
export function parseTree<T>(schema: z.ZodType<T>, tree: Tree, report: Report): T | undefined {
  const result = schema.safeParse(toValue(tree), { error: inWords, reportInput: true });
  const issues = result.error?.issues.flatMap(narrow) ?? [];
  const wantText = issues.flatMap(({ path, message }) => {
    const at = path.reduce<Tree | undefined>(child, tree);
    return at && "value" in at && at.filled && typeof at.value !== "string" && TAKES_TEXT.test(message) ? [at] : [];
  });
  for (const leaf of wantText) leaf.value = leaf.text;
  if (wantText.length > 0) return parseTree(schema, tree, report);

  for (const issue of issues) {
    const place = issue.path.filter((key) => typeof key === "string").join(".");
    const say = (path: PropertyKey[], message: string): void =>
      report(lineAt(tree, path), `${place && `${place}: `}${message}${/[.?]$/.test(message) ? "" : "."}`);
    if (issue.code !== "unrecognized_keys") say(issue.path, isMissing(issue) ? MISSING : withValue(issue));
    else
      for (const [index, line] of issue.message.split("\n").entries()) say([...issue.path, issue.keys[index]!], line);
  }
  return result.data;
}

function withValue({ message, input }: Issue): string {
  if (!message.startsWith("must be ") || message.includes(", but it is ")) return message;
  const fix = TAKES_TEXT.test(message) && typeof input !== "object" ? ". Put it in quotes" : "";
  return `${message}, but it is ${describe(input)}${fix}`;
}

/** Of a union, the issues of the form that the author was writing. */
function narrow(issue: Issue): Issue[] {
  if (issue.code !== "invalid_union" || issue.input === undefined) return [issue];
  const forms = issue.errors.map((issues) => issues.flatMap(narrow));
  const [best] = forms.filter((issues) => !issues.some(isOtherForm)).sort((a, b) => misfits(a) - misfits(b));
  if (best) return best.map((inner) => ({ ...inner, path: [...issue.path, ...inner.path] }));
  const word = forms.flat().find((inner) => inner.code === "invalid_value" && typeof inner.values[0] === "string");
  return [word && typeof issue.input === "string" ? { ...word, code: "custom", path: issue.path } : issue];
}

function isOtherForm(issue: Issue): boolean {
  return issue.path.length === 0 && ["invalid_type", "invalid_value", "invalid_union"].includes(issue.code);
}

/** How many fields speak against a form: it needs them and they are missing, or it forbids their names. */
function misfits(issues: Issue[]): number {
  return issues.filter((issue) => isMissing(issue) || issue.code === "invalid_key").length;
}

function isMissing(issue: Issue): boolean {
  return issue.input === undefined && issue.code !== "custom";
}

function inWords(issue: z.core.$ZodRawIssue): string | undefined {
  const { input } = issue;
  switch (issue.code) {
    case "unrecognized_keys": {
      const known = Object.keys((issue.inst as z.ZodObject).shape);
      return issue.keys
        .map((key) => (known.includes("toCallTool") ? unknownAssert(key, known) : unknownField(key, known)))
        .join("\n");
    }
    case "invalid_type":
      return `must be ${TYPE_WORDS[issue.expected] ?? issue.expected}`;
    case "invalid_value": {
      const words = issue.values.map(String);
      if (!words.includes("toMakeProgress")) return notOneOf(words, input);
      const given = String(input);
      return (ASSERT_NAMES as string[]).includes(given)
        ? `${given} needs a value, as in "${given}: …"`
        : unknownField(given, ASSERT_NAMES, "assert");
    }
    case "invalid_union":
      return Array.isArray(issue.options) && isObject(input)
        ? notOneOf(issue.options.map(String), input.level)
        : undefined;
    case "too_small":
      if (issue.origin === "string" || (issue.origin === "array" && issue.minimum === 1)) return "must not be empty";
      return issue.origin === "array"
        ? `must have at least ${issue.minimum} items`
        : `must be ${issue.inclusive ? "at least" : "above"} ${issue.minimum}`;
    case "too_big":
      return `must be ${issue.inclusive ? "at most" : "below"} ${issue.maximum}`;
    default:
      return undefined;
  }
}

/** The nearest name to `not.toCallTool` would be its opposite. */
function unknownAssert(key: string, known: string[]): string {
  const [, negated] = /^not[. ](\w+)$/.exec(key) ?? [];
  return negated ? `Write "not: { ${negated}: … }".` : unknownField(key, known, "assert");
}

function notOneOf(words: string[], input: unknown): string {
  const hint = typeof input === "string" ? didYouMean(input, words) : "";
  return `must be ${words.length > 1 ? "one of " : ""}${words.join(", ")}, but it is ${describe(input)}.${hint}`;
}

function describe(value: unknown): string {
  if (value === undefined) return "missing";
  if (value === null) return "empty";
  if (typeof value === "object") return Array.isArray(value) ? "a list" : "a mapping";
  return shorten(JSON.stringify(value), 60);
}
