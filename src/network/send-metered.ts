import { billReader } from "../cassette/bill.ts";
import { NO_RULES } from "../cassette/match/call-rules.ts";
import { createSpending, type SpendingLimits } from "../results/spending.ts";
import { capture } from "./channels/http/capture.ts";
import { httpChannel } from "./channels/http/index.ts";
import type { ReadRequest } from "./channels/http/read-request.ts";
import { sendForReal } from "./channels/http/send-for-real.ts";
import { chargeOf } from "./recorder/charge.ts";
import type { WireRequest } from "./types.ts";

const billOf = billReader();
const nothing = (): undefined => undefined;

/** Really sends a billed request that belongs to no harness's run, within the run's budget. */
export async function sendMetered(wire: WireRequest, read: ReadRequest, limits: SpendingLimits): Promise<Response> {
  const controller = new AbortController();
  const signal = AbortSignal.any([controller.signal, ...(wire.signal ? [wire.signal] : [])]);
  const permit = await createSpending(limits).begin(signal);
  return capture(read, sendForReal(wire, signal), {
    signal,
    stop: () => controller.abort(),
    tick: () => 0,
    onAnswer: nothing,
    onRead: nothing,
    fail: nothing,
    end(outcome) {
      const call = {
        ...read,
        ...outcome,
        channel: httpChannel,
        rules: NO_RULES,
        startedAt: 0,
        source: "live" as const,
      };
      permit.end(chargeOf(call, billOf(call)));
    },
  });
}
