import { isUtf8 } from "node:buffer";
import { readFileSync, statSync } from "node:fs";
import { extname } from "node:path";
import { configError } from "../shared/errors.ts";
import { jsonLines, jsonList } from "./json-rows.ts";
import { MAX_MB } from "./limits.ts";
import { withIds } from "./row-ids.ts";
import { sheetRows } from "./sheet-rows.ts";
import { DatasetFault, type DatasetRow, type PlacedRow } from "./types.ts";

const READERS = new Map<string, (text: string) => PlacedRow[]>([
  [".csv", sheetRows],
  [".tsv", sheetRows],
  [".json", jsonList],
  [".jsonl", jsonLines],
  [".ndjson", jsonLines],
]);

export interface Dataset {
  rows: PlacedRow<DatasetRow>[];
  /** The format has no types, so every value is text. */
  isSheet: boolean;
}

/** Reads and checks the dataset at `path`. An error names the file as `shownAs`, with the row and the cause. */
export function loadDataset(path: string, shownAs: string): Dataset {
  try {
    const read = READERS.get(extname(path).toLowerCase());
    if (!read) throw new DatasetFault(undefined, "A dataset is a .csv, .tsv, .json or .jsonl file. Save it as one.");
    const text = textAt(path);
    const rows = text.trim() === "" ? [] : read(text);
    if (rows.length === 0) throw new DatasetFault(undefined, "It has no row of data, so no case would run.");
    return { rows: withIds(rows), isSheet: read === sheetRows };
  } catch (error) {
    if (!(error instanceof DatasetFault)) throw error;
    throw configError(`${shownAs}${error.place ? `, ${error.place}` : ""}: ${error.message}`);
  }
}

/** The file's text, with `\n` for every line end. */
function textAt(path: string): string {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile()) throw new DatasetFault(undefined, "There is no such file. Give a path from the case file.");
  if (stats.size > MAX_MB * 1e6) throw new DatasetFault(undefined, `It is larger than ${MAX_MB} MB. Split it.`);
  const bytes = readFileSync(path);
  // Excel's "Unicode Text" and Windows PowerShell write UTF-16, with a byte-order mark.
  const encoding = bytes[0] === 0xff && bytes[1] === 0xfe ? "utf-16le" : "utf-8";
  const text = new TextDecoder(encoding).decode(bytes).replace(/\r\n?/g, "\n");

  const lineOf = (character: string): string => `line ${text.split(character, 1)[0]!.split("\n").length}`;
  if (encoding === "utf-8" && !isUtf8(bytes)) {
    throw new DatasetFault(lineOf("\uFFFD"), 'This is not UTF-8 text. Save it as UTF-8: in Excel, as "CSV UTF-8".');
  }
  if (text.includes("\0")) {
    throw new DatasetFault(lineOf("\0"), "This holds a NUL character. Remove it, or save the file as UTF-8 text.");
  }
  if (text.startsWith("```")) throw new DatasetFault("line 1", "Remove the Markdown code fence.");
  return text;
}
