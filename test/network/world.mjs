// The outside world, in a process of its own, so that it answers while the test's thread is blocked.
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import http from "node:http";
import http2 from "node:http2";
import net from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import tls from "node:tls";
import { crc32 } from "node:zlib";
import { WebSocketServer } from "ws";

const [{ credentials, repository }] = await once(process, "message");
const seen = [];
const USAGE = { prompt_tokens: 900, completion_tokens: 100, total_tokens: 1000 };

/** A message of Amazon's binary event stream. */
function awsEvent(type, payload) {
  const header = ([name, value]) =>
    Buffer.from([name.length, ...Buffer.from(name), 7, 0, value.length, ...Buffer.from(value)]);
  const headers = Buffer.concat(Object.entries({ ":event-type": type, ":message-type": "event" }).map(header));
  const body = Buffer.from(JSON.stringify(payload));
  const word = (number) => Buffer.from(number.toString(16).padStart(8, "0"), "hex");
  const signed = (...parts) => Buffer.concat([...parts, word(crc32(Buffer.concat(parts)))]);
  return signed(signed(word(16 + headers.length + body.length), word(headers.length)), headers, body);
}

async function handle(request, response) {
  const { method, url, httpVersion, headers } = request;
  const body = await text(request);
  seen.push({ method, url, httpVersion, headers });
  if (url.endsWith("/chat/completions")) {
    const message = { role: "assistant", content: `You said ${JSON.parse(body).messages.at(-1).content}` };
    const reply = { id: "c", model: "m", usage: USAGE, choices: [{ index: 0, finish_reason: "stop", message }] };
    return response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(reply));
  }
  if (url.endsWith("/converse-stream")) {
    response.writeHead(200, { "content-type": "application/vnd.amazon.eventstream", "x-amzn-requestid": "request-7" });
    for (const piece of ["Hel", "lo"]) response.write(awsEvent("contentBlockDelta", { delta: { text: piece } }));
    return response.end(awsEvent("messageStop", { stopReason: "end_turn" }));
  }
  if (url.startsWith("/shop.git/")) {
    const file = join(repository, url.slice("/shop.git/".length).split("?")[0]);
    return existsSync(file) ? response.end(readFileSync(file)) : response.writeHead(404).end();
  }
  if (url.startsWith("/slow")) await new Promise((done) => setTimeout(done, 20));
  response.end(`${method} ${url} ${body}`.trim());
}

function respond(socket, { input, previous_response_id: previous }) {
  const id = previous ? "resp_2" : "resp_1";
  const item = previous
    ? { type: "message", role: "assistant", content: [{ type: "output_text", text: `It is ${input[0].output}.` }] }
    : { type: "function_call", call_id: "call_1", name: "weather", arguments: "{}" };
  const usage = { input_tokens: 40, output_tokens: 2 };
  socket.send(JSON.stringify({ type: "response.created", response: { id, status: "in_progress" } }));
  socket.send(
    JSON.stringify({
      type: "response.completed",
      response: { id, model: "m", status: "completed", output: [item], usage },
    }),
  );
}

const sockets = new WebSocketServer({ noServer: true });
const upgrade = (request, connection, head) =>
  sockets.handleUpgrade(request, connection, head, (socket) => {
    const isModel = request.url.endsWith("/responses");
    seen.push({ method: "OPEN", url: request.url, headers: request.headers });
    if (!isModel) socket.send("welcome");
    socket.on("message", (data, binary) => {
      seen.push({ method: "SEND", url: request.url });
      const said = Buffer.from(data).toString();
      if (isModel) respond(socket, JSON.parse(data));
      else if (said === "bye") socket.close(4000, "done");
      else socket.send(binary ? data.reverse() : `echo ${said}`);
    });
  });

const proxy = http
  .createServer((request, response) => {
    const { method, url, headers } = request;
    seen.push({ method: "PROXY", url, headers });
    request.pipe(http.request(url, { method }, (reply) => reply.pipe(response)));
  })
  .on("connect", ({ url, headers }, client) => {
    seen.push({ method: "CONNECT", url, headers });
    const server = net.connect(url.split(":")[1], "127.0.0.1", () => client.write("HTTP/1.1 200 OK\r\n\r\n"));
    for (const each of [client, server]) each.on("error", () => each.destroy());
    client.pipe(server).pipe(client);
  });

/** Speaks first, as MySQL and SMTP do, and then starts TLS if it is asked to. */
const database = net.createServer((socket) => {
  seen.push({ method: "RAW" });
  socket.on("error", () => undefined).write("ready");
  socket.once("data", (data) => {
    if (String(data) !== "STARTTLS") return socket.end(`got ${String(data)}`);
    socket.write("go");
    const secure = new tls.TLSSocket(socket, { isServer: true, ...credentials }).on("error", () => undefined);
    secure.once("data", (secret) => secure.end(`got ${secret}`));
  });
});

const grpc = http2.createServer().on("stream", (stream, headers) => {
  seen.push({ method: "GRPC", url: headers[":path"] });
  stream.respond({ "content-type": "application/grpc" }, { waitForTrailers: true });
  stream.once("wantTrailers", () => stream.sendTrailers({ "grpc-status": "0" })).pipe(stream);
});

const servers = {
  http: http.createServer(handle).on("upgrade", upgrade),
  https: http2.createSecureServer({ ...credentials, allowHTTP1: true }, handle).on("upgrade", upgrade),
  h2c: http2.createServer(handle),
  proxy,
  database,
  grpc,
};
const urls = {};
for (const [name, server] of Object.entries(servers)) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  urls[name] = `${name === "https" ? "https" : "http"}://127.0.0.1:${server.address().port}`;
}
process.send(urls);
process.on("message", () => process.send(seen.splice(0))).on("disconnect", () => process.exit());
