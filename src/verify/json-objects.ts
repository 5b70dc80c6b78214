import { type Json, tryParseJson } from "../shared/json.ts";

export interface FoundObject {
  value: Json;
  /** Words come both before and after it on its line, as around a quotation. */
  inSentence: boolean;
}

/** The outermost JSON objects in a text that may also hold prose. One that is cut short hides those inside it. */
export function jsonObjects(text: string): FoundObject[] {
  const found: FoundObject[] = [];
  const opening = /\{\s*"/g;
  for (let match = opening.exec(text); match; match = opening.exec(text)) {
    const start = match.index;
    const end = endOfObject(text, start);
    opening.lastIndex = end;
    const value = tryParseJson(text.slice(start, end));
    const before = text.slice(Math.max(0, start - 8), start);
    const inSentence = /[\w:][ `]*$/.test(before) && /^[`,.;: ]*\w/.test(text.slice(end, end + 8));
    if (value) found.push({ value, inSentence });
  }
  return found;
}

function endOfObject(text: string, start: number): number {
  let depth = 0;
  let inString = false;
  for (let index = start; index < text.length; index++) {
    const char = text[index];
    if (char === "\\") index++;
    else if (char === '"') inString = !inString;
    else if (inString) continue;
    else if (char === "{") depth++;
    else if (char === "}" && --depth === 0) return index + 1;
  }
  return text.length;
}
