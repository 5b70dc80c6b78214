import { NO_RULES } from "./match/call-rules.ts";
import type { Call, Exchange } from "./types.ts";

/** An exchange as if it were a call of this run, so that the same code reads both. */
export function asCall(exchange: Exchange): Call {
  const { channel, index } = exchange;
  return {
    ...exchange,
    ...channel.load(exchange),
    exchange,
    source: "cassette",
    head: channel.provider?.headOf(exchange),
    rules: NO_RULES,
    startedAt: index,
  };
}
