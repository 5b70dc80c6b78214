import type { RequestHead } from "../protocols/types.ts";
import type { Factors } from "../results/attribution/factors.ts";
import { digest } from "../shared/digest.ts";
import { canonicalJson } from "../shared/json.ts";
import { isSameBriefing } from "./briefings.ts";
import type { Observed } from "./types.ts";
import { headFactors } from "./wire-factors.ts";

export type HeadDigests = Pick<Observed, "models" | "settings" | "systemPrompt" | "tools" | "modelSettings"> & {
  factors: Factors;
};

/** The digests of requests that held nothing volatile, by their models, settings, prompts and tools. Cases share these. */
const known: { heads: RequestHead[]; digests: HeadDigests }[] = [];
const MOST_KNOWN = 20;

/** Digests of what a run's requests hold beside their histories. `isPlain` says that the case declares no pattern. */
export function headDigests(all: RequestHead[], stable: (text: string) => string, isPlain: boolean): HeadDigests {
  const heads = all.filter((head, index) => index === 0 || !isAlike(head, all[index - 1]!));
  const earlier = known.find(
    (each) => each.heads.length === heads.length && each.heads.every((head, index) => isAlike(head, heads[index]!)),
  );
  if (isPlain && earlier) return earlier.digests;

  let isConstant = isPlain;
  const digests = digestsOf(heads, (text) => {
    const stabilised = stable(text);
    isConstant &&= stabilised === text;
    return stabilised;
  });
  if (isConstant) known.unshift({ heads: heads.map((head) => ({ ...head, items: [] })), digests });
  known.splice(MOST_KNOWN);
  return digests;
}

export function distinct<T>(values: readonly T[], text: (value: T) => string): string[] {
  return [...new Set([...new Set(values)].map(text))].sort();
}

function digestsOf(heads: RequestHead[], stable: (text: string) => string): HeadDigests {
  const done = new Map<string, string>();
  const digestOfText = (text: string): string => done.get(text) ?? done.set(text, digest(stable(text))).get(text)!;
  const digestOf = (texts: string[]): string => digest(distinct(texts, digestOfText).join());
  const definitions = heads.flatMap(({ tools }) => tools.map(({ definition }) => definition));
  return {
    models: distinct(heads, ({ model }) => model),
    settings: digestOf(distinct(heads, ({ settings }) => canonicalJson(settings))),
    systemPrompt: digestOf(heads.map(({ system }) => system)),
    tools: digestOf(distinct(definitions, canonicalJson)),
    modelSettings: distinct(heads, ({ model, settings }) => JSON.stringify({ model, settings })).map(
      (text) => JSON.parse(text) as Pick<RequestHead, "model" | "settings">,
    ),
    factors: headFactors(heads, digestOfText, stable),
  };
}

/** Whether two requests differ only in their history, as most of a conversation's do. */
function isAlike(head: RequestHead, other: RequestHead): boolean {
  return (
    head.model === other.model &&
    isSameBriefing(head, other) &&
    JSON.stringify(head.settings) === JSON.stringify(other.settings)
  );
}
