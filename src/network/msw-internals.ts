// Every use of an interface that msw or its interceptors do not document. test/contracts/msw.test.ts checks each one.
import type { RequestOptions } from "node:http";
import type { ClientRequestInterceptor } from "@mswjs/interceptors/ClientRequest";
import type { RequestHandler } from "msw";
import { requireLazily } from "../shared/lazy.ts";

/** The agent that an interceptor gives a request. It passes through by way of the agent that the request had. */
interface MockAgent {
  customAgent?: MockAgent;
  onRequest?: unknown;
}

/** Patches `node:http(s)` for good. The public `apply` shares one interceptor with a user's msw server, which ends it. */
export function startOwnInterceptor(): ClientRequestInterceptor {
  const msw = requireLazily<typeof import("@mswjs/interceptors/ClientRequest")>("@mswjs/interceptors/ClientRequest");
  class OwnInterceptor extends msw.ClientRequestInterceptor {
    constructor() {
      super();
      this.setup();
    }
  }
  return new OwnInterceptor();
}

/** The interceptors of msw servers that are listening. Each is a global, under its own symbol. */
export function runningInterceptors(): { symbol: symbol; dispose(): void }[] {
  return Object.getOwnPropertySymbols(globalThis).flatMap((key) => {
    const { value } = Object.getOwnPropertyDescriptor(globalThis, key)!;
    return value?.symbol === key && typeof value.dispose === "function" ? [value] : [];
  });
}

/** An interceptor throws on options that have no prototype, which is what another interceptor makes of a bare URL. */
export function withPlainOptions(args: unknown[]): unknown[] {
  return args.map((arg) => (arg && Object.getPrototypeOf(arg) === null ? { ...arg } : arg));
}

/** Reorders a request that has met two interceptors, so that a user's msw server answers before Retread's interceptor. */
export function withUsersMswFirst(options: RequestOptions): RequestOptions {
  const own = options.agent as MockAgent;
  const users = own.customAgent;
  if (!users?.onRequest) return options;
  [own.customAgent, users.customAgent] = [users.customAgent, own];
  return { ...options, agent: users as RequestOptions["agent"] };
}

/** A copy of a handler that has not been used, so that a `once` handler answers once in every run. */
export function unusedCopy(handler: RequestHandler): RequestHandler {
  return Object.assign(Object.create(handler) as RequestHandler, { isUsed: false });
}

/** Whether a handler answered with `passthrough()`. */
export function isPassthrough(response: Response): boolean {
  return response.headers.get("x-msw-intention") === "passthrough";
}
