import { Player } from "../cassette/match/player.ts";
import { type Call, type Exchange, isBilled } from "../cassette/types.ts";
import type { Execution } from "./execution.ts";

/**
 * What the new cassette holds when `RETREAD_HTTP` keeps a run from recording its tools' traffic: `recorded`, and all
 * that the old cassette had of that traffic. An exchange whose call was made again takes that call's place.
 */
export function withUnsavedHttp(
  { trial, recorder }: Execution,
  recorded: Call[],
): { calls: Call[]; spare: Exchange[] } {
  const { routing, volatile } = recorder;
  if (trial.rules.other.save) return { calls: recorded, spare: [] };
  const served = new Set(recorded.map(({ exchange }) => exchange));
  const isLeft = (exchange: Exchange): boolean => !isBilled(exchange) && !served.has(exchange);
  const player = new Player(routing.cassette, isLeft, volatile);
  const isRecorded = new Set(recorded);
  const calls = recorder.calls.flatMap((call) => {
    if (isRecorded.has(call)) return call;
    const exchange = call.source === "live" && !isBilled(call) ? player.match(call, false) : undefined;
    return exchange ? { ...call, ...player.replyOf(exchange), exchange, frameTimes: undefined } : [];
  });
  return { calls, spare: [...player.unserved].filter(({ unfinished }) => !unfinished) };
}
