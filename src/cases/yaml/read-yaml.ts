import {
  isAlias,
  isMap,
  isScalar,
  LineCounter,
  Parser,
  Composer,
  type CST,
  Lexer,
  type ParsedNode,
  type Scalar,
  type YAMLMap,
} from "yaml";
import { checkDepth, type Meter } from "./limits.ts";
import { itemsOf, type Leaf, type Mapping, type Report, type Tree } from "./tree.ts";

const ADVICE: Record<string, string> = {
  BLOCK_AS_IMPLICIT_KEY: 'Check the indentation, and put quotes around text that holds ": ".',
  TAB_AS_INDENT: "Indent with spaces.",
  NON_STRING_KEY: "Put quotes around text that starts with {{.",
  BAD_DQ_ESCAPE: "Put a text that holds backslashes in single quotes.",
  TAG_RESOLVE_FAILED: "Put quotes around text that starts with !.",
};

/** What text brings along from a web page or a chat. */
const PASTED = [
  [/\u00A0/, "This line has a no-break space. Use a plain one."],
  [/^```/, "Remove the Markdown code fence."],
] as const;

/** The documents of a YAML text, or `undefined` when its syntax is broken. */
export function readYaml(text: string, meter: Meter, report: Report): Tree[] | undefined {
  const lineCounter = new LineCounter();
  const lineOf = (offset: number): number => lineCounter.linePos(offset).line;
  const options = { schema: "core", stringKeys: true, uniqueKeys: false, resolveKnownTags: false };
  const documents = [...new Composer(options).compose(tokensOf(text, lineCounter))];
  const errors = documents.flatMap((document) => [...document.errors, ...document.warnings]);
  let previous = -Infinity;
  for (const { pos, code, message } of errors.toSorted((a, b) => a.pos[0] - b.pos[0])) {
    const line = lineOf(pos[0]);
    const source = text.slice(lineCounter.lineStarts[line - 1], lineCounter.lineStarts[line]);
    const advice = PASTED.find(([pattern]) => pattern.test(source))?.[1] ?? ADVICE[code];
    // One slip gives a run of errors, of which the first says the most.
    if (line > previous + 2) report(line, `Invalid YAML: ${message}.${advice ? ` ${advice}` : ""}`);
    previous = line;
  }
  if (errors.length > 0) return undefined;

  const anchors = new Map<string, Tree>();
  let complete = true;

  function read(node: ParsedNode | null, line: number, depth: number): Tree {
    checkDepth(depth, line);
    if (node === null) return { line, value: null, text: "" };
    if (isAlias(node)) {
      const target = anchors.get(node.source);
      if (target) meter.use(target, line, depth);
      else report(line, `*${node.source} names no anchor above it. Put quotes around text that starts with *.`);
      complete &&= target !== undefined;
      return { ...(target ?? { value: null, text: "" }), line };
    }
    let tree: Tree;
    if (isScalar(node)) tree = readScalar(node, line, report);
    else if (isMap(node)) tree = readMap(node, line, depth);
    else tree = { line, items: node.items.map((item) => read(item, lineOf(item.range[0]), depth + 1)) };
    if (node.anchor) anchors.set(node.anchor, tree);
    return tree;
  }

  function readMap(node: YAMLMap.Parsed, line: number, depth: number): Mapping {
    const fields = new Map<string, Tree>();
    const merged: Tree[] = [];
    for (const pair of node.items) {
      const key = pair.key as Scalar.Parsed;
      const item = read(pair.value, lineOf(key.range[0]), depth + 1);
      if (pair.value === null) {
        report(
          item.line,
          `"${key.source}" has no value. Inside { }, put quotes around text that holds a comma, and a space after each colon.`,
        );
        continue;
      }
      const earlier = fields.get(key.source);
      if (key.source === "<<" && key.type === "PLAIN") merged.push(...itemsOf(item));
      else if (earlier)
        report(item.line, `"${key.source}" is already set at line ${earlier.line}. Remove one of them.`);
      else fields.set(key.source, item);
    }
    for (const source of merged) {
      if (!("fields" in source)) report(source.line, "<< must be given a mapping, or a list of mappings.");
      else for (const [key, item] of source.fields) if (!fields.has(key)) fields.set(key, item);
    }
    return { line, fields };
  }

  const trees = documents.map(({ contents }) => {
    anchors.clear();
    return read(contents, lineOf(contents?.range[0] ?? 0), 0);
  });
  return complete ? trees.filter((tree) => !("value" in tree && tree.value === null)) : undefined;
}

/** Stops at deep nesting, which the parser would otherwise follow to the end of the file. */
function* tokensOf(text: string, lineCounter: LineCounter): Generator<CST.Token> {
  const parser = new Parser(lineCounter.addNewLine);
  lineCounter.addNewLine(0);
  for (const lexeme of new Lexer().lex(text)) {
    yield* parser.next(lexeme);
    // The stack also holds the document and the value that is being read.
    checkDepth(parser.stack.length - 2, lineCounter.lineStarts.length);
  }
  yield* parser.end();
}

/** Refuses the plain values that YAML reads as something other than what their author most likely meant. */
function readScalar(node: Scalar.Parsed, line: number, report: Report): Leaf {
  const value = node.value as Leaf["value"];
  const text = node.source;
  const isLossy =
    typeof value === "number" &&
    (/^[-+]?0\d/.test(text) || !Number.isFinite(value) || (/^[-+]?\d+$/.test(text) && !Number.isSafeInteger(value)));
  if (isLossy) report(line, `${text} would be read as the number ${value}. Put it in quotes if it is text.`);
  if (node.type === "PLAIN" && typeof value === "string" && /^\d/.test(node.comment ?? "")) {
    const [word] = node.comment!.split(/\s/);
    report(
      line,
      `#${word} starts a comment, so the text would end before it. Put the text in quotes, or a space after #.`,
    );
  }
  return { line, value, text };
}
