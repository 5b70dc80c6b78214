import { decodeReply, framesOf, textOf } from "../../cassette/decode-reply.ts";
import { BODY_BYTES } from "../../cassette/limits.ts";
import type { Call, Reply } from "../../cassette/types.ts";
import { configError, messageOf, RetreadError } from "../../shared/errors.ts";
import { connectionError } from "./to-response.ts";

export interface Capture {
  /** Aborted when the client, or the end of the run, stops the request. */
  signal: AbortSignal;
  /** Stops the request, when the client cancels the body. */
  stop: () => void;
  /** The next moment on the run's scale of starts and ends. */
  tick: () => number;
  onEnd: () => void;
  onFault: (error: RetreadError) => void;
}

/** Hands a real reply to the client as it arrives, and leaves what arrived on `call`. */
export async function capture(
  call: Call,
  pending: Promise<Response>,
  { signal, stop, tick, onEnd, onFault }: Capture,
): Promise<Response> {
  const chunks: Uint8Array[] = [];
  const arrivals: number[] = [];
  let head: Pick<Reply, "status" | "headers"> = { status: 0, headers: {} };
  let outcome: { error?: unknown } | undefined;
  let wake = (): void => undefined;

  const finish = (error?: unknown): void => {
    if (outcome) return;
    outcome = { error };
    signal.removeEventListener("abort", onAbort);
    const end = error === undefined ? undefined : signal.aborted ? "open" : "cut";
    store(call, head, chunks, arrivals, end);
    if (end === "cut") call.reply!.cause = causeOf(error);
    onEnd();
    wake();
  };
  const onAbort = (): void => finish(signal.reason);
  signal.addEventListener("abort", onAbort);

  const response = await pending.catch((error: unknown) => {
    finish(error);
    throw call.reply?.cause && !(error instanceof RetreadError) ? connectionError(call.reply) : error;
  });
  head = { status: response.status, headers: Object.fromEntries(response.headers) };
  if (!response.body) {
    finish();
    return response;
  }

  // The body is read at the server's pace and not the client's, so that one which nobody reads is recorded too.
  const pump = async (body: AsyncIterable<Uint8Array>): Promise<void> => {
    let size = 0;
    for await (const chunk of body) {
      if ((size += chunk.length) > BODY_BYTES) {
        const fault = configError(
          `The reply to ${call.request.method} ${call.request.url} is over the limit of ${BODY_BYTES / 2 ** 20} MiB. List its host in allowHosts, or answer it with a handler.`,
        );
        onFault(fault);
        throw fault;
      }
      chunks.push(chunk);
      arrivals.push(tick());
      wake();
    }
  };
  pump(response.body as AsyncIterable<Uint8Array>).then(() => finish(), finish);

  let next = 0;
  const pull = async (controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> => {
    while (next === chunks.length && !outcome) await new Promise<void>((resolve) => (wake = resolve));
    if (signal.aborted && (next < chunks.length || outcome?.error !== undefined)) controller.error(signal.reason);
    else if (next < chunks.length) controller.enqueue(chunks[next++]!.slice());
    else if (outcome?.error === undefined) controller.close();
    else controller.error(outcome.error);
  };
  return new Response(new ReadableStream({ pull, cancel: stop }, { highWaterMark: 0 }), response);
}

function causeOf(error: unknown): Reply["cause"] {
  const cause = (error as Error).cause ?? error;
  const { code } = cause as { code?: unknown };
  return { message: messageOf(cause), ...(typeof code === "string" && { code }) };
}

function store(
  call: Call,
  head: Pick<Reply, "status" | "headers">,
  chunks: Uint8Array[],
  arrivals: number[],
  end: Reply["end"],
): void {
  const bytes = Buffer.concat(chunks);
  const type = head.headers["content-type"];
  // A stream may stop in the middle of a character.
  const text = textOf(bytes) ?? (end && /text|json/.test(type ?? "") ? bytes.toString() : undefined);
  // Some servers send events under another content type, or none.
  const isEvents = call.head?.stream && /^(?:data|event)?:/.test(text ?? "");
  const reply: Reply =
    text === undefined
      ? { ...head, end, frames: [], bytes }
      : { ...head, end, frames: framesOf(text, isEvents ? "event-stream" : type) };
  call.reply = reply;
  call.decoded = call.protocol && head.status > 0 ? decodeReply(call.protocol, reply) : undefined;
  // A client may hang up as soon as it has the model's last word.
  if (end === "open" && call.decoded?.finishReason) reply.end = undefined;

  if (call.kind !== "http" || !type?.includes("event-stream")) return;
  let [chunk, received, needed] = [-1, 0, 0];
  call.frameTimes = reply.frames.map((frame) => {
    needed += Buffer.byteLength(frame);
    while (received < needed && chunk + 1 < chunks.length) received += chunks[++chunk]!.length;
    return arrivals[chunk]!;
  });
}
