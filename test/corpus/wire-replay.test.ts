import { setTimeout } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { protocolNamed } from "../../src/protocols/index.ts";
import { createProject } from "../support/project.ts";
import { startServer } from "../support/server.ts";
import { exchanges, expectedOf, observed, wireFiles as files } from "./wire.ts";

const PATHS = {
  "openai-chat": "/v1/chat/completions",
  "openai-responses": "/v1/responses",
  "anthropic-messages": "/v1/messages",
  gemini: "/v1beta/models/gemini:streamGenerateContent?alt=sse",
};

const CASES = `
  import { readFileSync, writeFileSync } from "node:fs";
  import { benchCase, defineHarness } from "vitest-retread";

  const received = new Map();
  const harness = defineHarness({
    name: "wire",
    async run({ prompt, input }) {
      received.set(prompt, []);
      for (const { method, path, body } of input) {
        const response = await fetch(process.env.PROVIDER + path, { method, body, headers: { "content-type": "application/json" } });
        const bytes = Buffer.from(await response.arrayBuffer()).toString("base64");
        received.get(prompt).push({ status: response.status, contentType: response.headers.get("content-type") ?? "", bytes });
      }
    },
  });

  JSON.parse(readFileSync("requests.json", "utf8")).forEach((input, file) => {
    benchCase("file-" + file, { harness, prompt: String(file), input, allowUnknownTools: true, allowProviderErrors: true }, ({ trajectory: { steps } }) => {
      writeFileSync(process.env.RETREAD_MODE + "-" + file + ".json", JSON.stringify({ received: received.get(String(file)), steps }));
    });
  });`;

function requestOf({ protocol, request: { method, url, body }, expected }, prefix) {
  if (!url) {
    const history = { [protocolNamed(protocol).historyKey]: [{ role: "user", content: "Hello" }] };
    return {
      method,
      path: prefix + PATHS[protocol],
      body: JSON.stringify({ model: "m", stream: expected.stream, ...history }),
    };
  }
  const { pathname, search } = new URL(url);
  return {
    method,
    path: prefix + pathname + search,
    body: typeof body === "string" ? body || undefined : body ? JSON.stringify(body) : undefined,
  };
}

/** Places to cut a body: at random, and inside its first character of several bytes. */
function cutsIn(bytes, seed) {
  const random = fc.sample(fc.noBias(fc.nat(bytes.length)), { seed, numRuns: 40 });
  const insideCharacter = bytes.findIndex((byte) => byte >= 0xc0) + 1;
  return [...new Set([...random, insideCharacter, bytes.length])].filter(Boolean).toSorted((a, b) => a - b);
}

/** The steps that a file's exchanges make: an error with no output is none, and the polls of a background reply are one. */
function stepsOf({ exchanges }) {
  const answered = exchanges.filter(({ expected }) => !expected.error || expected.reasoning);
  const isLastOfItsReply = ({ expected }, index) =>
    !expected.responseId ||
    !answered.slice(index + 1).some((later) => later.expected.responseId === expected.responseId);
  return answered.filter(isLastOfItsReply).map(expectedOf);
}

test("every exchange records through a cut stream, and replays byte for byte with its expected step", async () => {
  const served = files.map(() => 0);
  const provider = await startServer(async ({ url }, response) => {
    const file = Number(url.split("/")[1]);
    const { status, contentType, body } = files[file].exchanges[served[file]++].response;
    const bytes = Buffer.from(body ?? "");
    response.writeHead(status, contentType ? { "content-type": contentType } : {});
    let start = 0;
    for (const cut of cutsIn(bytes, file * 100 + served[file])) {
      await new Promise((sent) => response.write(bytes.subarray(start, cut), sent));
      await setTimeout(1);
      start = cut;
    }
    response.end();
  });
  const requests = files.map(({ exchanges }, file) => exchanges.map((exchange) => requestOf(exchange, `/${file}`)));
  const project = createProject({ "wire.bench-case.ts": CASES, "requests.json": JSON.stringify(requests) });

  for (const mode of ["record", "replay"]) {
    const { exitCode, output } = await project.vitest([], { PROVIDER: provider.url, RETREAD_MODE: mode });
    provider.stop();
    expect(exitCode, output).toBe(0);

    for (const [index, file] of files.entries()) {
      const { received, steps } = project.json(`${mode}-${index}.json`);
      const place = `${mode} of ${file.name}`;
      expect
        .soft(
          received.map(({ bytes, ...rest }) => ({ ...rest, body: Buffer.from(bytes, "base64").toString() })),
          place,
        )
        .toEqual(file.exchanges.map(({ response }) => ({ ...response, body: response.body ?? "" })));
      expect
        .soft(
          steps.map((step) => observed({ ...step, usage: step.usageUnknown ? undefined : step.usage })),
          place,
        )
        .toEqual(stepsOf(file));
    }
  }
  expect(exchanges).toHaveLength(156);
  expect(served).toEqual(files.map((file) => file.exchanges.length));
});
