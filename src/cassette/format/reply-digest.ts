import { digest } from "../../shared/digest.ts";
import { modelOf } from "../channel.ts";
import type { Traffic } from "../types.ts";

/** Binds a reply to its place, to the model that gave it and to whether that was a script, so that none can be edited unnoticed. */
export function replyDigest(traffic: Traffic, index: number, reply: unknown, scripted: boolean): string {
  return digest(`${index} ${scripted ? "scripted " : ""}${modelOf(traffic)}\n${JSON.stringify(reply)}`);
}
