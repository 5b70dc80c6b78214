import { existsSync } from "node:fs";
import { relative } from "node:path";
import { cassettePath } from "../cassette/path.ts";
import type { RunSettings } from "../executor/settings.ts";
import { readText } from "../shared/files.ts";
import { isObject, tryParseJson } from "../shared/json.ts";
import { caseName } from "./case-name.ts";
import type { CaseResult, Summary } from "./types.ts";

/**
 * The cassettes to move, for cases that seem to have been renamed. Such a case has no cassette, while one case that is
 * gone from its file left a recording of the same prompt. `gone` are the names in the baseline that no case has.
 */
export function cassettesToMove(
  cases: readonly CaseResult[],
  gone: readonly string[],
  { root, cassettesDir }: Pick<RunSettings, "root" | "cassettesDir">,
): Summary["moves"] {
  const pathOf = (id: string, variant: string | undefined, trial: number): string =>
    cassettePath(cassettesDir, { id, variant, trial });
  const recordings = new Map<string, ReturnType<typeof readRecording>>();
  const renamed = cases.flatMap(({ id, variant, file, trials }) => {
    const prompt = trials[0]?.unrecordedPrompt;
    if (prompt === undefined) return [];
    const suffix = caseName({ id: "", variant });
    const oldIds = gone
      .flatMap((name) => (name.endsWith(suffix) ? name.slice(0, name.length - suffix.length) : []))
      .filter((oldId) => {
        const path = pathOf(oldId, variant, 0);
        const recording = recordings.get(path) ?? recordings.set(path, readRecording(path)).get(path)!;
        return recording.file === file && recording.text.includes(JSON.stringify(prompt).slice(1, -1));
      });
    return oldIds.length === 1 ? { id, variant, oldId: oldIds[0]! } : [];
  });

  const moves: NonNullable<Summary["moves"]> = [];
  for (const { id, variant, oldId } of renamed) {
    if (renamed.filter((other) => other.oldId === oldId && other.variant === variant).length > 1) continue;
    for (let trial = 0; existsSync(pathOf(oldId, variant, trial)) && !existsSync(pathOf(id, variant, trial)); trial++)
      moves.push({
        from: relative(root, pathOf(oldId, variant, trial)),
        to: relative(root, pathOf(id, variant, trial)),
      });
  }
  return moves.length > 0 ? moves : undefined;
}

function readRecording(path: string): { text: string; file?: unknown } {
  const text = existsSync(path) ? readText(path) : "";
  const cassette = tryParseJson(text);
  return { text, file: isObject(cassette) && isObject(cassette.case) ? cassette.case.file : undefined };
}
