import { setImmediate } from "node:timers/promises";
import { KEY_HEADERS, noteHeaderCredentials } from "../../../secrets/credentials.ts";
import { PLACEHOLDER_KEY } from "../../../secrets/words.ts";
import { Attachment } from "../../../shared/attachment.ts";
import { configError, RetreadError } from "../../../shared/errors.ts";
import { isForApp } from "../../apps/with-apps.ts";
import { revealKeys } from "../../hidden-keys.ts";
import { addressOf, hostPattern } from "../../hosts.ts";
import type { Recorder } from "../../recorder/recorder.ts";
import type { Caller, Capture, Outgoing, Remote } from "../../recorder/types.ts";
import { forgetSignIn } from "../../sign-in/responders.ts";
import type { Network, WireRequest } from "../../types.ts";
import { BodyParser } from "./body-parser.ts";
import { capture } from "./capture.ts";
import { changedRequest } from "./changed-request.ts";
import { decodeReply } from "./decode-reply.ts";
import { errorReply } from "./error-reply.ts";
import { askHandlers } from "./handlers.ts";
import { httpChannel } from "./index.ts";
import { withoutRpcId } from "./json-rpc.ts";
import { type ReadRequest, readRequest } from "./read-request.ts";
import { headerFilter } from "./reply-headers.ts";
import { sendForReal } from "./send-for-real.ts";
import { refusalResponse, toResponse } from "./to-response.ts";
import type { HttpReply } from "./types.ts";

const parsers = new Attachment<Recorder, BodyParser>();

/** Makes the function that takes one caller's HTTP to the recorder. */
export function httpSender(recorder: Recorder, caller: Caller): Network["send"] {
  const {
    routing,
    volatile: { secrets },
  } = recorder;
  const parser = parsers.get(recorder) ?? new BodyParser();
  parsers.set(recorder, parser);
  recorder.onClose(() => parser.forget());
  return async (wire) => {
    wire.signal?.throwIfAborted();
    if (routing.billed.live) revealKeys(wire.headers);
    let isRead = false;
    try {
      const reading = readRequest(wire, parser, secrets, caller.rules.protocols);
      const read = reading instanceof Promise ? await reading : reading;
      isRead = true;
      // A replayed call's other credentials matter only if something is to be recorded.
      if (routing.billed.live || routing.other.live || routing.samples) noteHeaderCredentials(secrets, wire.headers);
      if (routing.other.live && read.kind !== "other") forgetSignIn(recorder, wire.headers);
      if (isForApp(wire, read)) return await recorder.dispatch(toApp(wire, read, caller), caller);
      const outgoing = outgoingOf(wire, read, caller);
      // Format 1 holds the ids.
      const keepsId = read.kind !== "other" || (routing.other.replay && routing.cassette?.format === 1);
      return await recorder.dispatch(keepsId ? outgoing : withoutRpcId(outgoing), caller);
    } catch (error) {
      if (!(error instanceof RetreadError)) throw error;
      if (!isRead) recorder.refuse(caller, error);
      // A harness that retries for ever must still let the timeout fire.
      return setImmediate(refusalResponse(secrets.redact(error.message)));
    }
  };
}

export function outgoingOf(wire: WireRequest, read: ReadRequest, caller: Caller): Outgoing<HttpReply, Response> {
  const { signal } = wire;
  const { kind, protocol, request, head } = read;
  return {
    kind,
    protocol,
    request,
    head,
    channel: httpChannel,
    signal,
    credentials: () => [wire.url.search, ...wire.headers.values()].join("\n"),
    deliver: (reply, delivery) => toResponse(reply, { signal, ...delivery }),
    perform: (live) => perform(wire, read, live, caller.rules.keepHeaders),
    remote: remoteOf(wire, read, caller),
  };
}

function toApp(wire: WireRequest, { request }: ReadRequest, caller: Caller): Outgoing<HttpReply, Response> {
  const outgoing = outgoingOf(wire, { kind: "other", request }, caller);
  return {
    ...outgoing,
    remote: { ...outgoing.remote!, isApp: true, passThrough: () => wire.forApp!().then(passThrough) },
  };
}

async function passThrough(wire: WireRequest): Promise<{ result: Response; reply: HttpReply }> {
  const result = await sendForReal(wire);
  return { result, reply: { status: result.status, headers: {}, frames: [] } };
}

function perform(
  wire: WireRequest,
  read: ReadRequest,
  live: Capture<HttpReply>,
  keepHeaders: string[],
): Promise<Response> {
  const noKey = missingKey(wire, read);
  return capture(read, sendForReal(withoutSpareKey(wire), live.signal, headerFilter(read.kind, keepHeaders)), {
    ...live,
    end(outcome) {
      if (noKey && outcome.reply?.status === 401) live.fail(noKey);
      live.end(outcome);
    },
  });
}

/** A client that has a token may also send the placeholder that it found in its key's variable. */
function withoutSpareKey(wire: WireRequest): WireRequest {
  const sent = KEY_HEADERS.filter((name) => wire.headers.has(name));
  const spare = sent.filter((name) => wire.headers.get(name)!.includes(PLACEHOLDER_KEY));
  if (spare.length === 0 || spare.length === sent.length) return wire;
  return { ...wire, headers: new Headers([...wire.headers].filter(([name]) => !spare.includes(name))) };
}

function missingKey(wire: WireRequest, { kind }: ReadRequest): RetreadError | undefined {
  const { url, headers } = withoutSpareKey(wire);
  if (kind === "other" || ![url.search, ...headers.values()].some((value) => value.includes(PLACEHOLDER_KEY)))
    return undefined;
  return configError(
    `A live call to ${url.host} needs an API key, and none is set. Set the provider's variable, such as OPENAI_API_KEY.`,
  );
}

function remoteOf(wire: WireRequest, read: ReadRequest, caller: Caller): Remote<HttpReply, Response> {
  const { protocol, head } = read;
  return {
    address: addressOf(wire.url),
    ignore: () => Response.json({}),
    // A server on this machine may need no key. Any other would answer 401, and name a key that the user never set.
    obstacle: () => (hostPattern(["localhost"]).test(addressOf(wire.url)) ? undefined : missingKey(wire, read)),
    passThrough: () => passThrough(wire),
    async askHandlers(handlers) {
      const response = await askHandlers(handlers, wire);
      return response && ((live) => capture(read, Promise.resolve(response), live));
    },
    again(changes) {
      const changed = changedRequest({ ...wire, perform: undefined }, read.request.body, changes);
      const request = { ...read.request, body: changed.body };
      return outgoingOf(
        changed.wire,
        {
          ...read,
          request,
          head: head && { ...head, model: changes.model ?? head.model },
        },
        caller,
      );
    },
    write:
      protocol &&
      ((answer) => {
        if ("status" in answer) {
          const reply = errorReply(answer, protocol);
          return { reply, decoded: decodeReply(protocol, reply) };
        }
        const { contentType, frames } = protocol.writeReply(answer, head!, wire.url);
        const reply = { status: 200, headers: { "content-type": contentType }, frames };
        return { reply, decoded: decodeReply(protocol, reply) };
      }),
  };
}
