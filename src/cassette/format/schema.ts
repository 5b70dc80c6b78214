import { requireLazily } from "../../shared/lazy.ts";

/** The first thing that is wrong with the shape of a cassette, if anything. Loaded only once reading has failed. */
export function findShapeFault(file: unknown): string | undefined {
  const { z } = requireLazily<typeof import("zod")>("zod");
  const exchange = z.object({
    call: z.object({ number: z.int(), kind: z.enum(["model", "provider", "http", "tool"]) }),
    request: z.object({ method: z.string(), url: z.string(), history: z.array(z.json()).optional() }),
    reply: z.object({ status: z.int(), headers: z.record(z.string(), z.string()) }),
    digest: z.string(),
  });
  const cassette = z.object({
    case: z.object({ id: z.string(), file: z.string() }),
    clock: z.object({ start: z.iso.datetime(), end: z.iso.datetime(), utcOffset: z.number(), timeZone: z.string() }),
    volatile: z.object({ ids: z.array(z.string()), places: z.record(z.string(), z.array(z.int())) }).optional(),
    exchanges: z.array(exchange),
  });
  const issue = cassette.safeParse(file).error?.issues[0];
  return issue && `${z.core.toDotPath(issue.path)}: ${issue.message}`;
}
