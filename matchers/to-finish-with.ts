import { Misuse, nameOrRegExp } from "./support/arguments.ts";
import { defineMatcher } from "./support/define-matcher.ts";
import { unreadSteps } from "./support/unknowns.ts";
import { show } from "./support/show.ts";

/** The providers' words, under the word that stands for all of them. */
const REASONS = {
  stop: "stop end_turn stop_sequence completed",
  tool_calls: "tool_calls tool_use function_call",
  length: "length max_tokens max_output_tokens model_context_window_exceeded",
  content_filter: "content_filter refusal safety recitation blocklist prohibited_content spii image_safety",
  other: "pause_turn incomplete failed cancelled error aborted other language malformed_function_call",
};
const NEUTRAL = ["stop", "tool_calls", "length", "content_filter"];

/** The main agent's last reply ended for this reason: one of these, for any provider, or the provider's own word. */
export const toFinishWith = defineMatcher("toFinishWith", {
  parameters: { reason: nameOrRegExp },
  check(trajectory, reason: "stop" | "tool_calls" | "length" | "content_filter" | (string & {}) | RegExp) {
    const { finishReason, steps, agents } = trajectory;
    // The Responses API gives a status and then a reason: "incomplete:max_output_tokens".
    const words = [finishReason, ...finishReason.split(":")];
    const isOwn =
      typeof reason === "string"
        ? words.some((word) => spelling(word) === spelling(reason))
        : finishReason.search(reason) >= 0;
    const isNeutral = NEUTRAL.includes(reason as string);
    if (typeof reason === "string" && !isOwn && !meaningOf(reason)) {
      throw new Misuse(
        `${show(reason)} is no finish reason that Retread knows. Use one of ${NEUTRAL.join(", ")}, ` +
          "or a regular expression for a word of your provider's.",
      );
    }

    const index = steps.findLastIndex((step) => step.agent === agents[0]?.name);
    const meant = meaningOf(finishReason);
    // Gemini and the Responses API end a reply that calls a tool with the same word as any other.
    const meaning = meant === "stop" && steps[index]?.toolCalls.some((call) => !call.builtin) ? "tool_calls" : meant;
    return {
      pass: isNeutral ? meaning === reason || finishReason === reason : isOwn,
      claim: `finish with ${show(reason)}`,
      inconclusive:
        unreadSteps(trajectory) ||
        (finishReason === "" && "No finish reason is known. Check the final answer with toRespondWith instead.") ||
        (isNeutral && !meaning && `Retread does not know what ${show(finishReason)} means. Expect that word itself.`),
      evidence() {
        const gloss =
          meaning && meaning !== finishReason && meaning !== "other" ? `, which here means "${meaning}"` : "";
        return `Step ${index + 1}, its last, ended with ${show(finishReason)}${gloss}.`;
      },
    };
  },
});

function spelling(word: string): string {
  return word.toLowerCase().replace(/[_-]/g, "");
}

function meaningOf(reason: string): string | undefined {
  const word = spelling(reason.split(":").at(-1)!);
  return Object.entries(REASONS).find(([, words]) => spelling(words).split(" ").includes(word))?.[0];
}
