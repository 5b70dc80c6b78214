import type { Call, CallOutcome } from "../../cassette/types.ts";
import type { Caller, Outgoing } from "./types.ts";

/** The calls of one execution, in the order in which they began. Nothing else writes to a `Call`. */
export class CallLog {
  readonly #calls: Call[] = [];
  #time = 0;

  get calls(): readonly Call[] {
    return this.#calls;
  }

  /** The next moment on the scale of the calls' starts and ends. */
  readonly tick = (): number => ++this.#time;

  begin({ channel, kind, protocol, request: sent, head }: Outgoing, { agent, judge, rules }: Caller): Call {
    const body = rules.drop(sent.body);
    const request = body === sent.body ? sent : { ...sent, body };
    const call = { channel, kind, protocol, request, head, agent, judge, rules, startedAt: this.tick() };
    this.#calls.push(call);
    return call;
  }

  settle(call: Call, outcome: CallOutcome): void {
    Object.assign(call, outcome);
  }

  /** For a call that turns out to be no part of the run. */
  discard(call: Call): void {
    this.#calls.splice(this.#calls.lastIndexOf(call), 1);
  }
}
