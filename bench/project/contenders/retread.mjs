import { benchCase, defineHarness } from "vitest-retread";
import { agent, conversations } from "../agent.mjs";

const harness = defineHarness({ name: "agent", run: ({ input }) => agent(input) });

for (const index of conversations.keys()) benchCase(`conversation-${index}`, { harness, prompt: "Go", input: index });
