import { CsvError, type Options, parse } from "csv-parse/sync";
import { MAX_LINES } from "./limits.ts";
import { DatasetFault } from "./types.ts";

/** In a tie the first wins: a comma is the likeliest to be part of a text. */
const SEPARATORS = ["\t", ";", ","];
const SAMPLE = { rows: 50, characters: 1_000_000 };
const OPTIONS: Options = { record_delimiter: "\n", relax_column_count: true, trim: true, to: MAX_LINES + 1 };

/** The cells of a CSV or TSV text, row by row as a spreadsheet shows them, empty rows included. It stops past `MAX_LINES`. */
export function splitSheet(text: string): string[][] {
  // Excel takes such a first line as the separator, and does not show it.
  const [hint = "", named] = /^"?sep=(.)"?\n/i.exec(text) ?? [];
  const body = text.slice(hint.length);
  const options = { ...OPTIONS, delimiter: named ?? separatorOf(body) };
  try {
    return parse(body, options);
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    // A stray quote, as in `a 5" nail`, is text. One that joins lines may have swallowed a row.
    const lenient = leniently(body, options);
    if (lenient.length === body.replace(/\n$/, "").split("\n").length) return lenient;
    throw new DatasetFault(
      `row ${Number(error.records) + 1}`,
      `Cell ${Number(error.index) + 1} has a quote that does not pair up. Put the whole cell in quotes, and write each quote inside it twice.`,
    );
  }
}

/** Rows that cannot be read even so are left out. */
function leniently(text: string, options: Options): string[][] {
  return parse(text, { ...options, trim: false, relax_quotes: true, skip_records_with_error: true });
}

/** The separator that splits the most of the first rows into one number of cells. A single column has none. */
function separatorOf(text: string): string {
  const fits = SEPARATORS.map((delimiter) => {
    const rows = leniently(text.slice(0, SAMPLE.characters), { ...OPTIONS, delimiter, to: SAMPLE.rows });
    const widths = rows.map(({ length }) => length);
    const rowsOf = (width: number): number => widths.filter((each) => each === width).length;
    const [width = 1] = widths.filter((each) => each > 1).sort((a, b) => rowsOf(b) - rowsOf(a));
    const isTable = width > 1 && (widths[0]! > 1 || rowsOf(width) > 1);
    return { delimiter, rows: isTable ? rowsOf(width) : 0, width };
  });
  const [best] = fits.filter(({ rows }) => rows > 0).sort((a, b) => b.rows - a.rows || b.width - a.width);
  return best?.delimiter ?? "\0";
}
