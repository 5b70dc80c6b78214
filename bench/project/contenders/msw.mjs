import { http } from "msw";
import { setupServer } from "msw/node";
import { test } from "vitest";
import { agent, conversations, url } from "../agent.mjs";
import { replyTo } from "../replies.mjs";

setupServer(http.post(`${url}/v1/chat/completions`, ({ request }) => replyTo(request.headers))).listen({
  onUnhandledRequest: "error",
});

for (const index of conversations.keys()) test(`conversation-${index}`, { timeout: 0 }, () => agent(index));
