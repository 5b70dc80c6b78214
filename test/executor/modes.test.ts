import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { readModes } from "../../src/shared/modes.ts";
import { startProvider } from "../support/provider.ts";
import { startServer } from "../support/server.ts";
import { calls, createCase, toolLoop } from "../support/trial.ts";

/** Answers by the number of tool results so far, so that it can be joined at any step. */
const threeSteps = ({ turns }) =>
  [calls("look"), calls("act"), "Done."][turns.filter(({ role }) => role === "tool").length];

async function recorded() {
  const provider = await startProvider(threeSteps);
  const subject = createCase();
  const agent =
    ({ look = "sunny", act = "ok", ...request } = {}) =>
    () =>
      toolLoop({ look: () => look, act: () => act }, { url: provider.url, ...request });
  const result = await subject.run("record", agent());
  expect(result).toMatchObject({ status: "passed", steps: 3, toolCalls: 2, tokensSaved: 0, scripted: false });
  provider.requests.length = 0;
  return { ...subject, provider, agent, result };
}

test("a replay gives the recorded run, and spends nothing", async () => {
  const { run, agent, provider, result } = await recorded();
  const replayed = await run("replay", agent());
  expect(replayed).toMatchObject({ status: "passed", tokensSpent: 0, tokensSaved: result.tokensSpent });
  expect(replayed.behaviour).toEqual(result.behaviour);
  expect(replayed.observed).toEqual(result.observed);
  expect(replayed.trajectory.toolCalls).toMatchObject([
    { name: "look", result: "sunny", status: "answered" },
    { name: "act", result: "ok", status: "answered" },
  ]);
  expect(provider.requests).toEqual([]);
});

test("a divergence names the step, the field, the tool and the fix", async () => {
  const { run, agent } = await recorded();
  const { message, failureClass, score, keptWorkspace } = await run("replay", ({ workspace }) =>
    agent({ act: "denied" })(workspace),
  );
  expect({ failureClass, score }).toEqual({ failureClass: "divergence", score: undefined });
  expect(existsSync(keptWorkspace)).toBe(true);
  expect(message).toMatchInlineSnapshot(`
    "Divergence at step 3: the request differs from the recording in messages[4].content, the result of act.

      - ok
      + denied
      (- recorded, + this run)

    Cassette: cassettes/case.json
    To keep the recorded replies, for no tokens:
      npx retread accept b9878d1e
    If the change is intended, pay only from this step on:
      RETREAD_MODE=heal vitest run
    To run the checks with the model's output held fixed:
      RETREAD_MODE=ablate vitest run
    To record the whole case again:
      RETREAD_MODE=record vitest run"
  `);
});

test("a recording left unused fails the case", async () => {
  const { run } = await recorded();
  expect((await run("replay", () => "Done.")).message).toContain(
    "at step 1: the harness finished with 3 recorded calls unused",
  );
});

test("an extra call that the harness does not wait for fails the case too", async () => {
  const { run, agent } = await recorded();
  const careless = async () => {
    await agent()();
    toolLoop({}, { prompt: "One more", stream: false }).catch(() => undefined);
  };
  expect((await run("replay", careless)).message).toContain(
    "the harness called the model, and the recording holds no further reply",
  );
});

describe("ablate", () => {
  test("serves the recording anyway, and reads the results of this run", async () => {
    const { run, agent } = await recorded();
    const result = await run("ablate", agent({ act: "denied" }));
    expect(result).toMatchObject({
      status: "passed",
      offPolicy: { fromStep: 3, requestCharsDelta: 4 },
      usage: undefined,
    });
    expect(result.trajectory.toolCalls[1].result).toBe("denied");
  });

  test.for(["replay", "ablate"])("another model is refused in %s", async (mode) => {
    const { run, agent } = await recorded();
    const { message } = await run(mode, agent({ model: "other" }));
    expect(message).toContain('asks for the model "other", and the recording is of "scripted"');
  });
});

