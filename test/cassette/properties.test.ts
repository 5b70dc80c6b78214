import fc from "fast-check";
import { expect, test } from "vitest";
import { decodeReply, framesOf } from "../../src/network/channels/http/decode-reply.ts";
import { occurrences } from "../../src/shared/edits.ts";
import { applyDelta, createDeltaWriter } from "../../src/cassette/format/request-delta.ts";
import { loadReply, storeReply } from "../../src/network/channels/http/stored-reply.ts";
import { BodyParser, parseExactly } from "../../src/network/channels/http/body-parser.ts";
import { jsonBytes } from "../../src/shared/long-texts.ts";
import { Comparer } from "../../src/cassette/match/compare.ts";
import { cassettePath } from "../../src/cassette/path.ts";
import { rewriteReply } from "../../src/network/channels/http/rewrite-reply.ts";
import { KnownValues } from "../../src/cassette/volatile/known-values.ts";
import { withoutTimings } from "../../src/cassette/volatile/timing-lines.ts";
import { Volatile } from "../../src/cassette/volatile/volatile.ts";
import { Comparison } from "../../src/cassette/volatile/comparison.ts";
import { fieldDropper } from "../../src/cassette/match/drop-fields.ts";
import { NO_RULES } from "../../src/cassette/match/call-rules.ts";
import { httpChannel } from "../../src/network/channels/http/index.ts";
import { Secrets } from "../../src/secrets/secrets.ts";
import { protocolNamed } from "../../src/protocols/index.ts";
import { canonicalJson } from "../../src/shared/json.ts";

fc.configureGlobal({ seed: 1, numRuns: 200 });

const chat = protocolNamed("openai-chat");
const json = fc.jsonValue({ maxDepth: 2 }).map((value) => parseExactly(JSON.stringify([value]))[0]);
const item = fc.oneof(fc.constantFrom({ a: 1 }, { b: [2] }, "0-1", [3], 1, 12), json);
/** Bodies whose histories grow, shrink and change, with members before and after them. */
const bodies = fc
  .array(
    fc.record({
      keep: fc.nat(6),
      added: fc.array(item, { maxLength: 3 }),
      tail: fc.constantFrom({}, { tools: [1] }, { tools: [2], n: 1 }),
    }),
    { maxLength: 8 },
  )
  .map((steps) => {
    let messages = [];
    return steps.map(({ keep, added, tail }) => ({
      model: "m",
      messages: (messages = [...messages.slice(0, keep * 2), ...added]),
      ...tail,
    }));
  });
const stream = (pieces) =>
  pieces.map(
    (content, index) =>
      `data: ${JSON.stringify({ id: "x", n: index, choices: [{ index: 0, delta: { content } }] })}\n\n`,
  );

test("parsing only what a request adds gives what parsing all of it gives", () => {
  fc.assert(
    fc.property(bodies, fc.constantFrom(0, 0, 1), (sent, indent) => {
      const parser = new BodyParser();
      for (const body of sent) expect(parser.parse(JSON.stringify(body, null, indent), "messages")).toEqual(body);
    }),
  );
});

test("a history whose last items change is parsed exactly, and shares its earlier items", () => {
  const item = fc.jsonValue({ maxDepth: 2 }).map((content) => JSON.parse(JSON.stringify({ content })));
  const steps = fc.array(fc.tuple(fc.nat(4), fc.array(item, { maxLength: 8 })), { maxLength: 8 });
  fc.assert(
    fc.property(steps, (changes) => {
      const parser = new BodyParser();
      let messages = [];
      for (const [dropped, added] of changes) {
        messages = [...messages.slice(0, Math.max(0, messages.length - dropped)), ...added];
        const text = JSON.stringify({ model: "m", messages, tools: [{ name: "t" }] });
        expect(parser.parse(text, "messages")).toEqual(parseExactly(text));
      }
    }),
  );

  const parser = new BodyParser();
  const [first, second] = [9, 11].map((length) => {
    const messages = Array.from({ length }, (_, index) => ({ index, marker: index >= length - 3 || undefined }));
    return parser.parse(JSON.stringify({ messages }), "messages").messages;
  });
  expect(second.filter((each) => first.includes(each))).toHaveLength(6);
});

test("a history goes on from a very long item, and shares it", () => {
  const parser = new BodyParser();
  const items = [{ content: "a" }, { content: '😀"\n'.repeat(2 ** 20) }, { content: "b" }];
  const [, second, third] = [1, 2, 3].map(
    (length) => parser.parse(JSON.stringify({ messages: items.slice(0, length), n: 1 }), "messages").messages,
  );
  expect(third).toEqual(items);
  expect(third[1]).toBe(second[1]);
});

