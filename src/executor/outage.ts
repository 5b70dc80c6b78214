import { pathOf } from "../cassette/request-url.ts";
import type { Call } from "../cassette/types.ts";
import { RetreadError } from "../shared/errors.ts";
import { shorten } from "../shared/text.ts";

/** A provider's failure that the harness did not get past by asking again. */
export interface Outage {
  error: RetreadError;
  /** Asking again later may help, unlike with a wrong key or model name. */
  isTransient: boolean;
  /** No model call succeeded after it, so the run stopped there even if the harness hid the error. */
  endedRun: boolean;
}

/** A 400 or a 422 is the harness's own doing, and is recorded like any other reply. */
const REFUSED = new Set([401, 402, 403, 404]);
/** Except these: Gemini and xAI answer a wrong key with a 400, Gemini a wrong region, and Anthropic an unpaid account. */
const REFUSED_WITH_400 =
  /API_KEY_INVALID|API key (?:not valid|expired)|Incorrect API key|location is not supported|credit balance is too low|API usage limits/i;

export function isProviderFailure(call: Call): boolean {
  return (
    call.source === "live" &&
    call.kind !== "http" &&
    call.kind !== "tool" &&
    (isTransient(call) || isRefused(call.reply))
  );
}

function isRefused(reply: Call["reply"]): boolean {
  return reply?.status === 400 ? REFUSED_WITH_400.test(reply.frames.join("")) : REFUSED.has(reply?.status ?? 0);
}

function isTransient({ reply, decoded, head }: Call): boolean {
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

export function findOutage(calls: Call[]): Outage | undefined {
  if (!calls.some(isProviderFailure)) return undefined;
  const succeededLater = new Set<string>();
  let outage: Outage | undefined;
  for (const call of calls.toReversed()) {
    if (call.kind === "http" || call.kind === "tool" || !call.reply || call.unfinished) continue;
    if (!isProviderFailure(call)) succeededLater.add(questionOf(call));
    else if (!succeededLater.has(questionOf(call))) {
      // A harness may make use of the part of a stream that came.
      const gaveNothing = call.reply.status !== 200 || call.decoded?.error !== undefined;
      outage ??= {
        error: describe(call),
        isTransient: isTransient(call),
        endedRun: succeededLater.size === 0 && gaveNothing,
      };
    }
  }
  return outage;
}

/** The same for a retry, and for the same question put to a fallback model. */
function questionOf({ protocol, head, request }: Call): string {
  const last = head?.items.at(-1);
  return JSON.stringify(protocol && last !== undefined ? protocol.readItem(last) : request);
}

function describe({ request, reply, decoded }: Call): RetreadError {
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
