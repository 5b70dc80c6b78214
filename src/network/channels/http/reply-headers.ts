/** Headers that describe the body, a redirect, paging, a retry or a protocol's session. No other is stored. */
const KEPT = new Set([
  "content-type",
  "content-disposition",
  "content-range",
  "etag",
  "last-modified",
  "location",
  "link",
  "x-total-count",
  "retry-after",
  "retry-after-ms",
  "x-should-retry",
  "mcp-session-id",
  "x-goog-upload-status",
  "x-goog-upload-url",
]);

/** The headers of a reply that a cassette holds. `also` names more, in lower case. */
export function keptHeaders(headers: Record<string, string>, also: string[]): Record<string, string> {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => KEPT.has(name) || also.includes(name)));
}
