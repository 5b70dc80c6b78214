import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { internals } from "./internals.mjs";

const { findProtocol, scriptedModel, toModelRequest } = internals;

/**
 * Runs `work` with the URL of a scripted provider on loopback, and stops the provider afterwards: a replay that tried
 * to reach it would fail. `answer` gets the request and its headers; `onReply` sees what is sent back.
 */
export async function withProvider({ answer, onReply }, work) {
  const server = createServer(async (incoming, response) => {
    const url = new URL(incoming.url, "http://127.0.0.1");
    const protocol = findProtocol(incoming.method, url.pathname);
    const head = protocol.readRequest(url, await json(incoming));
    const request = toModelRequest(protocol, head);
    const reply = scriptedModel([answer(request, incoming.headers)]).answer(request);
    const written = protocol.writeReply({ ...reply, id: `reply_${head.items.length}` }, head, url);
    onReply?.(written, incoming.headers);
    response.writeHead(200, { "content-type": written.contentType }).end(written.frames.join(""));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  try {
    return await work(`http://127.0.0.1:${server.address().port}`);
  } finally {
    server.close();
    server.closeAllConnections();
  }
}
