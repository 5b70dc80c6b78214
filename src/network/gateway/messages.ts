import type { IncomingMessage, ServerResponse } from "node:http";
import { pipeline } from "node:stream/promises";
import type { WireRequest } from "../types.ts";

/** Headers that describe one connection. */
const HOP_HEADER =
  /^(connection|content-length|expect|host|http2-settings|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade)$/;

const MAX_BODY_BYTES = 256 * 2 ** 20;

export async function readRequest(incoming: IncomingMessage, url: URL, signal: AbortSignal): Promise<WireRequest> {
  const headers = new Headers();
  for (const [name, value] of Object.entries(incoming.headers)) {
    // Replies reach the program decompressed, so the encodings that it accepts do not matter.
    if (!HOP_HEADER.test(name) && name !== "accept-encoding") headers.set(name, String(value));
  }
  return { method: incoming.method!, url, headers, body: await readBody(incoming), signal };
}

async function readBody(incoming: IncomingMessage): Promise<WireRequest["body"]> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of incoming as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size <= MAX_BODY_BYTES) chunks.push(chunk);
  }
  if (size > MAX_BODY_BYTES) throw new Error("The request's body is over the limit of 256 MiB.");
  return size > 0 ? Buffer.concat(chunks) : undefined;
}

/** Passes a reply on as it arrives. */
export async function writeResponse(reply: Response, response: ServerResponse): Promise<void> {
  response.sendDate = false;
  const headers = [...reply.headers].filter(([name]) => !HOP_HEADER.test(name) && name !== "content-encoding");
  response.writeHead(reply.status, headers.flat());
  if (!reply.body) return void response.end();
  response.flushHeaders();
  await pipeline(reply.body, response);
}

/** An error in the shape that the providers' SDKs show. */
export function writeError(response: ServerResponse, status: number, message: string): void {
  response.writeHead(status, { "content-type": "application/json" });
  response.end(JSON.stringify({ error: { type: "retread_gateway", message: `Retread's gateway: ${message}` } }));
}
