import { describe, expect as vitestExpect } from "vitest";
import { matchers } from "../../matchers/index.ts";
import { createTrajectory } from "../../src/trajectory/create-trajectory.ts";
import { sumUsage } from "../../src/trajectory/usage.ts";

vitestExpect.extend(matchers);
// Vitest also writes its own wrappers into the registry that the `expect` package reads, so that package goes second.
const { expect: jestExpect } = await import("../../matchers/expect.ts");

export const call = (name, args = {}, more = {}) => ({ id: name, name, args, result: "ok", status: "ok", ...more });

export const step = (fields = {}) => ({
  agent: "main",
  model: "test-model",
  text: "",
  reasoning: "",
  toolCalls: [],
  finishReason: fields.toolCalls ? "tool_calls" : "stop",
  ...fields,
  usage: sumUsage([fields.usage ?? { inputTokens: 10, outputTokens: 5 }]),
});

/** A run with a step for each entry: a call, a list of calls made together, a text, or a whole step. */
export function run(entries, parts = {}) {
  const steps = entries.map((entry) => {
    if (typeof entry === "string") return step({ text: entry });
    return "agent" in entry ? entry : step({ toolCalls: [entry].flat() });
  });
  return createTrajectory({ steps, ...parts });
}

export const unreadable = { unreadable: ["POST /api/chat"] };

/** Defines the same tests for Vitest's `expect` and for the `expect` package. */
export function underBothExpects(name, define) {
  describe(`${name} in Vitest`, () => define(vitestExpect));
  describe(`${name} in the expect package`, () => define(jestExpect));
}

/** The message of what `assertion` throws, after its failure class if it has one. */
export function thrown(assertion) {
  try {
    assertion();
  } catch (error) {
    return `${error.failureClass ? `[${error.failureClass}] ` : ""}${error.message}`;
  }
  throw new Error("The assertion passed.");
}

/** What a matcher throws with and without `.not`, which must be the same but for that word. */
export function thrownEitherWay(assertion, matcher, ...args) {
  const message = thrown(() => assertion[matcher](...args));
  vitestExpect(thrown(() => assertion.not[matcher](...args))).toBe(message.replace("the agent to", "the agent not to"));
  return message;
}
