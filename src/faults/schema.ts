import * as z from "zod/mini";
import { errorStatus, nameOrRegExp, positiveInteger, strictObject, text } from "../shared/schemas.ts";
import { URL_PATTERN } from "../shared/url-pattern.ts";

/** A retry loop without a limit gets its failures at once, and would keep the case's timeout from firing. */
const MOST_TIMES = 1000;

const repeats = {
  /** How many calls in a row fail. Default 1. */
  times: z.optional(positiveInteger.check(z.lte(MOST_TIMES))),
};

const counted = {
  /** Which of the matching calls is the first to fail. Default 1. */
  nth: z.optional(positiveInteger),
};

const overHttp = {
  /** The call is answered with this status, and a model call with its provider's own form of error. */
  status: z.optional(errorStatus),
  /** The message of that error. */
  message: z.optional(text),
  /**
   * The connection times out, is reset, is cut in the middle of the reply, or hangs until the client gives up. A program
   * that calls the gateway's base URL sees the first two as a 502.
   */
  error: z.optional(z.enum(["timeout", "reset", "cut", "hang"])),
};

const failsOneWay = z.refine<{ status?: number; message?: string; error?: string }>(
  ({ status, message, error }) => (error === undefined ? status !== undefined : (status ?? message) === undefined),
  'needs either a status, such as 429, or an error, such as "timeout". A message goes with a status',
);

const stepFault = strictObject({
  /** The model call that would give this step, counted from 1. */
  step: positiveInteger,
  /** Counts only the steps of this `agent()`. */
  agent: z.optional(text),
  ...overHttp,
  ...repeats,
}).check(failsOneWay);

const urlFault = strictObject({
  /** A URL or a path, as for `toMakeRequest`. */
  url: nameOrRegExp,
  method: z.optional(text),
  ...overHttp,
  ...counted,
  ...repeats,
}).check(
  failsOneWay,
  z.refine(
    ({ url }) => typeof url !== "string" || URL_PATTERN.test(url),
    "needs a url that starts with http://, https:// or /",
  ),
);

const toolFault = strictObject({
  /** A tool that the harness wraps with `tool(name, fn)`. */
  tool: text,
  /** The message of the error that the tool throws. */
  error: text,
  ...counted,
  ...repeats,
});

export const faultSchema = z.union(
  [stepFault, toolFault, urlFault],
  "must be a fault, such as { step: 2, status: 429 }",
);

/**
 * A failure to inject: into a model call, a tool, or an HTTP call.
 *
 * @example
 * const faults: Fault[] = [{ step: 2, status: 429 }, { tool: "search", error: "The index is down" }];
 */
export type Fault = z.input<typeof faultSchema>;
export type HttpFault = Exclude<Fault, { tool: string }>;
