import * as z from "zod/mini";
import { MOMENT } from "./moment-text.ts";
import { CHANGING, FREE_PORT, portOf } from "./ports.ts";
import { MAY_HOLD_MOMENT } from "./stable-text.ts";
import type { Volatile } from "./volatile.ts";

const MOST_MOMENTS = 500;
const texts = z.array(z.string());
const place = z.union([z.int(), z.tuple([z.int(), z.string(), z.string()])]);

/** What a cassette says of the values in it that differ from run to run. */
export const volatileFacts = z.object({
  /** The ids that the check replay saw change, and what each was there. */
  ids: z._default(texts, []),
  samples: z._default(z.record(z.string(), z.string()), {}),
  /** For the answer and each written file, its tokens that the check replay saw change. */
  places: z._default(z.record(z.string(), z.array(place)), {}),
  /** The request headers that the check replay saw change. */
  headers: z._default(texts, []),
  /** For each port that the run made, where it came from. */
  ports: z._default(z.record(z.string(), texts), {}),
  /** For each machine folder that the run used, the length and digest of its path. */
  folders: z._default(z.record(z.string(), z.string()), {}),
  /** The times in the answer, the files and the tool calls that may come from a clock. `null` when they are too many. */
  moments: z._default(z.nullable(texts), []),
});

type Facts = z.output<typeof volatileFacts>;

/** Format 1 says nothing of ports, folders and moments. */
export type VolatileFacts = Readonly<Omit<Facts, "ports" | "folders" | "moments"> & Partial<Facts>>;

/** The facts for a cassette of this run. What an earlier recording had learned is kept, under this run's values. */
export function factsOfRun(
  volatile: Volatile,
  inExchanges: Set<string>,
  outputs: string[],
  kept: VolatileFacts | undefined,
): VolatileFacts {
  const { known, renamings, secrets } = volatile;
  const ids = [...volatile.ids.numbers.keys()].flatMap((id): [string, string][] =>
    renamings.pairs.has(id) ? [[renamings.pairs.get(id)!, id]] : [],
  );
  const shown = outputs.map((text) => secrets.redact(known.hide(text)));
  const addresses = new Set([...inExchanges, ...shown.flatMap((text) => text.match(FREE_PORT) ?? [])]);
  const changing = new Set(
    [...renamings.pairs].flatMap(([then, now]) => (kept?.ports?.[portOf(then)]?.includes(CHANGING) ? now : [])),
  );
  const ports = [...addresses].map(
    (address) => [portOf(address), changing.has(address) ? [CHANGING] : volatile.ports.of(address)] as const,
  );
  const written = new Set(shown.flatMap((text) => (MAY_HOLD_MOMENT.test(text) && text.match(MOMENT)) || []));
  const moments = [...written].filter((moment) => volatile.moments.isNear(moment));
  return {
    ids: ids.map(([id]) => id),
    samples: Object.fromEntries(ids.filter(([id, sample]) => id !== sample)),
    places: kept?.places ?? {},
    headers: [...volatile.noisyHeaders].sort(),
    ports: Object.fromEntries(ports.filter(([, origins]) => origins.length > 0)),
    folders: known.folderMarks(),
    moments: moments.length > MOST_MOMENTS ? null : moments,
  };
}

/** `facts` with what their check replay has learned from the requests. */
export function withLearnedFacts(facts: VolatileFacts, volatile: Volatile): VolatileFacts {
  const ids = [...volatile.ids.numbers.keys()];
  const samples = ids.map((id) => [id, volatile.renamings.pairs.get(id) ?? id] as const);
  return {
    ...facts,
    ids,
    samples: Object.fromEntries(samples.filter(([id, sample]) => id !== sample)),
    places: {},
    headers: [...volatile.noisyHeaders].sort(),
    ports: { ...facts.ports, ...Object.fromEntries([...volatile.learned.ports].map((port) => [port, [CHANGING]])) },
  };
}
