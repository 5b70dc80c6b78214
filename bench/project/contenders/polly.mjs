import FetchAdapter from "@pollyjs/adapter-fetch";
import { Polly } from "@pollyjs/core";
import FsPersister from "@pollyjs/persister-fs";
import { test } from "vitest";
import { agent, conversations } from "../agent.mjs";

const options = {
  mode: process.env.RECORD ? "record" : "replay",
  recordIfMissing: false,
  adapters: [FetchAdapter],
  persister: FsPersister,
  persisterOptions: { fs: { recordingsDir: "recordings" }, keepUnusedRequests: true },
  matchRequestsBy: { headers: false },
  // The default waits for a timer on every request.
  timing: () => undefined,
  logLevel: "silent",
};

for (const index of conversations.keys()) {
  test(`conversation-${index}`, { timeout: 0 }, async () => {
    const polly = new Polly(`conversation-${index}`, options);
    await agent(index);
    await polly.stop();
  });
}
