import { requireLazily } from "./lazy.ts";

/** Tests relative paths against `.gitignore` lines. As globs do, these may also start with `./` and hold `{a,b}`. */
export function ignoredBy(patterns: string[]): (path: string) => boolean {
  if (patterns.length === 0) return () => false;
  const { expand } = requireLazily<typeof import("brace-expansion")>("brace-expansion");
  const lines = patterns
    .flatMap((pattern) => expand(pattern))
    .map((line) => line.replace(/^(!?)\.\//, "$1/").replace(/^#/, "\\#"));
  const rules = requireLazily<typeof import("ignore")>("ignore")({ ignoreCase: false, allowRelativePaths: true }).add(
    lines,
  );
  return (path) => rules.ignores(path);
}
