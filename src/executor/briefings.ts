import type { Call } from "../cassette/types.ts";
import type { RequestHead } from "../protocols/types.ts";
import type { Secrets } from "../secrets/secrets.ts";
import { mapStrings } from "../shared/json.ts";
import { shorten } from "../shared/text.ts";
import type { HarnessRun } from "./run-harness.ts";
import type { Briefing, TrialResult } from "./types.ts";

/**
 * Most cases of a suite share a briefing. It is searched for secrets once, and as one object it is also copied only
 * once in a message to the main process.
 */
const known: { signature: string; masked: Briefing; redacted: Briefing }[] = [];
const MOST_KNOWN = 20;
/** A long prompt that changes in every step would fill the report, so past this much of them a trial's are cut. */
const MOST_CHARACTERS = 1_000_000;
const CUT_LENGTH = 20_000;

/** Each agent's instructions and tools, at its first step and wherever they change. `stable` masks volatile values. */
export function briefingsOf(
  { stepOf, calls, trajectory }: HarnessRun,
  secrets: Secrets,
  stable: (text: string) => string,
): TrialResult["briefings"] {
  const found: NonNullable<TrialResult["briefings"]> = [];
  let room = MOST_CHARACTERS;
  const latest = new Map<string, RequestHead>();
  const add = ({ head }: Call, agent: string, step: () => number): void => {
    if (!head || (head.system === "" && head.tools.length === 0)) return;
    const previous = latest.get(agent);
    // A request shares its tools with the one before it, so those two are the quickest to compare.
    latest.set(agent, head);
    if (isSameBriefing(head, previous)) return;
    const whole = briefingOf(head, secrets, stable);
    const briefing = room > 0 ? whole : { ...whole, instructions: shorten(whole.instructions, CUT_LENGTH) };
    if (whole !== found.at(-1)?.briefing) room -= whole.instructions.length;
    found.push({ step: step(), briefing });
  };
  for (const [call, step] of stepOf) add(call, step.agent, () => trajectory.steps.indexOf(step) + 1);
  const refused = stepOf.size === 0 && calls.find(({ head }) => head);
  if (refused) add(refused, "", () => 1);
  return found.length > 0 ? found : undefined;
}

/** Whether two requests hold the same instructions and tools. */
export function isSameBriefing({ system, tools }: RequestHead, other: RequestHead | undefined): boolean {
  return system === other?.system && isSameJson(tools, other.tools);
}

function briefingOf({ system, tools }: RequestHead, secrets: Secrets, stable: (text: string) => string): Briefing {
  const { signature } = secrets;
  const lookUp = (wanted: Briefing): Briefing | undefined =>
    known.find((each) => each.signature === signature && isSameJson(each.masked, wanted))?.redacted;
  const sent = { instructions: system, tools };
  const same = lookUp(sent);
  if (same) return same;
  const masked = mapStrings(sent, stable);
  const alike = lookUp(masked);
  if (alike) return alike;
  known.unshift({ signature, masked, redacted: secrets.redactAll(masked) });
  known.splice(MOST_KNOWN);
  return known[0]!.redacted;
}

/** Every trial pays for this, so it builds no JSON text and stops at a shared object. */
function isSameJson(one: unknown, other: unknown): boolean {
  if (one === other) return true;
  if (typeof one !== "object" || typeof other !== "object" || !one || !other) return false;
  const keys = Object.keys(one) as never[];
  if (Array.isArray(one) !== Array.isArray(other) || keys.length !== Object.keys(other).length) return false;
  return keys.every((key) => isSameJson(one[key], other[key]));
}
