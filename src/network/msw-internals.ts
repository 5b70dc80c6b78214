// Every use of an interface that msw does not document. test/contracts/msw.test.ts checks each one.
import type { RequestHandler } from "msw";

/** A copy of a handler that has not been used, so that a `once` handler answers once in every run. */
export function unusedCopy(handler: RequestHandler): RequestHandler {
  return Object.assign(Object.create(handler) as RequestHandler, { isUsed: false });
}

/** Whether a handler answered with `passthrough()`. */
export function isPassthrough(response: Response): boolean {
  return response.headers.get("x-msw-intention") === "passthrough";
}

/** The interceptors of msw servers that are listening. Each is a global, under its own symbol. */
export function runningInterceptors(): { symbol: symbol; dispose(): void }[] {
  return Object.getOwnPropertySymbols(globalThis).flatMap((key) => {
    const { value } = Object.getOwnPropertyDescriptor(globalThis, key)!;
    return value?.symbol === key && typeof value.dispose === "function" ? [value] : [];
  });
}
