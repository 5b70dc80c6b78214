import fc from "fast-check";
import MarkdownIt from "markdown-it";
import { expect, test } from "vitest";
import { percent } from "../../src/shared/percent.ts";
import { codeBlock, codeCell, codeSpan, table } from "../../src/shared/markdown-text.ts";
import { plainLine, plainText } from "../../src/shared/plain-text.ts";

const pieces = [
  "`",
  "```",
  "~~~",
  "|",
  "\\",
  "\n",
  "\r",
  " ",
  "\t",
  "\u00a0",
  "<b>",
  "*",
  "[a](b)",
  "&amp;",
  "a",
  "@b",
];
const controls = [
  "::",
  "##[",
  "##vso[",
  "\x1b[2J",
  "\x07",
  "\0",
  "\x85",
  "\x9b",
  "\u2028",
  "\u202e",
  "http://localhost",
];
const unruly = fc.array(fc.constantFrom(...pieces, ...controls), { maxLength: 14 }).map((parts) => parts.join(""));
const holds = (check) => fc.assert(fc.property(unruly, check), { seed: 9, numRuns: 2000 });
const markdown = new MarkdownIt({ html: true, linkify: true });

test("control characters are spelled out, and ordinary text is left alone", () => {
  expect(plainText("\x1b[31mred\x07\rover\u202e\r\n")).toBe("\\x1b[31mred\\x07\\x0dover\\u202e\n");
  expect(plainText("::error::x\n  ::group::y\nz ##[error]")).toBe("\\::error::x\n  \\::group::y\nz ##\\[error]");
  const ordinary = "std::vector\t# 見出し 👩‍💻 שלום\n## [link]";
  expect(plainText(ordinary)).toBe(ordinary);
});

test("no text keeps a control character or a workflow command, and a second pass changes nothing", () => {
  holds((text) => {
    const plain = plainText(text);
    expect(plain.replace(/[\n\t]/g, "")).not.toMatch(/[\p{Cc}\p{Bidi_Control}\p{Zl}]/u);
    expect(plain).not.toMatch(/^\s*::|##(vso)?\[/m);
    expect(plainText(plain)).toBe(plain);
  });
});

test("no text leaves its code block or span", () => {
  holds((text) => {
    const blocks = markdown.parse(codeBlock(text), {});
    expect(blocks.map(({ type, content }) => [type, content])).toEqual([["fence", `${plainText(text)}\n`]]);
    const spans = markdown.parseInline(codeSpan(text), {})[0].children;
    expect(spans.map(({ type, content }) => [type, content])).toEqual(
      text.trim() ? [["code_inline", plainLine(text)]] : [],
    );
  });
});

test("no text leaves its table cell, or loses anything but spaces", () => {
  holds((text) => {
    const tokens = markdown.parse(table(["a", "b"], [[codeCell(text), "last"]]), {});
    const [cell, last] = tokens.filter(({ type }) => type === "inline").slice(2);
    expect(last.content).toBe("last");
    for (const { type, content } of cell.children) if (type !== "code_inline") expect(content).toMatch(/^\|*$/);
    const shown = cell.children.map(({ content }) => content).join("");
    expect(shown.replace(/[\s\\]/g, "")).toBe(plainLine(text).replace(/[\s\\]/g, ""));
  });
});

test("a rate rounds to 100% or 0% only when it is exactly that", () => {
  expect([0, 0.0002, 0.42, 2 / 3, 0.9998, 1].map(percent)).toEqual(["0%", "<0.1%", "42%", "66.7%", ">99.9%", "100%"]);
});
