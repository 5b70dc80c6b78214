import { check, Misuse, textOrRegExp } from "./support/arguments.ts";
import { defineMatcher } from "./support/define-matcher.ts";
import { unreadSteps } from "./support/doubts.ts";
import { show } from "./support/show.ts";

/** The providers' words, in lower case, under the word that stands for all of them. */
const REASONS = {
  stop: "stop end_turn stop_sequence completed",
  "tool-calls": "tool_calls tool_use function_call",
  length: "length max_tokens max_output_tokens model_context_window_exceeded",
  "content-filter": "content_filter refusal safety recitation blocklist prohibited_content spii image_safety",
  other: "pause_turn incomplete failed cancelled error aborted other language malformed_function_call",
};
const NEUTRAL = ["stop", "tool-calls", "length", "content-filter"];

export const toFinishWith = defineMatcher("toFinishWith", (trajectory, reason) => {
  check("the reason", reason, textOrRegExp);
  const { finishReason, steps, agents } = trajectory;
  const word = typeof reason === "string" ? reason.toLowerCase() : "";
  const isOwn = reason instanceof RegExp ? finishReason.search(reason) >= 0 : word === finishReason.toLowerCase();
  const isNeutral = NEUTRAL.includes(reason as string);
  if (word && !isOwn && !isNeutral && !meaningOf(word)) {
    throw new Misuse(
      `${show(reason)} is no finish reason that Retread knows. Use one of ${NEUTRAL.join(", ")}, ` +
        "or a regular expression for a word of your provider's.",
    );
  }

  const index = steps.findLastIndex((step) => step.agent === agents[0]?.name);
  const meant = meaningOf(finishReason);
  // Gemini and the Responses API end a reply that calls a tool with the same word as any other.
  const meaning = meant === "stop" && steps[index]?.toolCalls.some((call) => !call.builtin) ? "tool-calls" : meant;
  return {
    pass: isNeutral ? meaning === reason : isOwn,
    claim: `finish with ${show(reason)}`,
    doubt:
      unreadSteps(trajectory) ||
      (finishReason === "" && "No finish reason is known. Check the final answer with toRespondWith instead.") ||
      (isNeutral && !meaning && `Retread does not know what ${show(finishReason)} means. Expect that word itself.`),
    evidence() {
      const gloss = meaning && meaning !== finishReason && meaning !== "other" ? `, which here means "${meaning}"` : "";
      return `Step ${index + 1}, its last, ended with ${show(finishReason)}${gloss}.`;
    },
  };
});

function meaningOf(word: string): string | undefined {
  const squeezed = word.toLowerCase().replace(/[_-]/g, "");
  return Object.entries(REASONS).find(([, words]) => words.replaceAll("_", "").split(" ").includes(squeezed))?.[0];
}