test("an integer that a number cannot hold is parsed as text, wherever it stands", () => {
  expect(parseExactly('{"a":[{"b":-9007199254740993}],"c":9007199254740991,"d":1e21,"e":":9007199254740993"}')).toEqual(
    { a: [{ b: "-9007199254740993" }], c: 9007199254740991, d: 1e21, e: ":9007199254740993" },
  );
});

test("every version of a long text that grows, shrinks or changes stays as it was sent", () => {
  const parser = new BodyParser();
  const texts = [1000, 1100, 1100, 1200, 1050].map((end) => lines(0, end)).concat(lines(1, 1300), lines(1, 1400));
  const sent = texts.map((content) => ({ system: content, messages: [{ content }] }));
  expect(sent.map((body) => parser.parse(JSON.stringify(body), "messages"))).toEqual(sent);
  expect(storeAll(sent).read).toEqual(sent);
});

test("the bound on the size of a value's JSON holds, and is close", () => {
  fc.assert(
    fc.property(fc.jsonValue({ stringUnit: "binary" }), fc.nat(3), (part, long) => {
      const value = [part, 'é"\n😀'.repeat(long * 9001)];
      const bytes = Buffer.byteLength(JSON.stringify(value));
      expect(jsonBytes(value)).toBeGreaterThanOrEqual(bytes);
      expect(jsonBytes(value)).toBeLessThanOrEqual(bytes * 1.5);
    }),
  );
});

test("a request stored as a change to an earlier one comes back whole", () => {
  fc.assert(
    fc.property(bodies, (sent) => {
      const deltaOf = createDeltaWriter();
      const exchanges = sent.map((body, index) => ({ index, kind: "model", protocol: chat, request: { body } }));
      for (const exchange of exchanges) {
        const delta = deltaOf(exchange);
        if (delta)
          expect(applyDelta(JSON.parse(JSON.stringify(delta)), exchanges, "messages")).toEqual(exchange.request.body);
      }
    }),
  );
});

/** Stores the bodies in turn, and gives what is written for each and what that reads back as. */
function storeAll(sent) {
  const deltaOf = createDeltaWriter();
  const read = [];
  const written = sent.map((body, index) => {
    const exchange = { index, kind: "model", protocol: chat, request: { body } };
    const delta = deltaOf(exchange);
    const text = JSON.stringify(delta ?? body);
    read.push({ ...exchange, request: { body: delta ? applyDelta(JSON.parse(text), read, "messages") : body } });
    return text;
  });
  return { written, read: read.map(({ request }) => request.body) };
}
const lines = (from, to) =>
  Array.from({ length: to - from }, (_, line) => `Line ${from + line} of the notes.\n`).join("");

test("a long text that is edited anywhere comes back whole", () => {
  const insert = fc.oneof(
    fc.string({ unit: "grapheme" }),
    fc.constantFrom("😀".repeat(900), "A".repeat(3000), lines(7, 90)),
  );
  const edits = fc.array(fc.array(fc.tuple(fc.nat(), fc.nat(500), insert), { maxLength: 4 }), { maxLength: 6 });
  fc.assert(
    fc.property(edits, (turns) => {
      let text = lines(0, 200);
      const sent = turns.map((turn) => {
        for (const [at, length, added] of turn)
          text = text.slice(0, at % (text.length + 1)) + added + text.slice((at % (text.length + 1)) + length);
        return { system: text, messages: [text.slice(9), { content: [{ text }], next: null }] };
      });
      expect(storeAll(sent).read).toEqual(sent);
    }),
  );
});

