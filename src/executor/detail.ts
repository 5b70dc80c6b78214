import { textOf } from "../shared/utf8.ts";
import type { Secrets } from "../secrets/secrets.ts";
import { mapStrings } from "../shared/json.ts";
import { requireLazily } from "../shared/lazy.ts";
import { shorten } from "../shared/text.ts";
import type { Step } from "../trajectory/types.ts";
import type { HarnessRun } from "./run-harness.ts";
import type { TrialDetail } from "./types.ts";
import type { ChangedFile } from "./workspace.ts";

const LONGEST_TEXT = 20_000;
/** A text is searched this far past where it is cut, so that no secret is cut before it is found. */
const LONGEST_SECRET = 8000;
/** A detail shorter than this is not searched for texts to cut. */
const SMALL_DETAIL = 100_000;
const LARGEST_DIFFED = 200_000;
const MOST_DIFFED = 50;
const MOST_EDITS = 2000;

/** A `TrialDetail` as JSON text. */
export function detailOf(run: HarnessRun | undefined, secrets: Secrets): string {
  const { steps = [], agents = [], finalResponse = "" } = run?.trajectory ?? {};
  const files = (run?.changes ?? []).map((file, index) => ({
    path: file.path,
    change: file.change,
    diff: index < MOST_DIFFED ? diffOf(file, secrets) : undefined,
  }));
  const isSearched = run !== undefined && areStepsAsRecorded(run);
  const detail: TrialDetail = {
    steps: steps.map((step) => (hasLongText(step) ? cutStep(step, secrets, isSearched) : step)),
    agents,
    finalResponse,
    files,
  };
  const text = JSON.stringify(detail);
  const unsearched = isSearched ? JSON.stringify([finalResponse, files]) : text;
  const hasSecrets = secrets.mayBeIn(unsearched);
  if (!hasSecrets && text.length < SMALL_DETAIL) return text;
  return JSON.stringify(
    mapStrings(detail, (value) => shorten(hasSecrets ? secrets.redact(value) : value, LONGEST_TEXT)),
  );
}

function isLong(value: unknown): boolean {
  return typeof value === "string" && value.length > LONGEST_TEXT + LONGEST_SECRET;
}

function hasLongText({ prompt, toolCalls }: Step): boolean {
  return isLong(prompt) || toolCalls.some(({ result }) => isLong(result));
}

/** Cuts a step's long texts before they are copied. What is cut off may still show a value elsewhere to be a secret. */
function cutStep(step: Step, secrets: Secrets, isSearched: boolean): Step {
  return mapStrings(step, (text) => {
    if (!isLong(text)) return text;
    if (!isSearched) secrets.learn(text);
    const start = secrets.redact(text.slice(0, LONGEST_TEXT + LONGEST_SECRET));
    return `${start.slice(0, -LONGEST_SECRET)}…`;
  });
}

/** Whether the steps hold only what the cassette does, which was searched for secrets when it was written and had none. */
function areStepsAsRecorded({ routing: { cassette }, calls }: HarnessRun): boolean {
  if (!cassette || cassette.format === 1 || cassette.secrets || cassette.volatile.ids.length > 0) return false;
  return calls.every(({ exchange, drift, rules }) => exchange && !drift && rules.comparesWholeBody);
}

function diffOf({ path, before, after }: ChangedFile, { redact }: Secrets): string | undefined {
  const [old, now] = [before, after].map((content) =>
    !content ? "" : content.length > LARGEST_DIFFED ? undefined : textOf(content),
  );
  if (old === undefined || now === undefined) return undefined;
  // A key that spans lines would not be recognised once each line has its sign.
  const { createTwoFilesPatch } = requireLazily<typeof import("diff")>("diff");
  return createTwoFilesPatch(path, path, redact(old), redact(now), undefined, undefined, {
    maxEditLength: MOST_EDITS,
  })?.replace(/^[^]*?(?=^---)/m, "");
}
