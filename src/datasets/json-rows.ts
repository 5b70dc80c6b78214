import { jsonFault } from "../shared/files.ts";
import { isObject, type Json, tryParseJson } from "../shared/json.ts";
import { messageOf } from "../shared/errors.ts";
import { checkRowCount, MAX_LINES } from "./limits.ts";
import { DatasetFault, type PlacedRow } from "./types.ts";

/** The rows of a JSON file, which holds a list of objects. */
export function jsonList(text: string): PlacedRow[] {
  const list = tryParseJson(text);
  if (Array.isArray(list)) {
    checkRowCount(list.length);
    return list.map((item, index) => rowOf(item, `row ${index + 1}`));
  }
  if (list !== undefined) throw new DatasetFault(undefined, 'It must hold a list of rows, such as [{ "id": "a" }].');
  const isByLine = isObject(tryParseJson(text.split("\n", 1)[0]!));
  throw new DatasetFault(undefined, `It ${jsonFault(text)}.${isByLine ? " For one row a line, name it .jsonl." : ""}`);
}

/** The rows of a JSON Lines file, which holds one object on each line. */
export function jsonLines(text: string): PlacedRow[] {
  if (text.trimStart().startsWith("[")) return jsonList(text);
  const lines = text.split("\n", MAX_LINES + 1);
  checkRowCount(lines.length, MAX_LINES);
  checkRowCount(lines.filter((line) => line.trim() !== "").length);
  return lines.flatMap((line, index) => {
    const place = `line ${index + 1}`;
    return line.trim() === "" ? [] : [rowOf(parseLine(line, place), place)];
  });
}

function parseLine(line: string, place: string): Json {
  try {
    return JSON.parse(line) as Json;
  } catch (error) {
    throw new DatasetFault(place, `This is not valid JSON (${messageOf(error)}). Write one whole object on each line.`);
  }
}

function rowOf(value: Json, place: string): PlacedRow {
  if (!isObject(value)) throw new DatasetFault(place, 'A row must be an object, such as { "question": "…" }.');
  return { fields: value, place };
}
