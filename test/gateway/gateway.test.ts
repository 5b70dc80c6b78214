import { once } from "node:events";
import { request as httpRequest } from "node:http";
import { text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { execa } from "execa";
import fc from "fast-check";
import { fetch as undiciFetch, ProxyAgent } from "undici";
import { expect, onTestFinished, test } from "vitest";
import { proxyVariables } from "../../src/network/children/link.ts";
import { Gateway } from "../../src/network/gateway/gateway.ts";

const PROVIDER = "http://127.0.0.1:1";

/** A gateway onto a network that only takes notes, so nothing is sent anywhere. */
function open({ key, reply = () => new Response("ok"), allowed = false } = {}) {
  const sent = [];
  const tunnels = [];
  const network = {
    send: async (request) => (sent.push(request), reply(request)),
    mayConnect: (host, port) => (tunnels.push(`${host}:${port}`), allowed),
  };
  const gateway = new Gateway(network, new Map([["openai", { origin: PROVIDER, key }]]));
  onTestFinished(() => gateway.close());
  const call = (path, { headers, ...init } = {}) =>
    fetch(`http://${gateway.address}${path}`, {
      headers: { authorization: `Bearer ${gateway.token}`, ...headers },
      ...init,
    });
  const env = { PATH: process.env.PATH, ...proxyVariables(gateway.linkFor({})) };
  const curl = (...args) => execa("curl", ["-qsS", ...args], { env, extendEnv: false, reject: false });
  return { gateway, sent, tunnels, call, curl };
}

test("a model call goes to the provider's URL with the real key in place of the token", async () => {
  const { gateway, sent, call } = open({ key: "real-$&-key" });
  const headers = { "x-note": gateway.token, "x-kept": "yes" };
  await call("/openai/v1/chat/completions?a=1", { method: "POST", body: '{"é":1}', headers });
  expect(sent[0].url.href).toBe(`${PROVIDER}/v1/chat/completions?a=1`);
  expect(String(sent[0].body)).toBe('{"é":1}');
  expect(Object.fromEntries(sent[0].headers)).toMatchObject({ authorization: "Bearer real-$&-key", "x-kept": "yes" });
  expect(JSON.stringify([...sent[0].headers])).not.toContain(gateway.token);
  expect(sent[0].headers.has("host")).toBe(false);
});

test("without a real key, no credential is sent", async () => {
  const { sent, call } = open();
  await call("/openai/v1/models");
  expect(sent[0].headers.has("authorization")).toBe(false);
});

test("a token in the query is accepted and taken out", async () => {
  const { gateway, sent, call } = open({ key: "real-key" });
  await call(`/openai/v1?alt=sse&key=${gateway.token}`, { headers: { authorization: "" } });
  expect(sent[0].url.search).toBe("?alt=sse");
  expect(sent[0].headers.get("x-goog-api-key")).toBe("real-key");
});

test("requests without this gateway's token are turned away", async () => {
  const { gateway, sent, tunnels, call, curl } = open({ allowed: true });
  const other = open().gateway;
  expect((await call("/openai/v1/models", { headers: { authorization: `Bearer ${other.token}` } })).status).toBe(401);
  const noPassword = ["--proxy", `http://${gateway.address}`];
  expect((await curl(...noPassword, "--fail", PROVIDER)).stderr).toContain("407");
  expect((await curl(...noPassword, "--proxytunnel", PROVIDER)).stderr).toContain("407");
  expect([sent, tunnels]).toEqual([[], []]);
});

test("whatever the path, the key goes to the provider's origin alone", async () => {
  const { gateway, sent } = open({ key: "real-key" });
  const piece = fc.constantFrom("/", "//", "..", "%2e%2e", "@", "\\", "127.0.0.1:2", "?", "#", "openai", ":", "v1");
  const property = fc.asyncProperty(fc.array(piece, { maxLength: 6 }), async (pieces) => {
    const path = `/openai${pieces.join("")}`;
    const request = httpRequest({ host: "127.0.0.1", port: gateway.port, path, headers: { "api-key": gateway.token } });
    await text((await once(request.end(), "response"))[0]);
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
  expect(sent.length).toBeGreaterThan(20);
  expect(new Set(sent.map(({ url }) => url.origin))).toEqual(new Set([PROVIDER]));
});

test("a proxied request gets neither the key nor the token, even on its way to the provider", async () => {
  const { gateway, sent, curl } = open({ key: "real-key" });
  const { stdout } = await curl("-H", `authorization: Bearer ${gateway.token}`, `${PROVIDER}/page`);
  expect(stdout).toBe("ok");
  expect(sent[0].url.href).toBe(`${PROVIDER}/page`);
  expect([...sent[0].headers.keys()]).toEqual(["accept", "host", "user-agent"]);
});

test("a provider's error does not show the key to the program", async () => {
  const { call } = open({ key: "real-key", reply: () => new Response("Bad key: real-key", { status: 401 }) });
  const response = await call("/openai/v1/models");
  expect([response.status, await response.text()]).toEqual([401, "Bad key: [retread:redacted]"]);
});

test("clients that send their model calls through the proxy reach the same route", async () => {
  const { gateway, sent, curl } = open();
  const url = `http://${gateway.address}/openai/v1/models`;
  await curl("--noproxy", "", "-H", `x-api-key: ${gateway.token}`, url);
  const dispatcher = new ProxyAgent(proxyVariables(gateway.linkFor({})).http_proxy);
  await (await undiciFetch(url, { dispatcher, headers: { "x-api-key": gateway.token } })).text();
  expect(sent.map((request) => request.url.href)).toEqual([`${PROVIDER}/v1/models`, `${PROVIDER}/v1/models`]);
});

test("a body keeps its bytes and its encoding", async () => {
  const { sent, call } = open();
  await call("/openai", { method: "POST", body: gzipSync("one"), headers: { "content-encoding": "gzip" } });
  expect([sent[0].body, sent[0].headers.get("content-encoding")]).toEqual([gzipSync("one"), "gzip"]);
});

test("a stream reaches the program as it comes, and hanging up aborts the call", async () => {
  const stream = new ReadableStream({ start: (controller) => controller.enqueue(Buffer.from("data: 1\n\n")) });
  const { sent, call } = open({ reply: () => new Response(stream) });
  const reader = (await call("/openai/v1/responses")).body.getReader();
  expect(Buffer.from((await reader.read()).value).toString()).toBe("data: 1\n\n");
  await reader.cancel();
  await expect.poll(() => sent[0].signal.aborted).toBe(true);
});

test("a stream that breaks is broken for the program too", async () => {
  let source;
  const { call } = open({ reply: () => new Response(new ReadableStream({ start: (given) => void (source = given) })) });
  const response = await call("/openai/v1/responses");
  source.error(new Error("reset"));
  await expect(response.text()).rejects.toThrow("terminated");
});

test("a network error is a 502 that gives its cause", async () => {
  const { call } = open({
    reply: () => Promise.reject(new TypeError("fetch failed", { cause: new Error("refused") })),
  });
  const response = await call("/openai/v1/models");
  expect([response.status, (await response.json()).error.message]).toEqual([502, "Retread's gateway: refused"]);
});

test("what a tunnel carries is read, whether or not its host is allowed", async () => {
  const { curl, sent, tunnels } = open({ allowed: true });
  expect((await curl("--proxytunnel", `${PROVIDER}/page`)).stdout).toBe("ok");
  expect([sent[0].url.href, tunnels]).toEqual([`${PROVIDER}/page`, []]);
});
