// The case file of known-faults.test.ts. With CHANGED set, the agents behave as if they had been edited.
import { randomUUID } from "node:crypto";
import { get as getPlain } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { text } from "node:stream/consumers";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { gunzipSync } from "node:zlib";
import { http, HttpResponse } from "msw";
import OpenAI from "openai";
import { expect } from "vitest";
import { benchCase, defineHarness } from "vitest-retread";

const { CHANGED, WORLD_URL } = process.env;
const user = (content) => ({ role: "user", content });
const create = (messages, more, client = new OpenAI({ maxRetries: 0 })) =>
  client.chat.completions.create({ model: "m", messages, ...more });
const say = async (...args) => (await create(...args)).choices[0].message.content;
const define = (id, run, check, options, kind = benchCase) =>
  kind(id, { harness: defineHarness({ name: id, run }), prompt: id, ...options }, check);
const answers =
  (expected) =>
  ({ trajectory }) =>
    expect(trajectory.finalResponse).toEqual(expected);

async function loop(prompt, runTool) {
  const messages = [user(prompt)];
  for (;;) {
    const { message } = (await create(messages, { tools: [{ type: "function", function: { name: "step" } }] }))
      .choices[0];
    if (!message.tool_calls?.length) return message.content;
    const [{ id, function: call }] = message.tool_calls;
    messages.push(message, { role: "tool", tool_call_id: id, content: runTool(JSON.parse(call.arguments)) });
  }
}

define("body-matters", () => say([user(CHANGED ? "Delete it" : "Keep it")]));

define(
  "current-request",
  () => loop("steps 1", () => (CHANGED ? "balance: -5" : "balance: 5")),
  ({ trajectory }) => expect(trajectory.toolCalls[0].result).toBe("balance: 5"),
);

define(
  "history",
  () => loop("steps 3", () => "ok"),
  ({ trajectory }) => expect(trajectory.toolCalls.map((call) => call.args.number)).toEqual([0, 1, 2]),
);

define(
  "callers",
  async () => {
    const roles = ["chat", "title", "suggest"];
    const got = {};
    for (const role of CHANGED ? roles.toReversed() : roles)
      got[role] = await say([{ role: "system", content: role }, user("Hi")]);
    return roles.map((role) => got[role]).join();
  },
  answers("chat: Hi,title: Hi,suggest: Hi"),
);

const ODD = [
  "",
  " ",
  "é\u0301 😀 \u2028 \0",
  "\ud800",
  "a\r\nb\\n",
  "{{workspace}} <workspace> ${home} $& $1",
  "[retread:redacted]",
  '{"a":1.0}',
  "x".repeat(200_000),
];
define(
  "odd-bodies",
  async () => {
    const metadata = JSON.parse('{"__proto__":{"a":1},"10":1e21,"2":-0,"":[null,{}],"toJSON":false}');
    const replies = [];
    for (const odd of ODD) replies.push(await say([user(odd), user([{ type: "text", text: odd }])], { metadata }));
    return replies.every((reply, index) => reply === `: ${ODD[index]}`) ? "same" : replies;
  },
  answers("same"),
);

define("served-once", async () => {
  await say([user("Again")]);
  if (CHANGED) await say([user("Again")]);
});
define("almost-equal", () => say([user(`${"Summarise this report. ".repeat(200)}${CHANGED ? "!" : "."}`)]));
define("left-unused", async () => {
  await say([user("First")]);
  if (!CHANGED) await say([user("Second")]);
});
define(
  "equal-requests",
  async () => [await say([user("count")]), await say([user("count")])],
  ({ trajectory }) => expect(new Set(trajectory.steps.map((step) => step.text)).size).toBe(2),
);

define(
  "random-id",
  () => loop("steps 2", ({ last }) => (last ? `found ${last}` : randomUUID())),
  ({ trajectory: { toolCalls } }) => expect(toolCalls[1].result).toBe(`found ${toolCalls[0].result}`),
);

define(
  "call-order",
  async () => {
    const page = async (name) => (await fetch(`${WORLD_URL}/echo/${name}`)).text();
    const jobs = [() => say([user("A")]), () => say([user("B")]), () => page("c"), () => page("d")];
    const results = [];
    for (const index of CHANGED ? [3, 1, 2, 0] : [0, 1, 2, 3]) results[index] = await jobs[index]();
    return results.join();
  },
  answers(": A,: B,/echo/c,/echo/d"),
);

define("swallowed-miss", async () => {
  const patient = new OpenAI({ maxRetries: 5 });
  if (CHANGED) await say([user("Something new")], {}, patient).catch(() => {});
  return say([user("Hello")], {}, patient).catch(() => "Sorry.");
});
define("new-header", () =>
  say([user("Hello")], {}, new OpenAI({ defaultHeaders: { "x-client-version": CHANGED ? "2" : "1" } })),
);

