const MAGIC = 0xfd2fb528;

export function isZstd(bytes: Buffer): boolean {
  return bytes.length >= 4 && bytes.readUInt32LE() === MAGIC;
}

/** A file's whole frames. dsh appends a frame for each batch of events, and a crash can tear the last. */
export function wholeFrames(bytes: Buffer): Buffer {
  let length = 0;
  while (length < bytes.length) {
    const end = frameEnd(bytes, length);
    if (end > bytes.length) break;
    length = end;
  }
  return bytes.subarray(0, length);
}

/** Walks the headers of a frame and its blocks (RFC 8878, section 3.1.1). */
function frameEnd(bytes: Buffer, start: number): number {
  if (start + 5 > bytes.length) return Infinity;
  if (bytes.readUInt32LE(start) !== MAGIC) throw new Error(`no zstd frame starts at byte ${start}`);
  const descriptor = bytes.readUInt8(start + 4);
  const singleSegment = (descriptor >> 5) & 1;
  const dictionaryBytes = (1 << (descriptor & 3)) >> 1;
  const sizeBytes = descriptor >> 6 ? 1 << (descriptor >> 6) : singleSegment;
  const checksumBytes = descriptor & 4;
  let at = start + 6 - singleSegment + dictionaryBytes + sizeBytes;
  while (at + 3 <= bytes.length) {
    const header = bytes.readUIntLE(at, 3);
    const repeatsOneByte = ((header >> 1) & 3) === 1;
    at += 3 + (repeatsOneByte ? 1 : header >> 3);
    if (header & 1) return at + checksumBytes;
  }
  return Infinity;
}
