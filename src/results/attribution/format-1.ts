import type { BaselineEntry } from "../baselines/entry.ts";
import { environmentDigest } from "../fingerprint.ts";
import { type Change, factorChanges, isCutShort } from "./changes.ts";
import { type Factors, listOf } from "./factors.ts";

/** The only version that wrote format 1. */
const RELEASE = "0.1.0";
const NODES = Array.from({ length: 20 }, (_, index) => String(20 + index));
const SYSTEMS = ["linux", "darwin", "win32"];

/** What moved, but for the replies, as far as it shows where a result has only its fingerprint's four digests. */
export function digestChanges(before: BaselineEntry, after: BaselineEntry): Change[] {
  const [was, now] = [before.fingerprint, after.fingerprint];
  if (!was || !now) return [];
  const isWhole = !isCutShort(before) && !isCutShort(after);
  /** A named baseline also has digests of what each trial sent. */
  const differs = (part: "settings" | "systemPrompt" | "tools"): boolean =>
    isWhole && Boolean(before.observed && after.observed) && before.observed![part] !== after.observed![part];
  const changes: Change[] = [];

  const hasNewModel = after.models?.some((model) => !before.models?.includes(model));
  if (hasNewModel || (isWhole && before.models?.length !== after.models?.length)) {
    changes.push(...factorChanges({ model: listOf(before.models ?? []) }, { model: listOf(after.models ?? []) }));
  } else if (isWhole && was.model !== now.model) {
    changes.push({ part: "model", text: `the model's settings ${differs("settings") ? "" : "or provider "}changed` });
  }

  if (was.harness !== now.harness) {
    const known = [differs("systemPrompt") && "the system prompt changed", differs("tools") && "the tools changed"];
    const texts = known.filter((text) => text !== false);
    // The digest covers all of a run's prompts and tools, so it also moves when a run ends before it has sent them.
    if (texts.length === 0) texts.push(`the harness or its task ${isWhole ? "changed" : "may have changed"}`);
    changes.push(...texts.map((text): Change => ({ part: "harness", text })));
  }

  if (was.environment === now.environment) return changes;
  const seed = after.factors?.seed ?? before.factors?.seed ?? "0";
  const [from, to] = [before, after].map(
    ({ factors, fingerprint }) => factors ?? decode(fingerprint!.environment, seed),
  );
  if (!from || !to) return [...changes, { part: "environment", text: "another Node version, system or seed" }];
  return [...changes, ...factorChanges(from, to).filter(({ part }) => part === "environment")];
}

/** The digest was made from so few values that they can be tried. */
function decode(digest: string, otherSeed: string): Factors | undefined {
  return NODES.flatMap((node) =>
    SYSTEMS.flatMap((system) => ["0", otherSeed].map((seed) => ({ node, system, retread: RELEASE, seed }))),
  ).find((environment) => environmentDigest(environment) === digest);
}