define("explained", () =>
  loop("steps 2", ({ number }) => `name: Ada\nseat: ${CHANGED && number === 1 ? "14C" : "12A"}\nmeal: none`),
);

define("trials", () => say([user("count")]), undefined, { trials: 5 });

define(
  "endless-stream",
  async () => {
    const reader = (await fetch(`${WORLD_URL}/events`)).body.pipeThrough(new TextDecoderStream()).getReader();
    const { value } = await reader.read();
    await reader.cancel();
    return value + (await say([user("Read")]));
  },
  answers("data: first\n\n: Read"),
  { timeoutSec: 20 },
);

define(
  "compressed",
  async () => {
    const fetched = [];
    for (const encoding of ["gzip", "br"]) fetched.push(await (await fetch(`${WORLD_URL}/packed/${encoding}`)).text());
    const response = await new Promise((resolve, reject) =>
      getPlain(`${WORLD_URL}/packed/gzip`, resolve).on("error", reject),
    );
    const bytes = Buffer.concat(await response.toArray());
    return [...fetched, response.headers["content-encoding"] === "gzip" ? gunzipSync(bytes) : bytes].join();
  },
  answers("unpacked é,unpacked é,unpacked é"),
);

/** A `Request` follows its signal only for as long as something holds on to it. */
async function collectGarbage() {
  await sleep(50);
  setFlagsFromString("--expose-gc");
  runInNewContext("gc")();
}

define(
  "aborts",
  async () => {
    const outcome = (work) =>
      work.then(
        () => "finished",
        (error) => error.name,
      );
    const early = await outcome(fetch(`${WORLD_URL}/echo/never`, { signal: AbortSignal.abort() }));
    const waiting = outcome(fetch(`${WORLD_URL}/silence`, { signal: AbortSignal.timeout(500) }));
    await collectGarbage();
    await waiting;
    const controller = new AbortController();
    const reader = (await fetch(`${WORLD_URL}/events`, { signal: controller.signal })).body.getReader();
    await reader.read();
    await collectGarbage();
    controller.abort();
    return [early, await waiting, await outcome(reader.read())].join();
  },
  answers("AbortError,TimeoutError,AbortError"),
  { timeoutSec: 20 },
);

const capturedFetch = globalThis.fetch;
const capturedClient = new OpenAI({ maxRetries: 0 });
const capturedGet = getPlain;
define(
  "captured-early",
  async () => {
    const plain = await new Promise((resolve, reject) =>
      capturedGet(`${WORLD_URL}/echo/get`, resolve).on("error", reject),
    );
    return [
      await text(plain),
      await (await capturedFetch(`${WORLD_URL}/echo/fetch`)).text(),
      await say([user("Early")], {}, capturedClient),
    ].join();
  },
  answers("/echo/get,/echo/fetch,: Early"),
);

const waiting = new Set();
for (const name of ["left", "right"]) {
  const handlers = [http.get(`${WORLD_URL}/owner`, () => HttpResponse.text(name))];
  const run = async () => {
    waiting.add(name);
    while (waiting.size < 2) await sleep(5);
    const plain = await new Promise((resolve, reject) => getPlain(`${WORLD_URL}/owner`, resolve).on("error", reject));
    return say([user(`${await text(plain)} ${await (await fetch(`${WORLD_URL}/owner`)).text()}`)]);
  };
  define(`handlers-${name}`, run, answers(`: ${name} ${name}`), { handlers, timeoutSec: 20 }, benchCase.concurrent);
}
define("handlers-after", async () => (await fetch(`${WORLD_URL}/owner`)).text(), answers("/owner"));

const withSecrets = async () => {
  const token = ["bearer", "of", "bad", "news", "0451"].join("-");
  const response = await fetch(`${WORLD_URL}/account?api_key=${token}`, {
    headers: { authorization: `Bearer ${token}` },
  });
  await response.text();
  await say([user(`Use ${process.env.OPENAI_API_KEY} and ${token}`)]);
  return say([user(`${CHANGED ? "Now" : "Then"} ${process.env.OPENAI_API_KEY}`)]);
};
define("secrets", withSecrets);
define("secrets-crash", async () => {
  throw new Error(await withSecrets());
});

define(
  "sub-agents",
  () =>
    Promise.all([loop("steps 1", () => "ok"), ...["x", "y", "z"].map((part) => say([user(part)]))]).then(
      ([main]) => main,
    ),
  ({ trajectory }) => {
    expect(trajectory.agents).toHaveLength(4);
    expect(trajectory.usage).toMatchObject({ inputTokens: 500, outputTokens: 50 });
  },
);

if (!CHANGED) define("deleted", () => say([user("Bye")]));
