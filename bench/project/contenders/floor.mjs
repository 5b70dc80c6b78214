import { test } from "vitest";
import { agent, conversations } from "../agent.mjs";
import { replyTo } from "../replies.mjs";

globalThis.fetch = async (_url, { headers }) => replyTo(headers);

for (const index of conversations.keys()) test(`conversation-${index}`, { timeout: 0 }, () => agent(index));
