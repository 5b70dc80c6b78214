import { LLMock } from "@copilotkit/aimock";
import { afterAll, test } from "vitest";
import { agent, conversations, url } from "../agent.mjs";

// Recorded delays are off, and each test holds only its own fixtures, because a match scans all that are loaded.
const mock = await LLMock.create({
  strict: !process.env.RECORD,
  replaySpeed: Infinity,
  logLevel: "silent",
  journalMaxEntries: 1,
});
afterAll(() => mock.stop());

for (const index of conversations.keys()) {
  test(`conversation-${index}`, { timeout: 0 }, async () => {
    const fixturePath = `recordings/${index}`;
    mock.clearFixtures();
    if (process.env.RECORD) mock.enableRecording({ providers: { openai: url }, fixturePath });
    else mock.loadFixtureDir(fixturePath);
    await agent(index, mock.url);
  });
}
