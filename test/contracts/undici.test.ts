// What src/network/undici-internals.ts assumes of undici. A test's name says what has moved when it fails.
import { subscribe } from "node:diagnostics_channel";
import { Pool } from "undici";
import { expect, test } from "vitest";
import { watchPoolQueues } from "../../src/network/undici-internals.ts";
import { startServer } from "../support/server.ts";

test("a busy pool keeps a request in a FixedQueue, and creates it straight after taking it out", async () => {
  const { url } = await startServer((_request, response) => response.end());
  const events = [];
  watchPoolQueues(
    ({ opts }) => events.push(`enter ${opts.path}`),
    ({ opts }) => events.push(`leave ${opts.path}`),
  );
  subscribe("undici:request:create", ({ request }) => events.push(`create ${request.path}`));
  const pool = new Pool(url, { connections: 1 });
  await Promise.all(["/a", "/b"].map(async (path) => (await pool.request({ method: "GET", path })).body.dump()));
  expect(events).toEqual(["create /a", "enter /b", "leave /b", "create /b"]);
});
