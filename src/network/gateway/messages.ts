import { isUtf8 } from "node:buffer";
import type { IncomingMessage, ServerResponse } from "node:http";
import { pipeline } from "node:stream/promises";
import { brotliDecompressSync, unzipSync } from "node:zlib";
import { requireLazily } from "../../shared/lazy.ts";
import type { WireRequest } from "../types.ts";

/** Headers that describe one connection, or a body as it travelled on it. */
const HOP_HEADER =
  /^(connection|content-encoding|content-length|expect|host|http2-settings|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade)$/;

const MAX_BODY_BYTES = 256 * 2 ** 20;
const limit = { maxOutputLength: MAX_BODY_BYTES };

const DECODERS: Record<string, (body: Buffer) => Uint8Array> = {
  identity: (body) => body,
  gzip: (body) => unzipSync(body, limit),
  deflate: (body) => unzipSync(body, limit),
  br: (body) => brotliDecompressSync(body, limit),
  zstd: (body) => requireLazily<typeof import("fzstd")>("fzstd").decompress(body),
};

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
  if (size === 0) return undefined;
  const encoding = incoming.headers["content-encoding"]?.toLowerCase() ?? "identity";
  if (!Object.hasOwn(DECODERS, encoding)) throw new Error(`The request's content-encoding, ${encoding}, is unknown.`);
  const body = Buffer.from(DECODERS[encoding]!(Buffer.concat(chunks)));
  return isUtf8(body) ? body.toString() : body;
}

/** Passes a reply on as it arrives. */
export async function writeResponse(reply: Response, response: ServerResponse): Promise<void> {
  response.sendDate = false;
  response.writeHead(reply.status, [...reply.headers].filter(([name]) => !HOP_HEADER.test(name)).flat());
  if (!reply.body) return void response.end();
  response.flushHeaders();
  await pipeline(reply.body, response);
}

/** An error in the shape that the providers' SDKs show. */
export function writeError(response: ServerResponse, status: number, message: string): void {
  response.writeHead(status, { "content-type": "application/json" });
  response.end(JSON.stringify({ error: { type: "retread_gateway", message: `Retread's gateway: ${message}` } }));
}