describe("heal", () => {
  test("pays only from the first changed step", async () => {
    const { run, agent, provider, result } = await recorded();
    const healed = await run("heal", agent({ act: "denied" }));
    expect(provider.requests).toHaveLength(1);
    expect(healed.tokensSaved).toBeGreaterThan(0);
    expect(healed.tokensSaved + healed.tokensSpent).toBe(result.tokensSpent);
    expect((await run("replay", agent({ act: "denied" }))).status).toBe("passed");
  });

  test("does not empty a cassette for a harness that makes no call", async () => {
    const { run, text } = await recorded();
    const before = text();
    expect((await run("heal", () => "Sorry.")).failureClass).toBe("divergence");
    expect(text()).toBe(before);
  });

  test("leaves a sound cassette alone, and records a missing one", async () => {
    const { run, agent, text, provider } = await recorded();
    const before = text();
    expect((await run("heal", agent())).tokensSpent).toBe(0);
    expect(text()).toBe(before);
    const fresh = createCase();
    await fresh.run("heal", agent());
    expect(fresh.exists()).toBe(true);
    expect(provider.requests).toHaveLength(3);
  });
});

test("live saves nothing", async () => {
  const { agent } = await recorded();
  const fresh = createCase();
  expect((await fresh.run("live", agent())).tokensSpent).toBeGreaterThan(0);
  expect(fresh.exists()).toBe(false);
});

test("a live model can run against a frozen world, and a replayed model against the real one", async () => {
  const provider = await startProvider(threeSteps);
  const world = await startServer((_request, response) => response.end("sunny"));
  const { run } = createCase();
  const agent = () =>
    toolLoop({ look: async () => (await fetch(world.url)).text(), act: () => "ok" }, { url: provider.url });
  const reached = async (mode, http) => {
    provider.requests.length = world.requests.length = 0;
    expect((await run(mode, agent, { settings: { http } })).message).toBeUndefined();
    return [provider.requests.length, world.requests.length];
  };
  expect(await reached("record")).toEqual([3, 1]);
  expect(await reached("live", "mock")).toEqual([3, 0]);
  expect(await reached("replay", "live")).toEqual([0, 1]);
  expect(await reached("replay", "record")).toEqual([0, 1]);
  expect(await reached("record", "mock")).toEqual([3, 0]);
  expect(await reached("replay")).toEqual([0, 0]);
});

describe("script", () => {
  const script = [calls("look"), "Done."];
  const agent = () => toolLoop({ look: () => "sunny" });

  test("needs no cassette, and record makes one that is marked", async () => {
    const { run, exists } = createCase();
    expect(await run("replay", agent, { script })).toMatchObject({ status: "passed", scripted: true, tokensSpent: 0 });
    expect(exists()).toBe(false);
    await run("record", agent, { script });
    expect(await run("replay", agent)).toMatchObject({ status: "passed", scripted: true });
    expect((await run("replay", agent, { script: [calls("look"), "Other."] })).message).toContain(
      "another version of the case's script",
    );
  });

  test("keeps its place when it heals", async () => {
    const { run } = createCase({ script });
    await run("record", agent);
    expect((await run("heal", () => toolLoop({ look: () => "rain" }))).trajectory.finalResponse).toBe("Done.");
  });
});

describe("a recording that is cut short leaves the cassette whole", () => {
  const endings = {
    "harness-crash": () => {
      throw new Error("Boom");
    },
    timeout: ({ signal }) => new Promise((_resolve, reject) => signal.addEventListener("abort", reject)),
    "provider-error": ({ down }) =>
      toolLoop({}, { url: down.url, prompt: "More", client: { maxRetries: 0 } }).catch(() => "Sorry."),
  };
  test.for(Object.keys(endings))("%s", async (failureClass) => {
    const { run, agent, text, root } = await recorded();
    const down = await startServer((_request, response) => response.writeHead(503).end("{}"));
    const before = text();
    const result = await run(
      "record",
      async ({ signal }) => (await agent()(), endings[failureClass]({ signal, down })),
      { timeoutSec: 2 },
    );
    expect(result.failureClass).toBe(failureClass);
    expect(text()).toBe(before);
    expect(readFileSync(join(root, ".retread/kept/case.json"), "utf8")).toContain("sunny");
  });
});

test("a recording whose checks fail is saved", async () => {
  const { run, exists } = createCase({ script: ["No."] });
  const result = await run("record", () => toolLoop({}), {
    check: ({ finalResponse }) => expect(finalResponse).toBe("Yes."),
  });
  expect(result).toMatchObject({ failureClass: "failed-check", score: 0 });
  expect(exists()).toBe(true);
});

