import { isMetered } from "../cassette/bill.ts";
import type { SpendingLimits } from "../results/spending.ts";
import type { Secrets } from "../secrets/secrets.ts";
import { RetreadError } from "../shared/errors.ts";
import { isPaid, isUnrecorded, type Mode, rulesOf } from "../shared/modes.ts";
import { BodyParser } from "./channels/http/body-parser.ts";
import { httpChannel } from "./channels/http/index.ts";
import { readRequest } from "./channels/http/read-request.ts";
import { sendForReal } from "./channels/http/send-for-real.ts";
import { refusalResponse } from "./channels/http/to-response.ts";
import { addressOf, ANY_HOST, hostPattern, ignoredPattern, unrecordable } from "./hosts.ts";
import type { Network } from "./types.ts";

export interface OutsideSettings {
  mode: Mode;
  allowHosts: string[];
  ignoreHosts: string[];
  /** In a paid run. */
  limits?: SpendingLimits;
}

/** The network of code that is not a harness's run, and the messages for what it has refused. */
export interface Outside {
  network: Network;
  refusals: string[];
}

/** No cassette holds this traffic, so it is refused while recording too: a recording that passes must also replay. */
export function guardOutside({ mode, allowHosts, ignoreHosts, limits }: OutsideSettings, secrets: Secrets): Outside {
  const refusals: string[] = [];
  const paid = isPaid(mode);
  const reachable = isUnrecorded(mode) ? ANY_HOST : hostPattern(allowHosts);
  const ignored = ignoredPattern(ignoreHosts);
  const network: Network = {
    paid,
    reachable,
    async send(request) {
      const { method, url } = request;
      const read = await readRequest(request, new BodyParser(), secrets);
      const { kind } = read;
      if (kind === "other" && ignored.test(addressOf(url))) return Response.json({});
      if (reachable.test(addressOf(url)) && (kind === "other" || rulesOf({ mode }).billed.live)) {
        if (!limits || !isMetered({ ...read, channel: httpChannel })) return sendForReal(request);
        const { sendMetered } = await import("./send-metered.ts");
        return sendMetered(request, read, limits).catch((error: unknown) => {
          if (!(error instanceof RetreadError)) throw error;
          refusals.push(error.message);
          return refusalResponse(error.message);
        });
      }
      const fix = kind === "other" ? `, or add allowHosts: [${JSON.stringify(url.hostname)}] to agentEvals()` : "";
      const message = secrets.redact(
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
