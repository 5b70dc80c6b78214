// Bundles the HTML report's script and styles into one page. A run only appends its data.
import { hash } from "node:crypto";
import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { build } from "rolldown";

const folder = "src/report/page";
const { output } = await build({
  input: `${folder}/main.tsx`,
  tsconfig: `${folder}/tsconfig.json`,
  write: false,
  output: { minify: true },
});
const licences = ["preact", "diff"].map(
  (name) => `/*! This page includes ${name}.\n\n${readFileSync(`node_modules/${name}/LICENSE`, "utf8")}*/\n`,
);
// Browsers hash a script after changing its line endings to LF.
const script = (licences.join("") + output[0].code).replaceAll("\r\n", "\n");
const style = readdirSync(`${folder}/styles`)
  .map((file) => readFileSync(`${folder}/styles/${file}`, "utf8").replace(/\s+/g, " "))
  .join("");
const allow = (source) => `'sha256-${hash("sha256", source, "base64")}'`;
const policy = `default-src 'none'; script-src ${allow(script)}; style-src ${allow(style)}; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'`;

writeFileSync(
  "dist/report-page.html",
  `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Retread report</title>
<style>${style}</style>
<script type="module">${script}</script>
<body>
<noscript>This report needs JavaScript. report.md, beside it, does not.</noscript>
<div id="app"></div>
`,
);
