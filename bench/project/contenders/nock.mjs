import nock from "nock";
import { test } from "vitest";
import { agent, conversations } from "../agent.mjs";

nock.back.fixtures = "recordings";
nock.back.setMode(process.env.RECORD ? "record" : "lockdown");

for (const index of conversations.keys()) {
  test(`conversation-${index}`, { timeout: 0 }, async () => {
    const { nockDone } = await nock.back(`conversation-${index}.json`);
    await agent(index);
    nockDone();
  });
}
