import type { Observed } from "../executor/types.ts";
import { digest } from "../shared/digest.ts";
import { requireLazily } from "../shared/lazy.ts";
import { type Factors, joinFactors, listOf, valuesOf } from "./attribution/factors.ts";
import type { Fingerprint } from "./types.ts";

export const retreadVersion = requireLazily<{ version: string }>("vitest-retread/package.json").version;

/** Node's minor versions are left out: they differ between most pairs of machines, and would be in every attribution. */
export function environmentOf(seed: number): Factors {
  const node = process.versions.node.split(".")[0]!;
  return { node, system: process.platform, retread: retreadVersion, seed: String(seed) };
}

export function environmentDigest({ node, system, retread, seed }: Factors): string {
  return digest([node, system, retread, seed].join());
}

/**
 * What a case depended on, as four digests and as factors. `harness` is what is known without running it. Format 1
 * baselines hold only the digests, and can be attributed only while those are made as they are here.
 */
export function fingerprintOf(
  trials: readonly Observed[],
  harness: { digest: string; factors: Factors },
  seed: number,
): { fingerprint: Fingerprint; factors: Factors } {
  const over = (part: (observed: Observed) => string[]): string => [...new Set(trials.flatMap(part))].sort().join();
  const environment = environmentOf(seed);
  const onTheWire = trials.flatMap(({ factors = {} }) =>
    Object.entries(factors).flatMap(([name, list]) => valuesOf(list).map((value) => [name, value] as const)),
  );
  return {
    fingerprint: {
      model: digest(over(({ models, providers, settings }) => [...models, ...providers, settings])),
      sample: digest(trials.map(({ sample }) => sample).join()),
      harness: digest(harness.digest + over(({ systemPrompt, tools }) => [systemPrompt, tools])),
      environment: environmentDigest(environment),
    },
    factors: {
      ...joinFactors(onTheWire),
      ...harness.factors,
      ...environment,
      replies: listOf(trials.map(({ sample }) => sample.slice(0, 8))),
      steps: listOf(trials.map(({ steps = "" }) => steps)),
    },
  };
}
