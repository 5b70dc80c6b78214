import { RetreadError } from "../../shared/errors.ts";
import { count } from "../../shared/text.ts";
import { aroundChange, describeChange } from "../../shared/text-diff.ts";
import type { Bindings } from "../../secrets/bindings.ts";
import { REDACTED } from "../../secrets/secrets.ts";
import { fieldName, MODEL, toolAt } from "../changes/places.ts";
import { changeAt, withWholeDiff } from "../changes/to-changes.ts";
import type { FoundChange } from "../changes/types.ts";
import { modelOf } from "../channel.ts";
import { type Call, type Exchange, partyOf, type Traffic } from "../types.ts";
import type { Difference } from "./compare.ts";

const MOST_KEPT = 400_000;
const CALLERS = { agent: "the harness", user: "the simulated user", judge: "a check" };

export interface Divergence {
  /** Counted from 1. */
  step: number;
  /** The first field that differs, such as `messages[3].content`. */
  field: string;
  /** The text of that field. Of a very long one, only the part around the change. */
  recorded: string;
  current: string;
}

/** A run that left its recording. The message says where and how; the executor adds what to do about it. */
export class DivergenceError extends RetreadError {
  readonly divergence: Divergence | undefined;
  /** `request`: a request differs, so `ablate` can go on. `model`: it names another model. */
  readonly kind: "request" | "model" | "other";
  /** The tool whose result differs. */
  readonly tool: string | undefined;
  /** What a run's summary lists for it. Empty where the message stands alone. */
  readonly changes: readonly FoundChange[];

  constructor(
    message: string,
    details: Partial<Pick<DivergenceError, "divergence" | "kind" | "tool" | "changes">> = {},
  ) {
    super("divergence", message);
    this.changes = details.changes ?? [];
    this.divergence = details.divergence;
    this.kind = details.kind ?? "other";
    this.tool = details.tool;
  }
}

export function otherModel(call: Call, nearest: Exchange, step: number): DivergenceError {
  const [recorded, current] = [modelOf(nearest), modelOf(call)];
  return new DivergenceError(
    `${where(call, step)}: the harness asks for the model "${current}", and the recording is of "${recorded}". ` +
      "A replay cannot say what another model would have done.",
    {
      kind: "model",
      divergence: { step, field: "model", recorded, current },
      changes: [changeAt(MODEL, describeChange(recorded, current), [recorded, current])],
    },
  );
}

export function changedRequest(
  call: Call,
  step: number,
  difference: Difference,
  earlier: readonly Call[],
  { redact, secrets }: Bindings,
): DivergenceError {
  const { path, lengths } = difference;
  const field = fieldName(path) || "the body";
  const tool = toolAt(call, path, earlier);
  // A credential that is too short to search for is known only as a whole field.
  const shown = (text = "(absent)"): string =>
    secrets.isCredential(text.replace(/^[\w-]{1,20} +/, "")) && redact(text) === text ? REDACTED : redact(text);
  const [recorded, current] = [difference.recorded, difference.current].map(shown) as [string, string];
  const sizes = lengths
    ? `; ${fieldName(path.slice(0, -1)) || "the body"} has ${count(lengths.current, "item")}, and had ${lengths.recorded}`
    : "";
  const what = call.kind === "model" ? "the request" : nameOf(call);
  const diff = describeChange(recorded, current);
  const isTooLong = recorded.length + current.length > MOST_KEPT;
  const message = [
    `${where(call, step)}: ${what} differs from the recording in ${field}${tool ? `, the result of ${tool}` : ""}${sizes}.`,
    "",
    diff.replace(/^/gm, "  "),
    "  (- recorded, + this run)",
  ];
  return new DivergenceError(message.join("\n"), {
    kind: call.kind === "model" && partyOf(call) === "agent" ? "request" : "other",
    tool,
    changes: stop(call, `the request of ${labelOf(call)}`, `${field}\n${diff}`).map((change) =>
      withWholeDiff(change, `${field}\n${describeChange(recorded, current, true)}`),
    ),
    divergence: { step, field, ...(isTooLong ? aroundChange(recorded, current) : { recorded, current }) },
  });
}

export function unrecorded(call: Call, step: number, exchanges: number): DivergenceError {
  if (call.kind === "model") {
    const held = exchanges === 0 ? "no such call" : "no further reply for it";
    return new DivergenceError(
      `${where(call, step)}: ${CALLERS[partyOf(call)]} called the model, and the recording holds ${held}.`,
      { changes: stop(call, "an extra model call", `+ ${nameOf(call)}`) },
    );
  }
  const host = call.channel.host?.(call.request);
  const hint = host
    ? `\nTo let it through unrecorded, add allowHosts: ["${host}"]. To answer it yourself, add a handler.`
    : "";
  return new DivergenceError(`${where(call, step)}: ${nameOf(call)} was not recorded.${hint}`, {
    changes: stop(call, `an extra call (${labelOf(call)})`, `+ ${nameOf(call)}${hint}`),
  });
}

export function outOfOrder(early: Exchange, skipped: Exchange, step: number): DivergenceError {
  return new DivergenceError(
    `${where(early, step)}: ${nameOf(early)} came before ${nameOf(skipped)}, which never followed.\n` +
      "In the recording it was made only after that call had been answered.",
    {
      changes: stop(
        early,
        "the order of calls",
        `- ${nameOf(skipped)}, then ${nameOf(early)}\n+ ${nameOf(early)} first`,
      ),
    },
  );
}

export function unused(exchanges: Exchange[], step: number): DivergenceError {
  const [first] = exchanges as [Exchange];
  const listed = exchanges.slice(0, 3).map((exchange) => `  ${nameOf(exchange)}`);
  const more = exchanges.length > 3 ? [`  and ${exchanges.length - 3} more`] : [];
  const who = first.judge ? "the checks" : "the harness";
  return new DivergenceError(
    [
      `${where(first, step)}: ${who} finished with ${count(exchanges.length, "recorded call")} unused.`,
      ...listed,
      ...more,
    ].join("\n"),
    { changes: stop(first, "calls that are no longer made", listed.map((line) => `-${line.slice(1)}`).join("\n")) },
  );
}

function where(traffic: Traffic, step: number): string {
  const { kind, judge } = traffic;
  if (partyOf(traffic) === "user") return `Divergence at the simulated user's step ${step}`;
  if (judge) return kind === "model" ? `Divergence at the judge's step ${step}` : "Divergence in the checks";
  return kind === "model"
    ? `Divergence at step ${step}`
    : step === 1
      ? "Divergence before step 1"
      : `Divergence after step ${step - 1}`;
}

function nameOf(traffic: Traffic): string {
  return traffic.channel.describe(traffic);
}

/** The change for a divergence that stops a run, which no acceptance can cover. */
function stop(traffic: Traffic, what: string, diff: string): FoundChange[] {
  const { judge } = traffic;
  if (partyOf(traffic) === "user") what += ", by the simulated user";
  return [changeAt(judge ? { kind: "judge", where: `${what}, in the checks` } : { kind: "calls", where: what }, diff)];
}

function labelOf({ kind, channel, request }: Traffic): string {
  if (kind === "model") return "a model call";
  const label = channel.label(request);
  const host = kind === "other" && channel.host?.(request);
  // A path may hold an id that this run made.
  return host ? `${label.split(" ")[0]} to ${host}` : label;
}
