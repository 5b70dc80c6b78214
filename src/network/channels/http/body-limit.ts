import { brotliDecompressSync, unzipSync } from "node:zlib";
import { BODY_BYTES } from "../../../cassette/limits.ts";
import { configError, type RetreadError } from "../../../shared/errors.ts";
import { unzstd } from "../../../shared/zstd.ts";
import type { WireRequest } from "../../types.ts";

/** Reads a request's body. It stops just past the limit, so that `checkBodySize` refuses what it gives. */
export async function collectBody(chunks: AsyncIterable<Uint8Array>): Promise<Buffer> {
  const taken: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of chunks) {
    taken.push(chunk);
    if ((size += chunk.length) > BODY_BYTES) break;
  }
  return Buffer.concat(taken, Math.min(size, BODY_BYTES + 1));
}

/** Every request passes this before it is read or sent. */
export function checkBodySize(request: WireRequest): void {
  if ((request.body?.length ?? 0) > BODY_BYTES) throw tooLarge(request);
}

/** What a body says, which is held to the same limit as the body. */
export function decompress(body: Uint8Array, request: WireRequest): Uint8Array {
  const encoding = request.headers.get("content-encoding")?.toLowerCase();
  if (encoding === "zstd") {
    const { parts, size } = unzstd(body, BODY_BYTES);
    if (size > BODY_BYTES) throw tooLarge(request);
    return Buffer.concat(parts);
  }
  try {
    if (encoding === "gzip" || encoding === "deflate") return unzipSync(body, { maxOutputLength: BODY_BYTES });
    return encoding === "br" ? brotliDecompressSync(body, { maxOutputLength: BODY_BYTES }) : body;
  } catch (error) {
    throw (error as NodeJS.ErrnoException).code === "ERR_BUFFER_TOO_LARGE" ? tooLarge(request) : error;
  }
}

function tooLarge({ method, url }: WireRequest): RetreadError {
  return configError(
    `The body of ${method} ${url.pathname} is over the limit of ${BODY_BYTES / 2 ** 20} MiB. Send it in parts, or give the case a smaller input.`,
  );
}
