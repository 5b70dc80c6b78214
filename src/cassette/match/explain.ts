import { RetreadError } from "../../shared/errors.ts";
import { count } from "../../shared/text.ts";
import { aroundChange, describeChange } from "../../shared/text-diff.ts";
import type { Bindings } from "../../secrets/bindings.ts";
import { modelOf } from "../channel.ts";
import type { Call, Exchange, Traffic } from "../types.ts";
import type { Difference } from "./compare.ts";

export interface Divergence {
  /** Counted from 1. */
  step: number;
  /** The first field that differs, such as `messages[3].content`. */
  field: string;
  /** The text of that field around the change. */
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

  constructor(message: string, details: Partial<Pick<DivergenceError, "divergence" | "kind" | "tool">> = {}) {
    super("divergence", message);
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
    { kind: "model", divergence: { step, field: "model", recorded, current } },
  );
}

export function changedRequest(
  call: Call,
  step: number,
  difference: Difference,
  earlier: readonly Call[],
  { redact }: Bindings,
): DivergenceError {
  const { path, lengths } = difference;
  const field = fieldName(path);
  const tool = toolAt(call, path, earlier);
  const [recorded, current] = [difference.recorded, difference.current].map((text) => redact(text ?? "(absent)")) as [
    string,
    string,
  ];
  const sizes = lengths
    ? `; ${fieldName(path.slice(0, -1))} has ${count(lengths.current, "item")}, and had ${lengths.recorded}`
    : "";
  const what = call.kind === "model" ? "the request" : nameOf(call);
  const message = [
    `${where(call, step)}: ${what} differs from the recording in ${field}${tool ? `, the result of ${tool}` : ""}${sizes}.`,
    "",
    describeChange(recorded, current).replace(/^/gm, "  "),
    "  (- recorded, + this run)",
  ];
  return new DivergenceError(message.join("\n"), {
    kind: call.kind === "model" && !call.judge ? "request" : "other",
    tool,
    divergence: { step, field, ...aroundChange(recorded, current) },
  });
}

export function unrecorded(call: Call, step: number, exchanges: number): DivergenceError {
  if (call.kind === "model") {
    const held = exchanges === 0 ? "no such call" : "no further reply for it";
    return new DivergenceError(
      `${where(call, step)}: ${call.judge ? "a check" : "the harness"} called the model, and the recording holds ${held}.`,
    );
  }
  const host = call.channel.host?.(call.request);
  const hint = host
    ? `\nTo let it through unrecorded, add allowHosts: ["${host}"]. To answer it yourself, add a handler.`
    : "";
  return new DivergenceError(`${where(call, step)}: ${nameOf(call)} was not recorded.${hint}`);
}

export function outOfOrder(early: Exchange, skipped: Exchange, step: number): DivergenceError {
  return new DivergenceError(
    `${where(early, step)}: ${nameOf(early)} came before ${nameOf(skipped)}, which never followed.\n` +
      "In the recording it was made only after that call had been answered.",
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
  );
}

function where({ kind, judge }: Traffic, step: number): string {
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

function fieldName(path: Difference["path"]): string {
  return (
    path.map((key, index) => (typeof key === "number" ? `[${key}]` : index > 0 ? `.${key}` : key)).join("") ||
    "the body"
  );
}

/** The tool whose result stands at `path`, if one does. */
function toolAt(
  { protocol, head }: Call,
  [key, index, , part]: Difference["path"],
  earlier: readonly Call[],
): string | undefined {
  const item = protocol && key === protocol.historyKey && typeof index === "number" ? head?.items[index] : undefined;
  const results = item === undefined ? [] : protocol!.readItem(item).filter((turn) => turn.role === "tool");
  const result = results[typeof part === "number" ? part : 0] ?? results[0];
  if (!result) return undefined;
  return (
    result.name ??
    earlier.flatMap(({ decoded }) => decoded?.toolCalls ?? []).findLast(({ id }) => id === result.id)?.name
  );
}
