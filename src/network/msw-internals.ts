// Every use of an interface that msw does not document. test/contracts/msw.test.ts checks each one of msw 2, and
// test/package/install.test.ts those of msw 3.

/** A request handler of msw 2 or 3, whose classes are not assignable to each other. */
export interface MswHandler {
  readonly info: { readonly header: string };
  run(args: never): Promise<unknown>;
}

/** A copy of a handler that has not been used, so that a `once` handler answers once in every run. */
export function unusedCopy(handler: MswHandler): MswHandler {
  return Object.assign(Object.create(handler) as MswHandler, { isUsed: false });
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

/** Whether a server of msw 3 has taken a socket over. It passes on what is not its own over a second one, to the same address. */
export function isTakenByMsw(socket: object): boolean {
  return Object.getOwnPropertySymbols(socket).some(({ description }) => description === "kPatched");
}
