import { isObject, tryParseJson } from "../../shared/json.ts";

/** The events of a CLI that prints one JSON object on each line. */
export function readEvents<Event>(stdout: string): Event[] {
  return stdout.split("\n").map(tryParseJson).filter(isObject) as Event[];
}

/** A test of a tool result that is text. */
export function textMatches(pattern: RegExp): (result: unknown) => boolean {
  return (result) => typeof result === "string" && pattern.test(result);
}
