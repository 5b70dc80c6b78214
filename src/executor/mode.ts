import { configError } from "../shared/errors.ts";
import type { HttpMode, Mode } from "./types.ts";

export const MODES: Mode[] = ["replay", "ablate", "heal", "record", "live"];
const HTTP_MODES: HttpMode[] = ["mock", "record", "live"];

/** The modes that `RETREAD_MODE` and `RETREAD_HTTP` choose. An unknown value is an error. */
export function readModes(env: Record<string, string | undefined>): { mode: Mode; http?: HttpMode } {
  const mode = choose("RETREAD_MODE", env.RETREAD_MODE?.replace(/real-llm/i, "live"), MODES) ?? "replay";
  const http = choose("RETREAD_HTTP", env.RETREAD_HTTP, HTTP_MODES);
  return http ? { mode, http } : { mode };
}

/** Whether a mode may reach a provider. */
export function isPaid(mode: Mode): boolean {
  return mode === "record" || mode === "heal" || mode === "live";
}

function choose<T extends string>(variable: string, value: string | undefined, allowed: T[]): T | undefined {
  const word = value?.trim().toLowerCase();
  if (!word) return undefined;
  const chosen = allowed.find((name) => name === word);
  if (chosen) return chosen;
  throw configError(`${variable} is ${JSON.stringify(value)}, which is not a mode. Use one of: ${allowed.join(", ")}.`);
}
