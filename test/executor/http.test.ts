import http from "node:http";
import { buffer, text as readText } from "node:stream/consumers";
import { brotliCompressSync, gzipSync } from "node:zlib";
import { http as handle, HttpResponse, passthrough } from "msw";
import { setupServer } from "msw/node";
import { describe, expect, test } from "vitest";
import { zstdSpaces } from "../logs/samples.ts";
import { startProvider } from "../support/provider.ts";
import { startServer } from "../support/server.ts";
import { calls, createCase, toolLoop, strayRefusals } from "../support/trial.ts";

const nodeRequest = (url, options = {}, body) =>
  new Promise((resolve, reject) => http.request(url, options, resolve).on("error", reject).end(body));

const TOO_LARGE = {
  failureClass: "bad-configuration",
  message: expect.stringContaining("The body of POST /up is over the limit of 128 MiB."),
};

/** Records `agent` against a server that `respond` runs, and gives what it answers in replay. */
async function replayedAnswer(respond, agent) {
  const server = await startServer(respond);
  const { replayed } = await createCase().roundTrip((context) => agent(server.url, context), [server]);
  return replayed.trajectory.finalResponse;
}

describe.for([
  ["fetch", async (url, body) => Buffer.from(await (await fetch(url, { method: "POST", body })).arrayBuffer())],
  ["node:http", async (url, body) => buffer(await nodeRequest(url, { method: "POST" }, body))],
])("%s", ([, post]) => {
  test.for([
    ["gzip", gzipSync],
    ["br", brotliCompressSync],
  ])("a %s reply", async ([encoding, compress]) => {
    const respond = (_request, response) =>
      response.writeHead(200, { "content-encoding": encoding }).end(compress("héllo"));
    expect(await replayedAnswer(respond, async (url) => String(await post(url, "x")))).toBe("héllo");
  });

  test("binary bodies", async () => {
    const respond = ({ body }, response) => response.end(body.reverse());
    expect(
      await replayedAnswer(respond, async (url) => (await post(url, Buffer.from([0xff, 0, 0xfe]))).toString("hex")),
    ).toBe("fe00ff");
  });

  test("a stream that is cut halfway", async () => {
    const respond = (_request, response) =>
      response
        .writeHead(200, { "content-type": "text/event-stream" })
        .write("data: 1\n\ndata: 2\n\n", () => setTimeout(() => response.destroy(), 50));
    expect(
      await replayedAnswer(respond, (url) =>
        post(url, "x").then(
          () => "whole",
          () => "cut",
        ),
      ),
    ).toBe("cut");
  });

  test("a body past the limit fails the case, and no part of it is sent", async () => {
    const server = await startServer((_request, response) => response.end());
    const send = () => post(`${server.url}/up`, Buffer.alloc(130 * 2 ** 20)).then(String, String);
    expect(await createCase({ allowHosts: ["127.0.0.1"] }).run("record", send)).toMatchObject(TOO_LARGE);
    expect(server.requests).toEqual([]);
  });

  test("what was not recorded never leaves the process", async () => {
    const server = await startServer((_request, response) => response.end());
    const result = await createCase({ script: [] }).run("replay", () =>
      post(`${server.url}/pay`, "x").catch(() => "hidden"),
    );
    expect(result.message).toContain(`POST ${server.url}/pay was not recorded`);
    expect(server.requests).toEqual([]);
  });
});

test("a multipart body matches by its parts", async () => {
  const server = await startServer(({ body }, response) => response.end(`${body.includes("report")}`));
  const upload = (content) => async () => {
    const body = new FormData();
    body.append("file", new Blob([content]), "report.txt");
    return (await fetch(server.url, { method: "POST", body })).text();
  };
  const { roundTrip, run } = createCase();
  await roundTrip(upload("one"), [server]);
  expect((await run("replay", upload("two"))).message).toContain("in [0].content");
});

test("a compressed request is compared by what it says", async () => {
  const server = await startServer((_request, response) => response.end());
  const send = (encoding, body) => () =>
    fetch(server.url, { method: "POST", headers: { "content-encoding": encoding }, body }).then(() => "");
  const { run } = createCase();
  await run("record", send("zstd", Buffer.from("28b52ffd20052900007468726565", "hex")));
  expect((await run("replay", send("gzip", gzipSync("three")))).status).toBe("passed");
  expect((await run("replay", send("br", brotliCompressSync("four")))).message).toContain("+ four");
});

test.for([
  ["identity", () => new ReadableStream({ pull: (controller) => controller.enqueue(new Uint8Array(2 ** 20)) })],
  ["gzip", () => Buffer.concat(Array(200).fill(gzipSync(Buffer.alloc(2 ** 20))))],
  ["zstd", () => zstdSpaces(64 * 2 ** 30)],
])("a body that never ends, or unpacks to too much, is refused at the limit: %s", async ([encoding, body]) => {
  const server = await startServer((_request, response) => response.end());
  const init = { method: "POST", headers: { "content-encoding": encoding }, body: body(), duplex: "half" };
  const send = () => fetch(`${server.url}/up`, init).then(() => "");
  expect(await createCase().run("record", send)).toMatchObject(TOO_LARGE);
});

