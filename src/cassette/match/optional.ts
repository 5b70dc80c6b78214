import { pathOf } from "../request-url.ts";
import type { MatchRules } from "../rules.ts";
import type { Traffic } from "../types.ts";

/** Whether a request is one of the side calls that a run may make or leave out. */
export function isOptional({ request }: Traffic, { optionalCalls = [] }: MatchRules): boolean {
  if (optionalCalls.length === 0) return false;
  const texts = [`${request.method} ${pathOf(request.url)}`, JSON.stringify(request.body ?? "")];
  return optionalCalls.some((pattern) => texts.some((text) => text.search(pattern) !== -1));
}
