import { execFileSync } from "node:child_process";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

const MODULES = ["basket", "coupon", "invoice", "refund", "shipping", "stock", "tax"];

const nodeTest = (name, body) =>
  `import assert from "node:assert";\nimport { test } from "node:test";\nimport { total } from "../src/total.js";\ntest("${name}", () => ${body});\n`;

const filesOf = (tools) => ({
  "package.json": JSON.stringify({
    name: "shop",
    version: "1.0.0",
    type: "module",
    scripts: {
      test: "node --test test/*.js",
      spec: `node ${tools}/node_modules/vitest/vitest.mjs run --globals --no-cache`,
    },
  }),
  ".gitignore": "node_modules\n",
  "README.md": "# Shop\n\nAdds up the total of an order.\n",
  "src/total.js": "export const total = (price, count) => price + count;\n",
  ...Object.fromEntries(
    MODULES.map((name) => [`src/${name}/index.js`, `export { total as ${name} } from "../total.js";\n`]),
  ),
  "src/crash.js": 'import { readFileSync } from "node:fs";\nreadFileSync("orders.json");\n',
  "src/server.js": `import { createServer } from "node:http";
createServer((_, reply) => reply.end("open\\n")).listen(process.argv[2], "127.0.0.1", () => console.log("listening"));\n`,
  "test/total.js": nodeTest("multiplies", "assert.equal(total(3, 4), 12)"),
  "test/zero.js": nodeTest("is nothing for nothing", "assert.equal(total(0, 0), 0)"),
  "spec/total.spec.js":
    'import { total } from "../src/total.js";\ntest("multiplies", () => expect(total(3, 4)).toBe(12));\n',
  "spec/zero.spec.js":
    'import { total } from "../src/total.js";\ntest("nothing", () => expect(total(0, 0)).toBe(0));\n',
  "data/orders.csv": Array.from(
    { length: 5000 },
    (_, row) => `${row},item-${(row * 7919) % 10007},${row % 9},${row * 13}.50\n`,
  ).join(""),
  "package/package.json": '{ "name": "money", "version": "1.0.0" }',
});

/** Makes a small shop with a bug, as a git repository. `tools` is the folder that has Vitest installed. */
export function makeRepository(folder, tools) {
  for (const [path, text] of Object.entries(filesOf(tools))) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  const run = (file, ...args) => execFileSync(file, args, { cwd: folder, stdio: "pipe" });
  run("tar", "czf", "money.tgz", "package");
  rmSync(join(folder, "package"), { recursive: true });
  run("git", "init", "-b", "main");
  run("git", "add", ".");
  run("git", "-c", "user.name=Ada", "-c", "user.email=ada@example.com", "commit", "-m", "Add the shop");
}
