import type { Json } from "../shared/json.ts";
import { asObject, asText } from "./fields.ts";
import type { ModelReply } from "./types.ts";

const TRANSIENT =
  /^(?:408|429|5\d\d)$|overloaded|rate_limit|server_error|api_error|timeout|unavailable|resource_exhausted|internal|deadline_exceeded/i;

/** Reads the `error` member of any provider's body or event: an object, or a bare message. */
export function readError(error: Json): NonNullable<ModelReply["error"]> {
  const { message, type, code, status, status_code: statusCode } = asObject(error);
  return {
    message: asText(message) || asText(error) || JSON.stringify(error),
    transient: [type, code, status, statusCode].some(
      (kind) => (typeof kind === "string" || typeof kind === "number") && TRANSIENT.test(String(kind)),
    ),
  };
}
