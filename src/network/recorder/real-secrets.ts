import { type Call, isBilled } from "../../cassette/types.ts";
import { REDACTED } from "../../secrets/secrets.ts";
import { configError } from "../../shared/errors.ts";
import type { Recorder } from "./recorder.ts";
import type { Outgoing } from "./types.ts";

/**
 * Stops a run that has been replayed so far before it goes live with a stand-in where a real secret is needed: in this
 * call, or in one that the recording says is still to come. A model may read a stand-in, since it checks none.
 */
export function requireRealSecrets(call: Call, outgoing: Outgoing, { routing, volatile, playback }: Recorder): void {
  const { bindings } = volatile;
  const { caseId, cassette, other } = routing;
  const stop = (reason: string): never => {
    throw configError(`"${caseId}" was stopped before ${call.channel.describe(call)} went out. ${reason}`);
  };
  if (other.live && bindings.lacking.length > 0) {
    stop(
      `Its recording needs ${bindings.lacking.join(", ")}, and this run has only a stand-in.\n` +
        "Provide the real value, or record the case again.",
    );
  }
  if (!bindings.hasStandIns && cassette?.format !== 1) return;
  const toCome = other.live ? [...playback.unserved].filter((exchange) => !isBilled(exchange)) : [];
  const sent = [outgoing.credentials?.() ?? "", isBilled(call) ? "" : JSON.stringify(call.request)];
  const name = [...sent, ...toCome.map(({ request }) => JSON.stringify(request))]
    .map((text) => bindings.standInWithin(text))
    .find(Boolean);
  if (name === undefined && !sent.some((text) => text.includes(REDACTED))) return;
  stop(
    `A replayed reply gave it a stand-in for ${name ?? "a secret"}, and a live call needs the real value.\n` +
      "Record the case again.",
  );
}
