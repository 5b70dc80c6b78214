import { configError } from "./errors.ts";

/** What may happen to one class of calls: those that a provider bills, or all the others. */
export interface Access {
  /** The cassette answers the calls that it holds. */
  replay: boolean;
  /** A call that the cassette does not answer really goes out. */
  live: boolean;
  /** Calls that went out are written to the cassette. */
  save: boolean;
}

export interface ModeRules {
  /** For the calls that a provider bills. */
  billed: Access;
  /** For other HTTP and replayed tools, unless `RETREAD_HTTP` says otherwise. */
  other: Access;
  /** A model request that differs from the cassette gets the nearest recorded reply. */
  offPolicy?: true;
  /** Some of the replayed model calls also go to the provider. No harness gets those replies. */
  samples?: true;
}

const REPLAY: Access = { replay: true, live: false, save: false };
const HEAL: Access = { replay: true, live: true, save: true };
const RECORD: Access = { replay: false, live: true, save: true };
const LIVE: Access = { replay: false, live: true, save: false };

/** What each value of `RETREAD_MODE` may do. No other code tests a mode by its name. */
const MODE_TABLE = {
  replay: { billed: REPLAY, other: REPLAY },
  ablate: { billed: REPLAY, other: REPLAY, offPolicy: true },
  heal: { billed: HEAL, other: HEAL },
  record: { billed: RECORD, other: RECORD },
  live: { billed: LIVE, other: LIVE },
  probe: { billed: REPLAY, other: REPLAY, offPolicy: true, samples: true },
} satisfies Record<string, ModeRules>;

/** What each value of `RETREAD_HTTP` puts in place of a mode's `other`. */
const HTTP_TABLE = { mock: REPLAY, record: RECORD, live: LIVE };

/**
 * Where a run's replies come from, and whether they are recorded.
 *
 * @example
 * const mode: Mode = "heal";
 */
export type Mode = keyof typeof MODE_TABLE;
export type HttpMode = keyof typeof HTTP_TABLE;

/** The modes that users can name. One that samples needs the sample that `retread probe` draws. */
export const MODES = (Object.keys(MODE_TABLE) as Mode[]).filter((mode) => !rulesOf({ mode }).samples);

export function rulesOf({ mode, http }: { mode: Mode; http?: HttpMode }): ModeRules {
  const rules: ModeRules = MODE_TABLE[mode];
  // A mode that already saves the other calls keeps its own way of doing so.
  if (http === undefined || (HTTP_TABLE[http].save && rules.other.save)) return rules;
  return { ...rules, other: HTTP_TABLE[http] };
}

/** Whether a mode may reach a provider. */
export function isPaid(mode: Mode): boolean {
  const { billed, samples = false } = rulesOf({ mode });
  return billed.live || samples;
}

/** Whether a mode's results rest on no cassette, so that no later run can repeat them. */
export function isUnrecorded(mode: Mode): boolean {
  const { billed } = MODE_TABLE[mode];
  return billed.live && !billed.save;
}

/** Whether a mode records without reading what was there, and so may replace a file that cannot be read. */
export function recordsAfresh(mode: Mode): boolean {
  const { billed } = MODE_TABLE[mode];
  return billed.save && !billed.replay;
}

/** Whether a run writes cassettes. An off-policy run never does, nor one whose model calls are not kept. */
export function savesCassettes({ billed, other, offPolicy }: ModeRules): boolean {
  return billed.save || (other.save && billed.replay && !offPolicy);
}

/** The nearest modes that reach no provider and write no cassette. */
export function unpaid({ mode, http }: { mode: Mode; http?: HttpMode }): { mode: Mode; http?: HttpMode } {
  return { mode: isPaid(mode) ? "replay" : mode, http: http && HTTP_TABLE[http].save ? undefined : http };
}

/** A mode's name as users may write it: in any case, and `real-llm` for `live`. */
export function modeName(written: string): string {
  return written
    .trim()
    .toLowerCase()
    .replace(/^real-llm$/, "live");
}

/** The modes that `RETREAD_MODE` and `RETREAD_HTTP` choose. An unknown value is an error. */
export function readModes(env: Record<string, string | undefined>): { mode: Mode; http?: HttpMode } {
  const mode = choose("RETREAD_MODE", env.RETREAD_MODE, MODES) ?? "replay";
  const http = choose("RETREAD_HTTP", env.RETREAD_HTTP, Object.keys(HTTP_TABLE) as HttpMode[]);
  return http ? { mode, http } : { mode };
}

function choose<T extends string>(variable: string, value: string | undefined, allowed: T[]): T | undefined {
  const word = modeName(value ?? "");
  if (!word) return undefined;
  const chosen = allowed.find((name) => name === word);
  if (chosen) return chosen;
  throw configError(`${variable} is ${JSON.stringify(value)}, which is not a mode. Use one of: ${allowed.join(", ")}.`);
}
