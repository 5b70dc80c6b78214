import type { RequestHandler } from "msw";
import type { WireRequest } from "../types.ts";

/** Makes the function that asks a case's msw handlers. It gives nothing when none answers, or one passes through. */
export function askHandlers(handlers: RequestHandler[]): (request: WireRequest) => Promise<Response | undefined> {
  // A handler remembers that it was used, and a `once` handler must answer once in every run.
  const own = handlers.map((handler) => Object.assign(Object.create(handler) as RequestHandler, { isUsed: false }));
  return async ({ url, method, headers, body, signal }) => {
    const { getResponse } = await import("msw");
    const response = await getResponse(own, new Request(url, { method, headers, body, signal }));
    if (response?.type === "error")
      throw new TypeError("fetch failed", { cause: new Error("A handler answered with a network error.") });
    return response?.headers.get("x-msw-intention") === "passthrough" ? undefined : response;
  };
}
