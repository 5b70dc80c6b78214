import { count, shorten } from "../shared/text.ts";
import { checkRowCount, MAX_LINES } from "./limits.ts";
import { isIdColumn } from "./row-ids.ts";
import { splitSheet } from "./split-sheet.ts";
import { DatasetFault, type PlacedRow } from "./types.ts";

/** A row that is not empty, and its number in a spreadsheet. */
interface Line {
  cells: string[];
  filled: string[];
  number: number;
}

const MOST_ABOVE_HEADER = 20;
const COLUMN_NAME = /^[\p{L}_][^\n?!]{0,60}(?<!\.)$/u;
const FORMULA_ERROR = /^#(?:N\/A|NAME\?|(?:DIV\/0|NULL|NUM|REF|VALUE|SPILL|CALC|ERROR)!)$/;
const TOTAL = /^(?:(?:grand |sub)?totals?|sum):?$/i;

/** The rows of a CSV or TSV text, by the names in its header. Titles above the header and empty rows are left out. */
export function sheetRows(text: string): PlacedRow[] {
  const sheet = splitSheet(text.normalize());
  checkRowCount(sheet.length, MAX_LINES);
  const lines = sheet
    // Quoted cells are trimmed too, since a spreadsheet quotes a cell or not by the separator that it saves with.
    .map((cells) => cells.map((cell) => cell.trim()))
    .map((cells, index) => ({ cells, filled: cells.filter(Boolean), number: index + 1 }))
    .filter(({ filled }) => filled.length > 0);
  const [header, ...body] = lines.slice(headerIndex(lines.slice(0, MOST_ABOVE_HEADER + 1)));
  if (!header) return [];
  checkRowCount(body.length);
  const names = header.cells;
  checkNames(names, header);
  const rows = body.map((line) => rowOf(line, names, header));
  checkNoTotal(body);
  return rows;
}

/**
 * The header is the first row that names an id or is as full as any. Rows above it are passed over only where they
 * cannot well be the header and data themselves. Otherwise the first row is taken, and what does not fit it is refused.
 */
function headerIndex(lines: Line[]): number {
  const most = Math.max(...lines.map(({ filled }) => filled.length));
  const index = lines.findIndex(({ filled }) => filled.length === most || filled.some(isIdColumn));
  if (index <= 0) return 0;
  const { cells, filled, number } = lines[index]!;
  const above = lines.slice(0, index);
  const start = cells.indexOf(filled[0]!);
  const isTitle = (line: Line): boolean => line.filled.length === 1 && line.cells.indexOf(line.filled[0]!) <= start;
  // One word with no separator after it may head a single column, whose texts hold the separator.
  const isHeading = (line: Line): boolean => line.cells.length === 1 && !/\s/.test(line.cells[0]!);
  const isSetApart = above.at(-1)!.number < number - 1 && above.every((line) => line.filled.length <= 2);
  const looksLikeNames = filled.every((name) => COLUMN_NAME.test(name));
  return filled.some(isIdColumn) || (looksLikeNames && (isSetApart || (above.every(isTitle) && !isHeading(above[0]!))))
    ? index
    : 0;
}

function checkNames(names: string[], { number }: Line): void {
  const seen = new Set<string>();
  for (const name of names.filter(Boolean)) {
    if (seen.has(name)) throw new DatasetFault(`row ${number}`, `Two columns are named ${quoted(name)}. Rename one.`);
    seen.add(name);
  }
}

function rowOf({ cells, number }: Line, names: string[], header: Line): PlacedRow {
  const place = `row ${number}`;
  const unnamed = cells.findIndex((cell, index) => !names[index] && cell !== "");
  if (unnamed >= 0) {
    throw new DatasetFault(
      place,
      `Cell ${unnamed + 1} is in a column that the header, row ${header.number}, does not name. Name the column, ` +
        "or put quotes around a text that holds the separator. If that row is a title, remove it.",
    );
  }
  const width = names.findLastIndex(Boolean) + 1;
  if (cells.length < width) {
    throw new DatasetFault(
      place,
      `It has ${count(cells.length, "cell")}, and the header, row ${header.number}, has ${width}. ` +
        "Add the separators of the empty cells, or put quotes around a text that holds a line break.",
    );
  }
  const broken = cells.findIndex((cell) => FORMULA_ERROR.test(cell));
  if (broken >= 0) {
    throw new DatasetFault(place, `${quoted(names[broken]!)} holds the error ${cells[broken]}. Correct its formula.`);
  }
  const entries = names.flatMap((name, index) => (name ? [[name, cells[index]!] as const] : []));
  const fields = Object.fromEntries(entries);
  // Code that reads `row.question` must not get `undefined` once someone writes the heading as "Question".
  for (const [name, value] of entries) {
    const lower = name.toLowerCase();
    if (!(lower in fields) && !isIdColumn(name)) Object.defineProperty(fields, lower, { value, writable: true });
  }
  return { fields, place };
}

/** A last row that starts with "Total" and leaves out what every other row has is a sum, and no case. */
function checkNoTotal(body: Line[]): void {
  const [last, others] = [body.at(-1), body.slice(0, -1)];
  if (!last || others.length === 0 || !TOTAL.test(last.filled[0]!)) return;
  if (last.cells.some((cell, index) => cell === "" && others.every(({ cells }) => cells[index]))) {
    throw new DatasetFault(`row ${last.number}`, "This is a row of totals, and no case. Remove it.");
  }
}

function quoted(name: string): string {
  return JSON.stringify(shorten(name, 60));
}
