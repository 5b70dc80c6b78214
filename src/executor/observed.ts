import { basename } from "node:path";
import { type Cassette, partyOf, type Traffic } from "../cassette/types.ts";
import { describeFault } from "../faults/describe.ts";
import type { RequestHead } from "../protocols/types.ts";
import { listOf } from "../results/attribution/factors.ts";
import { digest } from "../shared/digest.ts";
import { readText } from "../shared/files.ts";
import { distinct, headDigests } from "./head-digests.ts";
import type { HarnessRun } from "./run-harness.ts";
import type { Trial } from "./trial.ts";
import type { Observed } from "./types.ts";
import { stepDigests } from "./wire-factors.ts";

/** What the wire showed of the model and the harness. The sample is the whole recording, however much of it was served. */
export function observedOf(
  trial: Trial,
  run: HarnessRun | undefined,
  cassette: Cassette | undefined,
  stable: (text: string) => string,
): Observed {
  const calls = run?.calls.filter((call) => call.kind === "model" && partyOf(call) === "agent") ?? [];
  const heads = calls.map(({ head }) => head).filter((head): head is RequestHead => Boolean(head?.model));
  const recorded = cassette?.exchanges.filter(({ kind, judge }) => kind === "model" && !judge) ?? [];
  const isPlain = calls.every(({ rules }) => rules.declared.length === 0);
  const digests = headDigests(heads, stable, isPlain);
  const steps = run?.trajectory.steps ?? [];
  const replies = (): string =>
    stable(JSON.stringify(steps.map(({ text, toolCalls }) => [text, toolCalls.map(({ name, args }) => [name, args])])));
  const answered = recorded.length > 0 ? recorded.filter((exchange) => partyOf(exchange) === "agent") : calls;
  const byOrigin = new Map(answered.map((each) => [each.channel.provider?.originOf?.(each.request), each]));
  const providers = distinct<Traffic>([...byOrigin.values()], ({ channel, request }) => channel.host?.(request) ?? "");
  return {
    ...digests,
    providers,
    sample: digest(
      recorded.length > 0
        ? recorded.map((exchange) => exchange.digest).join()
        : (run && fixedSample(trial)) || replies(),
    ),
    factors: {
      ...digests.factors,
      ...(providers.length > 0 && { provider: listOf(providers) }),
      ...(trial.files.faulted && { faults: trial.secrets.redact(trial.options.faults!.map(describeFault).join(" ")) }),
      ...(trial.log && { log: basename(trial.log) }),
    },
    steps: run && ((isFaithful(run) && cassette?.steps) || stepDigests(run, stable)),
  };
}

/** Whether a run made just the recorded calls, each as it was recorded. */
function isFaithful({ calls, unused }: HarnessRun): boolean {
  return unused.length === 0 && calls.every(({ kind, exchange, drift }) => kind !== "model" || (exchange && !drift));
}

/** A log, or a script of plain replies, is the same sample however far the run came. */
function fixedSample({ log, script, options }: Trial): string | undefined {
  if (log) return digest(readText(log).replaceAll("\r\n", "\n"));
  return [options.script].flat().some((reply) => typeof reply === "function") ? undefined : script;
}
