// Copies the token patterns of secretlint's rules into the source. Run it after upgrading the rules. A replay cannot
// afford the rules themselves: they take 20 ms to load in each process, and scan a text once for each pattern.
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { rules } from "@secretlint/secretlint-rule-preset-recommend";

const PRESET = "@secretlint/secretlint-rule-preset-recommend";
export const SHAPES_FILE = new URL("../src/secrets/secretlint-shapes.ts", import.meta.url);

const LEFT_OUT = [
  // These match a whole assignment, URL or block, of which only a part is the secret, or no secret at all.
  "aws",
  "basicauth",
  "database-connection-string",
  "privatekey",
  "filter-comments",
  // These match ordinary text, such as `SG.Window.close` and `xapp-status-applet`.
  "sendgrid",
  "slack",
];

/** A rule keeps its patterns to itself, until it asks a text for their matches. */
async function patternsOf(rule) {
  const patterns = [];
  const content = { matchAll: (pattern) => (patterns.push(pattern), []) };
  await rule.create({ createTranslator() {} }, {}).file({ content, ext: ".txt", filePath: "text.txt" });
  return patterns;
}

/** `findKeyShapes` joins the patterns into one, and itself decides what may come before a key. */
function joinable({ source, flags }) {
  const plain = source.replace(/^(?:\\b|\(\?<!\\p\{L\}\))/, "").replace(/\((?:\?<\w+>|(?!\?))/g, "(?:");
  if (/[^gu]/.test(flags) || plain.includes("\\p{")) {
    throw new Error(`/${source}/${flags} needs a flag. Add its rule to LEFT_OUT in scripts/update-key-shapes.mjs.`);
  }
  return `/${plain}/`;
}

export async function shapesModule() {
  const manifest = createRequire(import.meta.url).resolve(`${PRESET}/package.json`);
  const licence = readFileSync(manifest.replace(/package\.json$/, "LICENSE"), "utf8");
  const lines = [];
  for (const rule of rules) {
    const name = rule.meta.id.replace("@secretlint/secretlint-rule-", "");
    if (LEFT_OUT.includes(name)) continue;
    for (const pattern of await patternsOf(rule)) lines.push(`  ${joinable(pattern)}, // ${name}\n`);
  }
  return `// Written by scripts/update-key-shapes.mjs.
/*! These patterns are from ${PRESET} ${JSON.parse(readFileSync(manifest, "utf8")).version}.

${licence.trim()}
*/
export const SECRETLINT_SHAPES: RegExp[] = [
${lines.join("")}];
`;
}

if (process.argv[1] === import.meta.filename) writeFileSync(SHAPES_FILE, await shapesModule());
