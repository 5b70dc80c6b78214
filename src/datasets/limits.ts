import { integer } from "../shared/text.ts";
import { DatasetFault } from "./types.ts";

export const MAX_MB = 50;
const MAX_ROWS = 100_000;
/** Rows, with the empty ones. A spreadsheet may save all that it has, which are this many. */
export const MAX_LINES = 2 ** 20;

export function checkRowCount(rows: number, most: number = MAX_ROWS): void {
  if (rows > most) throw new DatasetFault(undefined, `It has over ${integer(MAX_ROWS)} rows. Split it.`);
}
