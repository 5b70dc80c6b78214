// What src/network/msw-internals.ts assumes of msw. A test's name says what has moved when it fails.
import { getResponse, http as handle, HttpResponse, passthrough } from "msw";
import { setupServer } from "msw/node";
import { expect, test } from "vitest";
import { isPassthrough, runningInterceptors, unusedCopy } from "../../src/network/msw-internals.ts";

const ask = (handler) => getResponse([handler], new Request("http://localhost/"));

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