test.for([
  ["grows", (turn) => lines(0, 500 + turn)],
  [
    "has the time at its start and in its middle, and grows",
    (turn) => `At ${turn}\n${lines(0, 300)}At ${turn}\n${lines(300, 500 + turn)}`,
  ],
  ["loses its start", (turn) => lines(turn, 500 + turn)],
  ["belongs to one of three conversations", (turn) => lines(1000 * (turn % 3), 1000 * (turn % 3) + 500 + turn)],
])("of a prompt that %s, only what is new is stored, in whole lines", ([, promptOf]) => {
  const sent = Array.from({ length: 9 }, (_, turn) => ({ messages: [{ role: "user", content: promptOf(turn) }] }));
  const { written, read } = storeAll(sent);
  expect(read).toEqual(sent);
  for (const text of written.slice(3)) {
    expect(text.length).toBeLessThan(400);
    expect(text).toMatch(/"Line \d+ of the notes.\\n/);
  }
});

test("a stored reply gives back its frames, and decodes as they do", () => {
  const text = fc.oneof(
    fc.array(fc.string({ unit: "grapheme" })).map((pieces) => stream(pieces).join("")),
    fc
      .array(
        fc.constantFrom('data: {"a":"1"}', 'data: {"a":"\\u003c","b":-2e3}', "\n", "\r\n", "\r", ": note", '"', "é"),
      )
      .map((parts) => parts.join("")),
    fc
      .tuple(json, fc.nat(4), fc.constantFrom("", "\n"))
      .map(([value, indent, end]) => JSON.stringify(value, null, indent) + end),
  );
  fc.assert(
    fc.property(text, (body) => {
      const reply = { status: 200, headers: {}, frames: framesOf(body, "text/event-stream") };
      const loaded = loadReply(JSON.parse(JSON.stringify(storeReply(reply, chat))));
      expect(loaded.frames).toEqual(reply.frames);
      expect(loaded.frames.join("")).toBe(body);
      expect(decodeReply(chat, loaded)).toEqual(decodeReply(chat, reply));
    }),
  );
});

test("a value is replaced wherever the deltas cut it, and no frame is lost", () => {
  fc.assert(
    fc.property(fc.array(fc.constantFrom("ab", "c", "abc", "", "a", "bc", 'x"')), (pieces) => {
      const rewritten = rewriteReply({ status: 200, headers: {}, frames: stream(pieces) }, chat, (text) =>
        occurrences(text, "abc", "<abc>"),
      );
      expect(rewritten.frames).toHaveLength(pieces.length);
      expect(decodeReply(chat, rewritten).text).toBe(pieces.join("").replaceAll("abc", "<abc>"));
    }),
  );
});

test("with nothing volatile, requests match exactly when they are the same JSON", () => {
  const request = (body) => ({
    channel: httpChannel,
    rules: NO_RULES,
    kind: "model",
    request: { method: "POST", url: "http://host/path", body },
  });
  fc.assert(
    fc.property(item, item, fc.boolean(), (recorded, other, same) => {
      const sent = same ? JSON.parse(canonicalJson(recorded)) : other;
      const difference = new Comparer(new Volatile({ known: new KnownValues(), secrets: new Secrets() })).difference(
        request(recorded),
        request(sent),
        new Comparison([]),
      );
      expect(difference === undefined).toBe(canonicalJson(recorded) === canonicalJson(sent));
    }),
  );
});

test("two case ids never share a cassette, whatever the file system does with case", () => {
  const id = fc.string({ unit: fc.constantFrom("a", "A", "/", ".", " ", "@", "é"), maxLength: 3 });
  fc.assert(
    fc.property(id, id, (a, b) => {
      const [first, second] = [a, b].map((one) => cassettePath("/cassettes", { id: one, trial: 0 }).toLowerCase());
      expect(first === second).toBe(a === b);
      expect(first).toMatch(/^\/cassettes\/[\w~-]+\.json$/);
    }),
  );
});

test.for([
  ["✔ adds (0.91ms)\nℹ duration_ms 40.1", "✔ adds (12.5ms)\nℹ duration_ms 7"],
  ["  ✓ adds (3 ms)\nTime:        0.4 s, estimated 1 s", "  ✓ adds\nTime:        1.25 s"],
  [
    " ✓ a.test.ts (2 tests) 4ms\n   Start at  10:00:01\n   Duration  312ms (tests 4ms)",
    " ✓ a.test.ts (2 tests) 11ms\n   Start at  09:12:44\n   Duration  1.2s (tests 11ms)",
  ],
  [" ✓ a.test.ts (2 tests) 290ms\n", " ✓ a.test.ts (2 tests) 340ms\n     ✓ is slow  312ms\n"],
  ["2 passed, 3 subtests passed in 0.43s", "2 passed, 3 subtests passed in 0.51s"],
  ["thread 'adds' (14006) panicked at src/lib.rs:9:5:", "thread 'adds' (977) panicked at src/lib.rs:9:5:"],
  ["==== 1 failed, 2 passed in 0.12s ====", "=== 1 failed, 2 passed in 10.50s ==="],
  [
    JSON.stringify("--- PASS: TestSum (0.00s)\nok  \tsum\t0.002s\n"),
    JSON.stringify("--- PASS: TestSum (0.01s)\nok  \tsum\t(cached)\n"),
  ],
])("a test runner's timings are left out: %s", ([first, second]) => {
  expect(withoutTimings(first)).toBe(withoutTimings(second));
  expect(withoutTimings(first.replace(/adds|2 tests|2 passed|Sum/, "3 passed"))).not.toBe(withoutTimings(second));
});

test("dropping fields leaves the body as it was, and removes just those", () => {
  const entry = fc.record({ id: fc.nat(), text: fc.string() }, { requiredKeys: ["text"] });
  fc.assert(
    fc.property(fc.array(entry), (input) => {
      const body = { model: "m", metadata: { user: 1, team: 2 }, input };
      const before = JSON.stringify(body);
      const drop = fieldDropper(["model", "metadata.user", "input[*].id", "missing.field"]);
      expect(drop(body)).toEqual({ model: "m", metadata: { team: 2 }, input: input.map(({ text }) => ({ text })) });
      expect(JSON.stringify(body)).toBe(before);
      expect(drop({ ...body, input: [...input] }).input[0]).toBe(drop(body).input[0]);
    }),
  );
});
