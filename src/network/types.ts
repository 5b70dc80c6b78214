import type { CaseClock } from "../clock/case-clock.ts";
import type { Recorder } from "./recorder/recorder.ts";
import type { ShortTimers } from "./recorder/short-timers.ts";

/** A user's program may have the DOM's `RequestInit`, which has no `dispatcher`. */
type Dispatcher = RequestInit extends { dispatcher?: infer Pool } ? Pool : never;

export interface WireRequest {
  method: string;
  url: URL;
  headers: Headers;
  /** Decompressed. */
  body?: string | Uint8Array;
  signal?: AbortSignal | null;
  /** The caller's own connection pool or proxy, for a request that goes live. */
  dispatcher?: Dispatcher;
  /** The client gave a key, which the gateway has taken out. */
  hadKey?: boolean;
}

/** One case's view of the outside world. Every interceptor (fetch, `node:http`, the gateway) sends its traffic here. */
export interface Network {
  /** Whether model calls may reach a provider, and so need a real key. */
  readonly paid: boolean;
  /** Missing outside a case, where the machine's own time holds. */
  clock?: CaseClock;
  /** Set while the code that runs is a harness's. */
  readonly recorder?: Recorder;
  readonly timers?: ShortTimers;
  /**
   * Answers from the case's handlers, its cassette, its script or the real server, as the mode says. Redirects are
   * not followed, and the reply's body is decompressed. A refusal is a 400, and fails the case. Rejects as `fetch`
   * does on a network error or an abort.
   */
  send(request: WireRequest): Promise<Response>;
  /**
   * Whether a connection that cannot be recorded (a tunnel, a raw socket) may be opened. A refusal is reported with
   * the `allowHosts` line that would permit it.
   */
  mayConnect(host: string, port: number): boolean;
  /** Matches `host:port` exactly when `mayConnect` would allow it, and reports nothing. */
  readonly reachable: RegExp;
  /** Declares a value that this run made. Cassettes hold `name` in its place, numbered if the name has another value. */
  rename(name: string, value: string): void;
  /** Runs `cleanUp` when the run ends. */
  onClose(cleanUp: () => void | Promise<void>): void;
}
