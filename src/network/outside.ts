import { BodyParser } from "../cassette/match/body-parser.ts";
import { redact } from "../cassette/redact.ts";
import { addressOf, hostPattern, ignoredPattern, isIgnored, unrecordable } from "./hosts.ts";
import { sendForReal } from "./native.ts";
import { describeCall } from "./session/describe-call.ts";
import { refusalResponse } from "./session/to-response.ts";
import type { Network } from "./types.ts";

export interface OutsideSettings {
  mode: string;
  allowHosts: string[];
  ignoreHosts: string[];
}

/** What imports and hooks were refused. */
export const strayRefusals: string[] = [];

export function takeStrayRefusals(): string[] {
  return strayRefusals.splice(0);
}

/**
 * The network of code that is not a harness's run. No cassette holds its traffic, so it is refused while recording
 * too: a recording that passes must also replay.
 */
export function guardOutside(
  { mode, allowHosts, ignoreHosts }: OutsideSettings,
  refusals: string[] = [],
): { network: Network; refusals: string[] } {
  const paid = mode === "live" || mode === "record" || mode === "heal";
  const reachable = hostPattern(mode === "live" ? ["*"] : allowHosts);
  const ignored = ignoredPattern(ignoreHosts);
  const network: Network = {
    paid,
    reachable,
    async send(request) {
      const { method, url } = request;
      const { kind } = await describeCall(request, new BodyParser());
      if (kind === "http" && isIgnored(url, method, ignored)) return Response.json({});
      if (reachable.test(addressOf(url)) && (kind === "http" || paid)) return sendForReal(request);
      const fix = kind === "http" ? `, or add allowHosts: [${JSON.stringify(url.hostname)}] to agentEvals()` : "";
      const message = redact(
        `${method} ${url.origin}${url.pathname} was sent outside a harness's run, where nothing is recorded, and was refused.\n` +
          `Move it into the harness or the case's checks${fix}.`,
      );
      refusals.push(message);
      return refusalResponse(message);
    },
    mayConnect(host, port) {
      if (reachable.test(`${host}:${port}`)) return true;
      if (!ignored.test(`${host}:${port}`)) refusals.push(unrecordable(host, port));
      return false;
    },
    rename: () => undefined,
    onClose: () => undefined,
  };
  return { network, refusals };
}