test("integers too long for a JavaScript number are compared exactly", async () => {
  const server = await startServer((_request, response) => response.end());
  const send = (id) => () => fetch(server.url, { method: "POST", body: `{"id":${id}}` }).then(() => "");
  const { roundTrip, run } = createCase();
  await roundTrip(send("9007199254740993"), [server]);
  expect((await run("replay", send("9007199254740992"))).failureClass).toBe("divergence");
});

test("a live call with no key says so", async () => {
  const provider = await startServer((_request, response) => response.writeHead(401).end("{}"));
  expect((await createCase().run("record", () => toolLoop({}, { url: provider.url }))).message).toContain(
    "needs an API key, and none is set",
  );
});

test("redirects are followed hop by hop, or not, as the caller says", async () => {
  const respond = ({ url, method }, response) =>
    url === "/old" ? response.writeHead(303, { location: "/new" }).end() : response.end(method);
  const agent = async (url) => {
    const followed = await fetch(`${url}/old`, { method: "POST", body: "x" });
    const manual = await fetch(`${url}/old`, { redirect: "manual" });
    return [await followed.text(), followed.redirected, followed.url.endsWith("/new"), manual.status].join();
  };
  expect(await replayedAnswer(respond, agent)).toBe("GET,true,true,303");
});

test("a stream reaches the harness as it arrives, and an abort ends one that never does", async () => {
  const respond = (_request, response) =>
    response.writeHead(200, { "content-type": "text/event-stream" }).write("data: first\n\n");
  const agent = async (url) => {
    const controller = new AbortController();
    const reader = (await fetch(url, { signal: controller.signal })).body.getReader();
    const first = Buffer.from((await reader.read()).value).toString();
    const second = reader.read();
    controller.abort();
    return first + (await second.catch((error) => error.name));
  };
  expect(await replayedAnswer(respond, agent)).toBe("data: first\n\nAbortError");
});

test("for await gets each chunk, can stop early, and ends at an abort", async () => {
  const respond = async (_request, response) => {
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const data of ["é", "2", "3"])
      await new Promise((done) => response.write(`data: ${data}\n\n`, () => setTimeout(done, 100)));
    response.end();
  };
  const server = await startServer(respond);
  const read = (onFrame) => async () => {
    const controller = new AbortController();
    const { body } = await fetch(server.url, { signal: controller.signal });
    const seen = [];
    try {
      for await (const frame of body) if (seen.push(Buffer.from(frame).toString().trim()) && onFrame(controller)) break;
    } catch (error) {
      seen.push(error.name);
    }
    return [...seen, body.locked].join();
  };
  const { run } = createCase();
  await run(
    "record",
    read(() => false),
  );
  const answers = [];
  for (const onFrame of [() => false, () => true, (controller) => controller.abort()]) {
    answers.push((await run("replay", read(onFrame))).trajectory.finalResponse);
  }
  expect(answers).toEqual(["data: é,data: 2,data: 3,false", "data: é,false", "data: é,AbortError,false"]);
});

test("a request that was aborted before any reply is aborted again", async () => {
  const agent = (url) => fetch(url, { signal: AbortSignal.timeout(100) }).catch((error) => error.name);
  expect(await replayedAnswer(() => undefined, agent)).toBe("TimeoutError");
});

test("an event that answers a later request does not come before it", async () => {
  let events;
  const respond = ({ method, body }, response) => {
    if (method === "GET")
      (events = response).writeHead(200, { "content-type": "text/event-stream" }).write("data: ready\n\n");
    else events.write(`data: ${body}\n\n`, () => response.end());
  };
  const agent = async (url) => {
    const log = [];
    const reader = (await fetch(url)).body.getReader();
    await reader.read();
    const answer = reader.read().then(() => log.push("answer"));
    await new Promise((resolve) => setTimeout(resolve, 30));
    log.push("ask");
    await Promise.all([fetch(url, { method: "POST", body: "ping" }), answer]);
    return log.join();
  };
  expect(await replayedAnswer(respond, agent)).toBe("ask,answer");
});

test("a 429 and then success replays without the wait that the provider asked for", async () => {
  const provider = await startProvider(["Done."]);
  const busy = await startServer((_request, response) =>
    response.writeHead(429, { "retry-after-ms": "300" }).end("{}"),
  );
  const waits = [];
  const agent = () => {
    let sent = 0;
    const client = {
      fetch: async (url, init) => {
        const response = await fetch(sent++ === 0 ? url.replace(provider.url, busy.url) : url, init);
        if (!response.ok) waits.push(response.headers.get("retry-after-ms"));
        return response;
      },
    };
    return toolLoop({}, { url: provider.url, client });
  };
  const { replayed } = await createCase().roundTrip(agent, [provider, busy]);
  expect(replayed.steps).toBe(1);
  expect(waits).toEqual(["300", "1", "1"]);
});

