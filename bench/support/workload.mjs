import { readFileSync } from "node:fs";

const WORDS = (
  "the a your flight booking seat cabin baggage refund payment change cancel please confirm policy passenger is are " +
  "will can must before after within hours economy business insurance itinerary departure arrival total café → and to of"
).split(" ");
const TOOLS = ["get_user", "get_booking", "search_flights", "update_booking", "cancel_booking", "calculate"];

/** Random whole numbers, sentences and tool results that depend on the seed alone. */
export function generator(seed) {
  let state = seed % 2147483647;
  const between = (low, high) => low + ((state = (state * 48271) % 2147483647) % (high - low + 1));
  const choose = (list) => list[between(0, list.length - 1)];
  const sentence = (low, high) => Array.from({ length: between(low, high) }, () => choose(WORDS)).join(" ");
  const record = () => ({
    flight: `HAT${between(100, 999)}`,
    date: `2024-05-${between(10, 28)}`,
    price: between(50, 900),
    note: sentence(2, 6),
  });
  return { between, choose, sentence, records: (low, high) => Array.from({ length: between(low, high) }, record) };
}

/** Conversations as lists of Chat Completions messages, shaped like τ-bench's airline ones. */
export function generateConversations({ seed, conversations, steps: [fewest, most] }) {
  const { between, choose, sentence, records } = generator(seed);
  const system = { role: "system", content: sentence(950, 950) };
  return Array.from({ length: conversations }, () => {
    const messages = [system, { role: "user", content: sentence(10, 30) }];
    for (let left = between(fewest, most); left > 0; left--) {
      if (left > 1 && between(0, 1)) {
        const call = { name: choose(TOOLS), arguments: JSON.stringify({ items: records(1, 1) }) };
        const id = `call_${between(1e8, 1e9)}`;
        messages.push(
          { role: "assistant", content: null, tool_calls: [{ id, type: "function", function: call }] },
          { role: "tool", tool_call_id: id, name: call.name, content: JSON.stringify(records(1, 14)) },
        );
      } else {
        messages.push({ role: "assistant", content: sentence(15, 85) }, { role: "user", content: sentence(5, 35) });
      }
    }
    return messages;
  });
}

/** The main workload: `amount` generated conversations, or the first `amount` of the τ-bench file. */
export function workload({ tau, seed }, amount) {
  if (!tau) return generateConversations({ seed, conversations: amount, steps: [4, 21] });
  // Two protocols carry arguments as objects, so their spacing cannot be kept.
  const runs = JSON.parse(readFileSync(tau, "utf8"), (key, value) =>
    key === "arguments" && typeof value === "string" ? JSON.stringify(JSON.parse(value)) : value,
  );
  if (!Array.isArray(runs) || !runs[0]?.traj)
    throw new Error(`${tau} is not a list of τ-bench runs, each with a "traj".`);
  return runs.slice(0, amount).map(({ traj }) => traj);
}

export const repliesIn = (messages) => messages.filter(({ role }) => role === "assistant");
