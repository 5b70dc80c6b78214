// What src/network/msw-internals.ts assumes of msw. A test's name says what has moved when it fails.
import http from "node:http";
import { text } from "node:stream/consumers";
import { getResponse, http as handle, HttpResponse, passthrough } from "msw";
import { setupServer } from "msw/node";
import { afterEach, expect, test } from "vitest";
import {
  isPassthrough,
  runningInterceptors,
  startOwnInterceptor,
  unusedCopy,
  withPlainOptions,
  withUsersMswFirst,
} from "../../src/network/msw-internals.ts";
import { startServer } from "../support/server.ts";

const get = (url) => new Promise((resolve, reject) => http.get(url, resolve).on("error", reject)).then(text);
const ask = (handler) => getResponse([handler], new Request("http://localhost/"));

const original = http.get;
afterEach(() => void (http.get = original));

const answerAll = (body) =>
  startOwnInterceptor().on("request", ({ controller }) => controller.respondWith(new Response(body)));

test("ClientRequestInterceptor#setup patches node:http, and outlives a user's msw server", async () => {
  const { url } = await startServer((_request, response) => response.end("real"));
  answerAll("own");
  const users = setupServer();
  users.listen();
  users.close();
  expect(await get(url)).toBe("own");
});

test("MockAgent#customAgent and #onRequest chain one interceptor to the next", async () => {
  const { url } = await startServer((_request, response) => response.end("real"));
  http.get = (target, options, callback) => original(target, withUsersMswFirst(options), callback);
  answerAll("own");
  const intercepted = http.get;
  http.get = (...args) => intercepted(...withPlainOptions(args));
  const users = setupServer(handle.get(`${url}/mocked`, () => HttpResponse.text("user's")));
  users.listen({ onUnhandledRequest: "bypass" });
  expect([await get(`${url}/mocked`), await get(`${url}/other`)]).toEqual(["user's", "own"]);
  users.close();
});

test("RequestHandler#isUsed is what stops a `once` handler, and a copy has its own", async () => {
  const handler = handle.get("http://localhost/", () => HttpResponse.text("once"), { once: true });
  await ask(handler);
  const copy = unusedCopy(handler);
  const answers = [await ask(handler), await ask(copy), await ask(copy), await ask(unusedCopy(handler))];
  expect(answers.map(Boolean)).toEqual([false, true, false, true]);
});

test("the x-msw-intention header marks passthrough()", async () => {
  expect(isPassthrough(await ask(handle.get("http://localhost/", passthrough)))).toBe(true);
  expect(isPassthrough(HttpResponse.redirect("http://localhost/", 302))).toBe(false);
});

test("a listening server's interceptors are globals under their own symbols, and disposing of them ends it", () => {
  const unpatched = fetch;
  setupServer().listen();
  expect(fetch).not.toBe(unpatched);
  for (const interceptor of runningInterceptors()) interceptor.dispose();
  expect([fetch, runningInterceptors()]).toEqual([unpatched, []]);
});
