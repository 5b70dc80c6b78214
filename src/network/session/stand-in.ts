import { decodeReply } from "../../cassette/decode-reply.ts";
import { applyEdits, occurrences } from "../../cassette/edits.ts";
import type { Call, Reply } from "../../cassette/types.ts";
import { Attempt, type Volatile } from "../../cassette/volatile/volatile.ts";
import { toModelRequest } from "../../protocols/index.ts";
import type { ReplyToWrite, StandIn } from "../../protocols/types.ts";
import { mapStrings } from "../../shared/json.ts";

/** A script or a log, with the folders of the run that wrote it, by the name of this run's folder. */
export interface StandInModel {
  standIn: StandIn;
  paths: Record<string, string>;
}

/** The stand-in's answer to a call, with this run's paths and ids in it. */
export function askStandIn({ standIn, paths }: StandInModel, call: Call, volatile: Volatile): ReplyToWrite {
  const withPaths = (text: string): string =>
    Object.entries(paths).reduce((result, [name, path]) => {
      const whole = occurrences(result, path, volatile.known.expand(`{{retread:${name}}}`)).filter(
        ({ end }) => !/[\w-]/.test(result[end] ?? ""),
      );
      return applyEdits(result, whole);
    }, text);
  const same = (past: string, current: string): boolean => {
    const attempt = new Attempt("ids");
    if (volatile.compare(withPaths(past), current, attempt)) return false;
    volatile.accept(attempt);
    return true;
  };
  const answer = standIn.answer(toModelRequest(call.protocol!, call.head!), same);
  return mapStrings(answer, (text) => {
    const moved = withPaths(text);
    return applyEdits(moved, volatile.renamings.toCurrent(moved));
  });
}

/** Gives `call` an answer, written in the protocol that the harness speaks. */
export function answerWith(answer: ReplyToWrite, call: Call, url: URL): Reply {
  const { contentType, frames } = call.protocol!.writeReply(answer, call.head!, url);
  const reply = {
    status: 200,
    headers: { "content-type": contentType },
    frames: contentType.includes("event-stream") ? frames : [frames.join("")],
  };
  Object.assign(call, { source: "stand-in", reply, decoded: decodeReply(call.protocol!, reply) });
  return reply;
}
