import type { ModelReply, Protocol, RequestHead } from "../protocols/types.ts";
import type { Json } from "../shared/json.ts";
import type { Clock } from "./volatile/clock.ts";

/** `provider` is a provider's call that brings no reply from a model, such as an embedding or a token count. */
export type CallKind = "model" | "provider" | "http" | "tool";

/** A request as it is stored and compared. Headers are no part of it. */
export interface SeenRequest {
  method: string;
  /** Without its query. For a replayed tool, the tool's name. */
  url: string;
  query?: Record<string, string | string[]>;
  /** How `body` was sent, when not as JSON. */
  encoding?: "text" | "form" | "multipart" | "binary";
  body?: Json;
}

export interface Reply {
  /** 0 when no reply came. */
  status: number;
  headers: Record<string, string>;
  /** A text body: one frame per event of a stream, or else a single frame. */
  frames: string[];
  /** A body that is not text. */
  bytes?: Uint8Array;
  /** `cut`: the connection failed. `open`: the client stopped listening before the end. */
  end?: "cut" | "open";
  /** Why the connection failed, which a tool may pass on to the model. */
  cause?: { message: string; code?: string };
  /** For a long-lived stream: `[frame, exchange]` says that the frame came only after that exchange began. */
  gates?: [number, number][];
  /** The body in a form that is quicker to decode: parsed, or a stream with each run of deltas as one event. */
  shortcut?: { json: Json } | { events: string };
}

/** Consecutive frames that differ only in `values`, which go between the pieces of `frame`. */
export interface FrameRun {
  frame: string[];
  values: string[] | string[][];
  /** Which value is the piece of text, when joining those pieces into one event decodes to the same reply. */
  delta?: number;
}

export interface StoredReply extends Pick<Reply, "status" | "headers" | "end" | "cause" | "gates"> {
  json?: Json;
  /** How the server laid `json` out. */
  indent?: number;
  newline?: true;
  text?: string;
  base64?: string;
  stream?: (string | FrameRun)[];
}

/** What a recorded exchange and a call of this run have in common. */
export interface Traffic {
  kind: CallKind;
  protocol?: Protocol;
  request: SeenRequest;
  /** The name that the harness gave with `agent()`. */
  agent?: string;
  judge?: true;
  timing?: { startMs: number; durationMs: number };
}

export interface Exchange extends Traffic {
  index: number;
  reply: StoredReply;
  digest: string;
  /** The exchange that ended just before this one, while this one was under way. */
  after?: number;
  /** The run ended without waiting for this exchange, so a replay need not make it. */
  unfinished?: true;
}

export interface Cassette {
  case: { id: string; file: string };
  /** The digest of the script that stood in for the model. */
  scripted?: string;
  clock: Clock;
  /** What the check replay learned: ids, and for each output the places of the tokens that differed. */
  volatile: { ids: string[]; places: Record<string, number[]> };
  exchanges: Exchange[];
  /** The file's text, which tells a fresh id from one that the recording already holds. */
  text: string;
}

/** One request of this run, and what came of it. */
export interface Call extends Traffic {
  head?: RequestHead;
  source?: "cassette" | "live" | "stand-in" | "handler" | "passed-through";
  /** The recording that answered. */
  exchange?: Exchange;
  reply?: Reply;
  decoded?: ModelReply;
  /** Where the call's start and end fall among those of the run's other calls. */
  startedAt: number;
  endedAt?: number;
  /** On the same scale, when each frame of an event stream that is not a model's arrived. */
  frameTimes?: number[];
  unfinished?: true;
  /** In `ablate`: the request differed from the recording that answered it. */
  offPolicy?: true;
}
