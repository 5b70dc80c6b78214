import type { Observed } from "../executor/types.ts";
import { digest } from "../shared/digest.ts";
import { requireLazily } from "../shared/lazy.ts";
import type { Attribution, Fingerprint } from "./types.ts";

const PARTS = ["model", "sample", "harness", "environment"] as const;

export const retreadVersion = requireLazily<{ version: string }>("vitest-retread/package.json").version;

/** Node's minor versions are left out: they differ between most pairs of machines, and would blur every attribution. */
export function environmentDigest(seed: number): string {
  return digest([process.versions.node.split(".")[0], process.platform, retreadVersion, seed].join());
}

/** `source` is the digest of what is known of the harness without running it. */
export function fingerprintOf(trials: readonly Observed[], source: string, seed: number): Fingerprint {
  const over = (part: (observed: Observed) => string[]): string => [...new Set(trials.flatMap(part))].sort().join();
  return {
    model: digest(over(({ models, providers, settings }) => [...models, ...providers, settings])),
    sample: digest(trials.map(({ sample }) => sample).join()),
    harness: digest(source + over(({ systemPrompt, tools }) => [systemPrompt, tools])),
    environment: environmentDigest(seed),
  };
}

export function movedParts(before: Fingerprint, after: Fingerprint): (keyof Fingerprint)[] {
  return PARTS.filter((part) => before[part] !== after[part]);
}

/**
 * Why a case changed. When no part moved and the agent still acted otherwise, the cause is something of the harness's
 * that the fingerprint cannot see, such as an environment variable. When it acted the same, only the checks changed.
 */
export function attribute(moved: readonly (keyof Fingerprint)[], actedOtherwise: boolean): Attribution | undefined {
  const [model, sample, harness, environment] = PARTS.map((part) => moved.includes(part));
  if (environment || (model && harness)) return "several: not attributable";
  if (model) return "model changed";
  if (sample) return harness ? "harness changed, model resampled" : "nothing changed: sampling noise";
  return harness || actedOtherwise ? "harness only, model output held fixed" : undefined;
}
