import type { Traffic } from "../cassette/types.ts";
import { Attachment } from "../shared/attachment.ts";
import { RetreadError } from "../shared/errors.ts";
import { harnessNetworks } from "./apps/from-hooks.ts";
import { withApps } from "./apps/with-apps.ts";
import { blockedSender } from "./channels/http/send-while-blocked.ts";
import { httpSender } from "./channels/http/send.ts";
import { openWhileBlocked } from "./channels/websocket/open-while-blocked.ts";
import { currentNetwork, withNetwork } from "./context.ts";
import { ANY_HOST, isLoopback, targetOf, unrecordable } from "./hosts.ts";
import type { Recorder } from "./recorder/recorder.ts";
import type { Caller } from "./recorder/types.ts";
import type { Address, Network } from "./types.ts";

const callers = new Attachment<Network, { recorder: Recorder; caller: Caller }>();

/** Runs `work`, and everything that it starts, with its traffic going to `recorder` as that of `caller`. */
export function withCaller<T>(recorder: Recorder, caller: Caller, work: () => T): T {
  return withNetwork(networkOf(recorder, caller), work);
}

/** The caller that the running code is to `recorder`, if it is one of its callers. */
export function currentCaller(recorder: Recorder): Caller | undefined {
  const network = currentNetwork();
  const known = network ? callers.get(network) : undefined;
  return known?.recorder === recorder ? known.caller : undefined;
}

export function networkOf(recorder: Recorder, caller: Caller): Network {
  const { billed, other, samples, cassette, connectsAnywhere, allowed, setup } = recorder.routing;
  const { clock } = recorder.volatile;
  const reachable = connectsAnywhere || caller.inTool ? ANY_HOST : allowed;
  const network: Network = {
    paid:
      (billed.live || samples === true || setup?.isInPaidRun === true) &&
      !recorder.scriptFor({ kind: "model", ...caller }),
    isShared: setup !== undefined,
    hidesKeys: recorder.routing.hidesKeys,
    clock,
    ...(!caller.judge && { recorder, timers: recorder.timers }),
    recordsOwnServers: other.replay && cassette?.format === 1,
    send: httpSender(recorder, caller),
    sendWhileBlocked: blockedSender(recorder, caller),
    openSocketWhileBlocked: (request, courier) => openWhileBlocked(recorder, caller, request, courier),
    async openSocket(request, client) {
      const { openRecordedSocket } = await import("./channels/websocket/open.ts");
      return openRecordedSocket(recorder, caller, request, client);
    },
    mayConnect(host, port) {
      if (reachable.test(`${host}:${port}`)) {
        if (!caller.inTool) clock.noteOtherClock();
        network.noteUnseen(`a connection to ${host}:${port}`);
        return true;
      }
      network.refuse({ host, port }, unrecordable(host, port));
      return false;
    },
    mayAnswer: (address) =>
      recorder.handlers.length > 0 ||
      caller.ignored.test(`${address.host}:${address.port}`) ||
      isRecordedPort(recorder, address),
    refuse({ host, port }, message) {
      if (!caller.ignored.test(`${host}:${port}`)) recorder.refuse(caller, new RetreadError("divergence", message));
    },
    noteUnseen: (what) => void recorder.unseen.add(what),
    rename: (name, value) => recorder.volatile.known.add(name, value),
    onClose: (cleanUp) => recorder.onClose(cleanUp),
  };
  callers.set(network, { recorder, caller });
  if (!harnessNetworks.get(recorder)) harnessNetworks.set(recorder, network);
  return withApps(network);
}

/** Whether this run or the cassette that it replays has a call to a loopback port. A variable may give it another number now. */
function isRecordedPort({ routing, calls, volatile }: Recorder, { host, port }: Address): boolean {
  const portOf = ({ request }: Traffic): number | undefined => {
    const url = "url" in request ? URL.parse(String(request.url).replace(/^ws/, "http")) : null;
    return url && isLoopback(url.hostname) ? targetOf(url).port : undefined;
  };
  if (calls.some((call) => portOf(call) === port)) return true;
  const recorded = new Set(
    routing.other.replay || routing.billed.replay ? routing.cassette?.exchanges.map(portOf) : [],
  );
  if (recorded.has(port)) return true;
  const address = `${host}:${port}`;
  const isFromVariable = volatile.ports.of(address).some((origin) => origin.startsWith("$"));
  return isFromVariable && [...recorded].some((each) => each && volatile.isSamePort(`${host}:${each}`, address));
}
