import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { readDataset } from "../../src/datasets/read-dataset.ts";
import { sheetRows } from "../../src/datasets/sheet-rows.ts";
import { tempFolder } from "../support/project.ts";

function read(content, name = "rows.csv") {
  const path = join(tempFolder(), name);
  writeFileSync(path, content);
  return readDataset(pathToFileURL(path));
}
const refusal = (content, name) =>
  read(content, name).then(
    (rows) => rows,
    ({ failureClass, message }) => `${failureClass} ${message.replace(/^.*?(?=rows\.)/, "")}`,
  );

const CSV = 'id,question,answer\na,"Zoë, or ""Zoe""?",007\nb,"Two\nlines",12.50\n';
const ROWS = [
  { id: "a", question: 'Zoë, or "Zoe"?', answer: "007" },
  { id: "b", question: "Two\nlines", answer: "12.50" },
];
const separated = (by) => CSV.replace(/,(?! or)/g, by);

describe("a sheet gives the same rows", () => {
  test.each([
    ["as it is", CSV],
    ["with a byte-order mark", `\uFEFF${CSV}`],
    ["with Windows line ends", CSV.replaceAll("\n", "\r\n")],
    ["with old Mac line ends", CSV.replaceAll("\n", "\r")],
    ["with semicolons", separated(";")],
    ["with tabs", separated("\t")],
    ["with spaces around its cells", separated(" , ")],
    ["as UTF-16", Buffer.from(`\uFEFF${separated("\t")}`, "utf16le")],
    ["with decomposed accents", CSV.normalize("NFD")],
    ["with a sep= line", `sep=|\n${separated("|")}`],
    ["with empty rows", `\n${CSV.replace("\nb", "\n,,\n  \nb")},,\n\n`],
    ["with an empty column on each side", ',id,question,answer,\n,a,"Zoë, or ""Zoe""?",007,\n,b,"Two\nlines",12.50,'],
    ["under a title", `Questions; second draft\n${CSV}`],
    ["under a padded title", `Questions, second draft;;\n;;\n${separated(";")}`],
    ["under an export's details", `Exported,2024-01-02\nBy,Bo\n${CSV}`],
  ])("%s", async (_, content) => {
    expect(await read(content)).toEqual(ROWS);
  });

  test("under a title, with no id column", async () => {
    const plain = await read("question,answer\nHi,Yo\n");
    expect(await read("Greetings,\nquestion,answer\nHi,Yo\n")).toEqual(plain);
    expect(await read("Exported,today,\n\nquestion,answer,note\nHi,Yo,\n")).toEqual([{ ...plain[0], note: "" }]);
  });

  test("whatever its cells hold, with each separator", () => {
    const cell = fc.string({ unit: fc.constantFrom(..."a1 ,;\t\n\"'é".split("")), maxLength: 6 });
    const quote = (text, by) =>
      text.includes(by) || /["\n]|^\s|\s$/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
    fc.assert(
      fc.property(fc.array(fc.tuple(cell, cell), { minLength: 1 }), fc.constantFrom(",", ";", "\t"), (pairs, by) => {
        const rows = pairs.map(([x, y], index) => ({ name: `r${index}`, x: x.trim(), y: y.trim() }));
        const lines = [["name", "x", "y"], ...pairs.map((pair, index) => [`r${index}`, ...pair])];
        const text = lines.map((cells) => cells.map((each) => quote(each, by)).join(by)).join("\n");
        expect(sheetRows(text).map(({ fields }) => fields)).toEqual(rows);
      }),
      { seed: 1, numRuns: 400 },
    );
  });
});

test("text that only looks like structure stays text", async () => {
  expect(await read("id;price\na;1,5\nb;2,5\n")).toMatchObject([{ price: "1,5" }, { price: "2,5" }]);
  expect(await read('id\tq\na\ta 5" nail\nb\t"Go" she said\n', "rows.TSV")).toMatchObject([
    { q: 'a 5" nail' },
    { q: '"Go" she said' },
  ]);
  expect(await read("question\nOne; two\nThree\n")).toMatchObject(
    ["One; two", "Three"].map((question) => ({ question })),
  );
  expect(await read("language,text\nid,Halo\n")).toMatchObject([{ language: "id", text: "Halo" }]);
  expect(await read("id,q\nsum,1+1\ntotal,2+2\n")).toHaveLength(2);
});

test("a heading can also be read in lower case", async () => {
  const [row] = await read("ID,Question\na,Hi\n");
  expect([row.id, row.question, row.Question]).toEqual(["a", "Hi", "Hi"]);
});

test("JSON and JSON Lines keep their types", async () => {
  const rows = [
    { id: 7, n: 1.5, tags: ["x"] },
    { id: "b", n: null },
  ];
  const expected = [{ ...rows[0], id: "7" }, rows[1]];
  expect(await read(`\uFEFF${JSON.stringify(rows, null, 2)}`, "rows.json")).toEqual(expected);
  expect(await read(rows.map((row) => JSON.stringify(row)).join("\r\n \r\n"), "rows.jsonl")).toEqual(expected);
});

test("a row without an id keeps its name when rows or columns are added or moved", async () => {
  const ids = async (content) => (await read(content)).map(({ id }) => id);
  const [one, two] = await ids("q,a\nOne,1\nTwo,2\n");
  expect(await ids("a,Q,note\n2,Two,\n3,Three,\n1,One,\n1,One,\n")).toEqual([
    two,
    expect.stringMatching(/^[0-9a-f]{10}$/),
    one,
    `${one}-2`,
  ]);
});

test.each([
  ["id,q\na,Hi, there\n", "rows.csv, row 2: Cell 3 is in a column that the header, row 1, does not name."],
  ["q\nHi\nOne, two\nThree, four?\nFive\n", "rows.csv, row 3: Cell 2 is in a column that the header, row 1, does not"],
  ["question\nOne, two\nThree, four\n", "rows.csv, row 2: Cell 2 is in a column that the header, row 1, does not"],
  [",q,a\n0,Hi,Yo\n", "rows.csv, row 2: Cell 1 is in a column that the header, row 1, does not name."],
  [",q\nfirst,Hi\n", "rows.csv, row 2: Cell 1 is in a column that the header, row 1, does not name."],
  ['id,q,a\na,"x\ny",1\n\nb,Hi\n', "rows.csv, row 4: It has 2 cells, and the header, row 1, has 3."],
  ['id,q\na,"Hi\nb,"Yo"\nc,Ok\n', "rows.csv, row 2: Cell 2 has a quote that does not pair up."],
  ['id,q\na,Ok\nb,"Hi\n', "rows.csv, row 3: Cell 2 has a quote that does not pair up."],
  ["id,q,q\na,1,2\n", 'rows.csv, row 1: Two columns are named "q".'],
  ["id,q\na,1\n\na,2\n", 'rows.csv, row 4: The id "a" is already that of row 2.'],
  ["id,q\na,1\n,2\n", "rows.csv, row 3: The id is empty."],
  ["id,q\na,#REF!\n", 'rows.csv, row 2: "q" holds the error #REF!.'],
  ["id,q,n\na,Hi,1\nTotal,,1\n", "rows.csv, row 3: This is a row of totals"],
  [Buffer.from("id,q\na,Zoë\n", "latin1"), "rows.csv, line 2: This is not UTF-8 text."],
  ["```csv\nid\na\n```\n", "rows.csv, line 1: Remove the Markdown code fence."],
  ["id,q\n", "rows.csv: It has no row of data"],
  ["", "rows.json: It has no row of data"],
  ["id,q\na,1\n", "rows.xlsx: A dataset is a .csv, .tsv, .json or .jsonl file."],
  ['[\n{ "id": "a", }\n]', "rows.json: It is not valid JSON at line 2"],
  ['{ "rows": [] }', "rows.json: It must hold a list of rows"],
  ['[{ "id": "a" }, "b"]', "rows.json, row 2: A row must be an object"],
  ['[{ "id": "a" }, { "q": 1 }]', "rows.json, row 2: The id is empty."],
  ['{"id":12345678901234567890}', "rows.jsonl, line 1: The id must be text, or a whole number below 2^53."],
  ['{"id":"a"}\n\n{"id":\n', "rows.jsonl, line 3: This is not valid JSON"],
  ["{}\n".repeat(100_001), "rows.jsonl: It has over 100,000 rows."],
  [`[${"{},".repeat(100_000)}{}]`, "rows.json: It has over 100,000 rows."],
  ["q\n".repeat(100_002), "rows.csv: It has over 100,000 rows."],
  // Rows past those that are read are not dropped, even where the ones before them are empty.
  [`{}${"\n".repeat(2 ** 20 + 1)}{}`, "rows.jsonl: It has over 100,000 rows."],
  [`q\n1${"\n".repeat(2 ** 20 + 1)}2`, "rows.csv: It has over 100,000 rows."],
])("refusal %#", async (content, message) => {
  expect(await refusal(content, /^rows\.\w+/.exec(message)[0])).toContain(`bad-configuration ${message}`);
});

test("a missing file and a web address are refused", async () => {
  await expect(readDataset(join(tempFolder(), "gone.csv"))).rejects.toThrow("gone.csv: There is no such file.");
  await expect(readDataset("http://127.0.0.1:9/rows.csv")).rejects.toThrow("takes a file's path or URL");
});
