import { nextTick } from "node:process";
import type { CallRules } from "../../cassette/match/call-rules.ts";
import type { Call, CallOutcome, CallRequest } from "../../cassette/types.ts";
import type { CaseClock } from "../../clock/case-clock.ts";
import type { Secrets } from "../../secrets/secrets.ts";
import { areHandOversWatched } from "./shared-queue.ts";
import type { Caller, Outgoing } from "./types.ts";

/** The calls of one execution, in the order in which they began. Nothing else writes to a `Call`. */
export class CallLog {
  /** The billed calls that went out from inside replayed tools, which are no part of the run. */
  readonly inTools: Call[] = [];
  readonly #calls: Call[] = [];
  readonly #clock: CaseClock;
  readonly #secrets: Secrets;
  #time = 0;
  #hasJustAnswered = false;

  constructor(clock: CaseClock, secrets: Secrets) {
    this.#secrets = secrets;
    this.#clock = clock;
  }

  /** Whether a caller has read a reply in this turn of the event loop. Known only while hand-overs are watched. */
  get hasJustAnswered(): boolean {
    return this.#hasJustAnswered;
  }

  get calls(): readonly Call[] {
    return this.#calls;
  }

  /** The next moment on the scale of the calls' starts and ends. */
  readonly tick = (): number => ++this.#time;

  begin(
    {
      channel,
      kind,
      protocol,
      request: sent,
      head,
    }: Pick<Outgoing, "channel" | "kind" | "protocol" | "request" | "head">,
    { agent, judge, rules }: Caller,
  ): Call {
    const request = withoutDropped(sent, rules);
    const call = { channel, kind, protocol, request, head, agent, judge, rules, startedAt: this.tick() };
    this.#calls.push(call);
    return call;
  }

  settle(call: Call, outcome: CallOutcome): void {
    Object.assign(call, outcome);
    if (outcome.reply && !call.exchange) call.channel.noteSecrets?.(call, this.#secrets);
  }

  /** Notes that a call is one for the cassette, so that the clock's readings from here on are filed under it. */
  start(call: Call, outcome: CallOutcome, recorded: Call["readings"] = outcome.exchange?.readings): void {
    const start = this.#clock.mark(recorded?.start, false);
    this.settle(call, { readings: { start }, ...outcome });
  }

  /** Notes that the caller has read the whole reply, or has stopped. */
  noteRead(call: Call): void {
    if (!this.#hasJustAnswered && areHandOversWatched()) {
      this.#hasJustAnswered = true;
      nextTick(() => (this.#hasJustAnswered = false));
    }
    const { exchange, readings } = call;
    if (!readings || readings.end || (exchange && !exchange.readings?.end)) return;
    this.settle(call, { readings: { start: readings.start, end: this.#clock.mark(exchange?.readings?.end) } });
  }

  /** For a call that turns out to be no part of the run. */
  discard(call: Call): void {
    this.#calls.splice(this.#calls.lastIndexOf(call), 1);
  }
}

function withoutDropped(request: CallRequest, { drop, dropHeaders }: CallRules): CallRequest {
  const body = drop(request.body);
  if (dropHeaders.length === 0) return body === request.body ? request : { ...request, body };
  const headers = Object.entries(request.headers ?? {}).filter(([name]) => !dropHeaders.includes(name));
  return { ...request, headers: Object.fromEntries(headers), body };
}
