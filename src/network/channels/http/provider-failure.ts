import type { ProviderFailure } from "../../../cassette/channel.ts";
import type { Call } from "../../../cassette/types.ts";
import { RetreadError } from "../../../shared/errors.ts";
import { shorten } from "../../../shared/text.ts";
import { pathOf } from "./request-url.ts";
import type { HttpReply, HttpRequest } from "./types.ts";

type HttpCall = Call<HttpRequest, HttpReply>;

/** A 400 or a 422 is the harness's own doing, and is recorded like any other reply. */
const REFUSED = new Set([401, 402, 403, 404]);
/** Except these: Gemini and xAI answer a wrong key with a 400, Gemini a wrong region, and Anthropic an unpaid account. */
const REFUSED_WITH_400 =
  /API_KEY_INVALID|API key (?:not valid|expired)|Incorrect API key|location is not supported|credit balance is too low|API usage limits/i;

export function providerFailureOf(call: HttpCall): ProviderFailure | undefined {
  if (!isTransient(call) && !isRefused(call.reply)) return undefined;
  // A harness may make use of the part of a stream that came.
  const gaveNothing = call.reply?.status !== 200 || call.decoded?.error !== undefined;
  return { error: describe(call), isTransient: isTransient(call), gaveNothing };
}

function isRefused(reply: HttpCall["reply"]): boolean {
  return reply?.status === 400 ? REFUSED_WITH_400.test(reply.frames.join("")) : REFUSED.has(reply?.status ?? 0);
}

function isTransient({ reply, decoded, head }: HttpCall): boolean {
  const status = reply?.status ?? 0;
  if (reply?.end === "cut" || status === 408 || status === 429 || status >= 500) return true;
  // A proxy may close a stream cleanly in the middle, and then neither a finish reason nor the token counts come.
  const isTruncated =
    head?.stream &&
    decoded &&
    !reply?.end &&
    !decoded.finishReason &&
    !decoded.usage &&
    !decoded.error &&
    !decoded.pending;
  return (
    status === 200 &&
    (decoded?.error?.transient === true || (Boolean(isTruncated) && !reply!.frames.at(-1)?.includes("[DONE]")))
  );
}

function describe({ request, reply, decoded }: HttpCall): RetreadError {
  const status = reply?.status ?? 0;
  const said = shorten(decoded?.error?.message ?? reply?.frames.join("") ?? "", 300);
  let what = `answered ${status}${said && `: ${said}`}`;
  if (status === 0) what = `could not be reached: ${reply?.cause?.message}`;
  else if (status === 200) what = decoded?.error ? `sent an error inside its reply: ${said}` : "cut its reply short";
  const fix = isRefused(reply)
    ? "Check the key, the base URL and the model's name."
    : "Run the case again once the provider is back.";
  return new RetreadError(
    "provider-error",
    `The provider ${what} (${request.method} ${pathOf(request.url)})\nThis is not scored. ${fix}`,
  );
}
