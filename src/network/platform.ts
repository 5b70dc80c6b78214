// The platform's own clients, taken before Retread's interceptors or a user's msw server replace them.
import { requireLazily } from "../shared/lazy.ts";

export const nativeFetch = globalThis.fetch;
// Importing `node:http` reads all its exports, which on Node 24 loads the whole of `fetch`.
export const { request: nativeRequest, STATUS_CODES } = requireLazily<typeof import("node:http")>("node:http");
