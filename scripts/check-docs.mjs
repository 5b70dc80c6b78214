// Type-checks every `ts` block of the README and the docs, each as a module of its own, against the built package.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { execaSync } from "execa";
import MarkdownIt from "markdown-it";
import { globSync } from "tinyglobby";

const pages =
  process.argv.length > 2 ? process.argv.slice(2) : globSync(["README.md", "docs/*.md", "examples/README.md"]);
const samples = pages.flatMap((page) =>
  new MarkdownIt()
    .parse(readFileSync(page, "utf8"), {})
    .filter((token) => token.type === "fence" && /^(ts|typescript)\b/.test(token.info))
    .map((token) => ({ page, fenceLine: token.map[0] + 1, code: token.content })),
);

// Inside the package, its own name resolves through `exports` to `dist`.
const folder = `.retread/doc-samples-${process.pid}`;
const compilerOptions = {
  strict: true,
  noEmit: true,
  skipLibCheck: true,
  target: "es2023",
  module: "nodenext",
  moduleDetection: "force",
  allowImportingTsExtensions: true,
  types: ["node"],
};
mkdirSync(folder, { recursive: true });
writeFileSync(`${folder}/tsconfig.json`, JSON.stringify({ compilerOptions }));
for (const [index, { code }] of samples.entries()) writeFileSync(`${folder}/${index}.ts`, code);
const { failed, all } = execaSync("tsc", ["-p", folder, "--pretty", "false"], {
  preferLocal: true,
  reject: false,
  all: true,
});
rmSync(folder, { recursive: true });

const placed = all.replace(/^\S*?(\d+)\.ts\((\d+),\d+\)/gm, (_, index, line) => {
  const { page, fenceLine } = samples[index];
  return `${page}:${fenceLine + Number(line)}`;
});
console.log(failed ? placed : `${samples.length} samples in ${pages.length} pages type-check.`);
process.exitCode = failed ? 1 : 0;
