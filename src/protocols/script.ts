import type { Usage } from "../trajectory/types.ts";
import type { ModelRequest } from "./types.ts";

export interface ScriptedReply {
  text?: string;
  reasoning?: string;
  toolCalls?: { name: string; args?: unknown; id?: string }[];
  usage?: Partial<Usage>;
  finishReason?: string;
  /** Keeps this reply for a request whose system prompt or user turns hold this text or pattern. */
  when?: string | RegExp;
}

export type ScriptFunction = (request: ModelRequest) => string | ScriptedReply;

/** A scripted model: a list of replies, each given once, or one function that answers every request. */
export type Script = (string | ScriptedReply | ScriptFunction)[] | ScriptFunction;