test("a retry after a provider error does not pay for the earlier steps again", async () => {
  const provider = await startProvider(threeSteps);
  const down = await startServer((_request, response) => response.writeHead(503).end("{}"));
  let sent = 0;
  const flaky = (url, init) => fetch(++sent === 3 ? url.replace(provider.url, down.url) : url, init);
  const agent = () =>
    toolLoop({ look: () => "sunny", act: () => "ok" }, { url: provider.url, client: { maxRetries: 0, fetch: flaky } });
  const result = await createCase().run("record", agent, { settings: { providerRetries: 1 } });
  expect(result).toMatchObject({ status: "passed", providerRetries: 1, steps: 3, tokensSaved: 0 });
  expect(provider.requests).toHaveLength(3);
});

describe("a cassette that cannot be used is bad configuration", () => {
  const damages = {
    "is not valid JSON at line": (text) => text.slice(0, 900),
    "starts an unresolved merge conflict": (text) => text.replace("\n", "\n<<<<<<< HEAD\n"),
    "has format 99": (text) => text.replace('"retread": 2', '"retread": 99'),
    "the reply of exchange 2, or the name of its model": (text) => text.replace(/"Done|"Don/, '"Fine'),
    "the reply of exchange 0, or the name of its model": (text) =>
      text.replace(/"model": ?"scripted"/, '"model": "other"'),
    "the reply of exchange 1, or the name of its model": (text) => {
      const file = JSON.parse(text);
      Object.assign(file.exchanges[1], { reply: file.exchanges[2].reply, digest: file.exchanges[2].digest });
      return JSON.stringify(file);
    },
    "is corrupt: exchanges[0].request": (text) => text.replace('"request"', '"asked"'),
    'its history has no items "0-9"': (text) => text.replace('"0-0"', '"0-9"'),
  };
  test.for(Object.keys(damages))("%s", async (said) => {
    const { run, agent, path, text } = await recorded();
    writeFileSync(path, damages[said](text()));
    const { failureClass, message } = await run("replay", agent());
    expect(failureClass).toBe("bad-configuration");
    expect(message).toContain("cassettes/case.json");
    expect(message).toContain(said);
  });

  test("a missing one, even if the harness hides the refusal", async () => {
    const { failureClass, message } = await createCase().run("replay", () => toolLoop({}).catch(() => "Sorry."));
    expect(failureClass).toBe("bad-configuration");
    expect(message).toBe(
      'The case "case" has no cassette: cassettes/case.json is missing.\nRecord it once:\n  RETREAD_MODE=heal vitest run',
    );
  });

  test("but not one that an editor saved with a byte-order mark, CRLF and another layout", async () => {
    const { run, agent, path, text } = await recorded();
    writeFileSync(path, `\uFEFF${JSON.stringify(JSON.parse(text()), null, 4).replaceAll("\n", "\r\n")}`);
    expect((await run("replay", agent())).status).toBe("passed");
  });
});

test("modes are read as people type them", () => {
  expect(readModes({ RETREAD_MODE: " Record\r", RETREAD_HTTP: "" })).toEqual({ mode: "record" });
  expect(() => readModes({ RETREAD_MODE: "auto" })).toThrow('RETREAD_MODE is "auto", which is not a mode.');
});

test("a harness that blocks past its timeout has timed out", async () => {
  const block = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 100);
  expect((await createCase({ script: [], timeoutSec: 0.05 }).run("replay", block)).failureClass).toBe("timeout");
});

test("a case whose computed id is another file's does not record over its cassette", async () => {
  const { run, root, path, text } = createCase({ script: ["Done."] });
  await run("record", () => toolLoop({}));
  for (const file of ["case", "other"]) writeFileSync(join(root, `${file}.bench-case.ts`), "benchCase(row.id, row);");
  const others = text().replace("case.bench-case.ts", "other.bench-case.ts");
  writeFileSync(path, others);
  expect((await run("record", () => toolLoop({}))).message).toContain("is a duplicate");
  expect(text()).toBe(others);
});

test("a cassette is refused when a text that a later request repeats was edited to another length", async () => {
  const { run, path, text } = createCase({ script: () => "Done." });
  const notes = `On linux.\n${"A line of the notes.\n".repeat(200)}`;
  const agent = async () => {
    for (const prompt of [notes, `${notes}One more.`]) await toolLoop({}, { prompt });
  };
  expect((await run("record", agent)).message).toBeUndefined();
  writeFileSync(path, text().replace("On linux", "On darwin"));
  expect((await run("replay", agent)).message).toContain(
    "exchange 1 cannot be rebuilt, because exchange 0 no longer holds the text that it repeats at messages.0.content",
  );
});
