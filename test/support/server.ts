import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** A loopback server for the current test. `handle` gets `{ method, url, headers, body }` and the Node response. */
export async function startServer(handle) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const { method, url, headers } = incoming;
    const request = { method, url, headers, body: await buffer(incoming) };
    requests.push(request);
    await handle(request, response);
  });
  // On a busy machine, closing an idle connection races with the request that reuses it.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  const stop = () => {
    server.close();
    server.closeAllConnections();
  };
  onTestFinished(stop);
  return { url, requests, stop };
}