test("handlers answer first, afresh in every run, and are not stored", async () => {
  const server = await startServer((_request, response) => response.end("real"));
  const handlers = [
    handle.get(`${server.url}/a`, () => HttpResponse.text("mocked"), { once: true }),
    handle.get(`${server.url}/b`, passthrough),
  ];
  const agent = async () =>
    [await readText(await nodeRequest(`${server.url}/a`)), await (await fetch(`${server.url}/b`)).text()].join();
  const { roundTrip, text } = createCase({ handlers });
  const { replayed } = await roundTrip(agent, [server]);
  expect(replayed.trajectory.finalResponse).toBe("mocked,real");
  expect(replayed.trajectory.requests).toMatchObject([
    { url: `${server.url}/a`, status: 200 },
    { url: `${server.url}/b` },
  ]);
  expect(text()).not.toContain("mocked");
});

test("allowHosts lets a case's own server through, but never a model call", async () => {
  const provider = await startProvider([calls("ask"), "Done."]);
  const own = await startServer((_request, response) => response.end("hi"));
  const agent = () => toolLoop({ ask: async () => (await fetch(own.url)).text() }, { url: provider.url });
  await createCase({ allowHosts: ["localhost"] }).roundTrip(agent);
  expect([own.requests.length, provider.requests.length]).toEqual([3, 2]);
});

test("ignoreHosts is answered locally and not stored", async () => {
  const server = await startServer((_request, response) => response.end());
  const { roundTrip, text } = createCase({ ignoreHosts: [server.url] });
  await roundTrip(
    async () => (await fetch(`${server.url}/trace`, { method: "POST", body: `${Math.random()}` })).status,
  );
  expect(server.requests).toEqual([]);
  expect(text()).not.toContain("/trace");
});

test("a request outside every case is refused and noted", async () => {
  const server = await startServer((_request, response) => response.end());
  expect((await fetch(`${server.url}/early`)).status).toBe(400);
  expect(strayRefusals.splice(0)).toEqual([expect.stringContaining("/early was sent outside a harness's run")]);
  expect(server.requests).toEqual([]);
});

test("an SDK finds a placeholder key, and a .env loader still finds the variable free", () => {
  expect(process.env.MISTRAL_API_KEY).toBe("retread-placeholder-key");
  expect(Object.hasOwn(process.env, "MISTRAL_API_KEY")).toBe(false);
  process.env.MISTRAL_API_KEY = "real";
  expect({ ...process.env }.MISTRAL_API_KEY).toBe("real");
  delete process.env.MISTRAL_API_KEY;
});

test("a user's own msw server answers first, and the rest is recorded once, also after it has closed", async () => {
  let served = 0;
  const respond = (_request, response) => response.end(`real ${++served}`);
  const ask = async (url) => {
    const viaNode = await readText(await nodeRequest(url, { method: "POST" }, "x"));
    return `${viaNode}, ${await (await fetch(url, { method: "POST" })).text()}`;
  };
  const own = setupServer(handle.post("*/mine", () => HttpResponse.text("mine")));
  own.listen({ onUnhandledRequest: "bypass" });
  try {
    const both = async (url) => `${await ask(`${url}/mine`)}, ${await ask(url)}`;
    expect(await replayedAnswer(respond, both)).toBe("mine, mine, real 1, real 2");
    const byBareUrl = (url) => new Promise((resolve) => http.get(url, resolve)).then(readText);
    expect(await replayedAnswer((_request, response) => response.end("bare"), byBareUrl)).toBe("bare");
  } finally {
    own.close();
  }
  expect(await replayedAnswer(respond, ask)).toBe("real 3, real 4");
});

test("a server's own status phrase and a failed connection read the same in a replay", async () => {
  const respond = ({ url }, response) =>
    url === "/gone" ? response.destroy() : response.writeHead(404, "NOT FOUND").end();
  const agent = async (url) => {
    const { statusText } = await fetch(url);
    return fetch(`${url}/gone`).catch(({ message, cause }) => `${statusText}, ${message}: ${cause.code}`);
  };
  expect(await replayedAnswer(respond, agent)).toBe("Not Found, fetch failed: UND_ERR_SOCKET");
});

test("a wrong key that is answered with a 400 is a provider error, and replaces no cassette", async () => {
  const { run, text } = createCase();
  const agent = (url) => () => toolLoop({}, { url }).catch(() => "Sorry.");
  await run("record", agent((await startProvider(["Hello."])).url));
  const before = text();
  const refusing = await startServer((_request, response) =>
    response.writeHead(400).end('{"error":{"message":"API key not valid. Please pass a valid API key."}}'),
  );
  expect((await run("record", agent(refusing.url))).failureClass).toBe("provider-error");
  expect(text()).toBe(before);
});
