import { basename, dirname, join } from "node:path";
import { acceptancesDir } from "../cassette/changes/acceptances.ts";
import { parseCassette } from "../cassette/format/read-cassette.ts";
import type { Cassette } from "../cassette/types.ts";
import type { RunSettings } from "../executor/settings.ts";
import { CHANNELS } from "../network/channels/index.ts";
import { RetreadError } from "../shared/errors.ts";
import { readText } from "../shared/files.ts";
import { isObject, tryParseJson } from "../shared/json.ts";
import { type Finding, findingsOf } from "./findings.ts";
import { type FileVersions, filesSince } from "./git-files.ts";
import { outlineOf } from "./outline.ts";

/** What changed in a project's cassettes since a git ref. */
export interface CassetteDiff {
  ref: string;
  /** How many cases have a cassette now. */
  cases: number;
  /** Each difference once, with the ids of the cases that have it. */
  changes: (Finding & { cases: string[] })[];
  /** The files of the changes that have been accepted since, relative to the project root. */
  accepted: string[];
  /** Why each cassette that was left out could not be read. */
  unreadable: string[];
}

export function diffCassettes(
  ref: string,
  { root, cassettesDir }: Pick<RunSettings, "root" | "cassettesDir">,
): CassetteDiff {
  const { all, changed } = filesSince(ref, root, cassettesDir);
  const changes = new Map<string, CassetteDiff["changes"][number]>();
  const unreadable: string[] = [];
  for (const file of changed) {
    try {
      const [before, after] = [read(file, "before", `${ref}:${file.path}`), read(file, "after", file.path)];
      const id = (after ?? before)?.case.id;
      if (id === undefined) continue;
      const findings: Finding[] =
        before && after ? findingsOf(outlineOf(before), outlineOf(after)) : [{ kind: after ? "added" : "removed" }];
      for (const finding of findings) {
        const key = JSON.stringify(finding);
        const change = changes.get(key) ?? { ...finding, cases: [] };
        if (!change.cases.includes(id)) change.cases.push(id);
        changes.set(key, change);
      }
    } catch (error) {
      if (!(error instanceof RetreadError)) throw error;
      unreadable.push(error.message);
    }
  }
  const own = all.filter((path) => readText(join(root, path)).includes('"exchanges"'));
  const accepted = changed
    .filter(({ path, after }) => after && dirname(join(root, path)) === acceptancesDir(cassettesDir))
    .map(({ path }) => path);
  const stems = own.map((path) => basename(path).replace(/[@.].*/, ""));
  return { ref, cases: new Set(stems).size, changes: [...changes.values()], accepted, unreadable };
}

/** Missing when there is no such file, or it is JSON of another kind. */
function read(file: FileVersions, side: "before" | "after", shownAs: string): Cassette | undefined {
  const text = file[side]?.();
  if (text === undefined) return undefined;
  const json = tryParseJson(text);
  if (json !== undefined && !(isObject(json) && "exchanges" in json)) return undefined;
  return parseCassette(text, {
    shownAs,
    fix: "Restore it from version control, or record it again.",
    channels: CHANNELS,
  });
}
