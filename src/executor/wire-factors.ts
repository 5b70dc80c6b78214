import type { Call } from "../cassette/types.ts";
import type { RequestHead } from "../protocols/types.ts";
import { type Factors, joinFactors, LATER, shortDigest } from "../results/attribution/factors.ts";
import { canonicalJson, isObject, textOrJson } from "../shared/json.ts";
import type { Step } from "../trajectory/types.ts";
import type { HarnessRun } from "./run-harness.ts";

type Stable = (text: string) => string;

const LONGEST_SETTING = 80;

/** The models, settings, system prompts and tools of a run's requests. `digestOf` leaves volatile values out. */
export function headFactors(heads: readonly RequestHead[], digestOf: Stable, stable: Stable): Factors {
  const seen = new Set<unknown>();
  const isNew = (value: unknown): boolean => !seen.has(value) && Boolean(seen.add(value));
  const pairs = heads.flatMap(({ model, settings, system, tools }, index) => {
    const found: [string, string][] = [["model", model]];
    if (isNew(system)) found.push(["system prompt", digestOf(system).slice(0, 8)]);
    for (const { name, definition } of tools) {
      if (isNew(definition)) found.push([`tool ${name}`, digestOf(canonicalJson(definition)).slice(0, 8)]);
    }
    for (const [name, value] of Object.entries(settings)) {
      if (value === undefined || !isNew(`\0${name} ${JSON.stringify(value)}`)) continue;
      const text = typeof value === "object" ? stable(canonicalJson(value)) : textOrJson(value);
      found.push([`setting ${name}`, text.length > LONGEST_SETTING ? `#${shortDigest(text)}` : text]);
    }
    return found
      .filter((pair) => isNew(`\0\0${pair.join("\0")}`))
      .map(([name, value]) => [index === 0 ? name : LATER + name, value] as const);
  });
  return joinFactors(pairs);
}

/**
 * For each step, `sent:replied`: digests of what the harness added to the conversation, and of what the model did then.
 * Ids and the words beside a tool call are left out, since they differ in every sample.
 */
export function stepDigests({ stepOf, trajectory }: HarnessRun, stable: Stable): string {
  const callOf = new Map([...stepOf].map(([call, step]) => [step, call]));
  const previous = new Map<string, Step>();
  const digestOf = (texts: string[]): string => shortDigest(stable(texts.join("\n"))).slice(0, 4);
  const digests = trajectory.steps.flatMap((step) => {
    const call = callOf.get(step);
    if (call?.rules.isOptional(call)) return [];
    const conversation = `${step.conversation} ${step.agent}`;
    const added = previous.get(conversation)?.toolCalls.map(({ result }) => textOrJson(result ?? "")) ?? fieldsOf(call);
    previous.set(conversation, step);
    const actions = step.toolCalls.map(({ name, args }) => name + canonicalJson(args));
    return `${digestOf([step.prompt ?? "", ...added])}:${digestOf(actions.length > 0 ? actions : [step.text])}`;
  });
  return digests.join(" ");
}

/** The fields of a request apart from its lists, which are its history and its tools. */
function fieldsOf(call: Call | undefined): string[] {
  const body = call?.rules.drop(call.request.body);
  if (!isObject(body)) return [];
  return Object.entries(body).flatMap(([name, value]) => (Array.isArray(value) ? [] : name + JSON.stringify(value)));
}
