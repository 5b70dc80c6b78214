import { requireLazily } from "./lazy.ts";

const PIECE_BYTES = 4096;

/**
 * Decompresses zstd frames, and stops once it has more than `enough` bytes, since a small input can stand for gigabytes.
 * Unless they are `whole`, the bytes may end in the middle of a frame.
 */
export function unzstd(
  bytes: Uint8Array,
  enough: number,
  { whole = true } = {},
): { parts: Uint8Array[]; size: number } {
  const { Decompress } = requireLazily<typeof import("fzstd")>("fzstd");
  const parts: Uint8Array[] = [];
  let size = 0;
  const stream = new Decompress((part) => {
    parts.push(part);
    size += part.length;
  });
  for (let start = 0; start < bytes.length && size <= enough; start += PIECE_BYTES)
    stream.push(bytes.subarray(start, start + PIECE_BYTES), whole && start + PIECE_BYTES >= bytes.length);
  return { parts, size };
}
