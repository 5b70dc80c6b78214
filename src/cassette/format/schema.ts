import * as z from "zod/mini";
import type { JsonObject } from "../../shared/json.ts";
import { CALL_KINDS } from "../types.ts";
import type { RequestDelta } from "./request-delta.ts";

const moment = z.string().check(z.refine((text) => !Number.isNaN(Date.parse(text)), "must be a date and time"));
const flag = z.optional(z.literal(true));
const object = <T>(): z.ZodMiniCustom<T> =>
  z.custom<T>((value) => typeof value === "object" && value !== null, "must be an object");

const storedExchange = z.object({
  call: z.object({
    number: z.int(),
    channel: z.string(),
    kind: z.optional(z.enum(CALL_KINDS)),
    protocol: z.optional(z.string()),
    agent: z.optional(z.string()),
    judge: flag,
    unfinished: flag,
    after: z.optional(z.int()),
    gates: z.optional(z.array(z.tuple([z.int(), z.int()]))),
    startMs: z.optional(z.number()),
    durationMs: z.optional(z.number()),
  }),
  // The channel knows the rest of these two.
  request: object<JsonObject & Partial<RequestDelta>>(),
  reply: object<JsonObject>(),
  digest: z.string(),
});

/** A cassette file in the current format. */
export const storedCassette = z.object({
  case: z.object({ id: z.string(), file: z.string() }),
  scripted: z.optional(z.string()),
  clock: z.object({ start: moment, end: moment, utcOffset: z.number(), timeZone: z.string() }),
  volatile: z.optional(z.object({ ids: z.array(z.string()), places: z.record(z.string(), z.array(z.int())) })),
  exchanges: z.array(storedExchange),
});

export type StoredCassette = z.output<typeof storedCassette>;
export type StoredExchange = z.output<typeof storedExchange>;
