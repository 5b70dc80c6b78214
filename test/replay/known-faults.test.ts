import { readFileSync } from "node:fs";
import { brotliCompressSync, gzipSync } from "node:zlib";
import { globSync } from "tinyglobby";
import { describe, expect, test } from "vitest";
import { createProject } from "../support/project.ts";
import { startProvider } from "../support/provider.ts";
import { startServer } from "../support/server.ts";

// Ways in which record-and-replay tools are known to go wrong. The tests share a few Vitest runs of one case file.

const KEY = "dummy-key-with-a-secret-in-it";
const ACCOUNT_HEADERS = {
  "set-cookie": "session=crumbs-4711",
  "openai-organization": "org-acme-4711",
  "openai-project": "proj-4711",
};

function startModel() {
  let count = 0;
  return startProvider(({ system, turns }) => {
    const usage = { inputTokens: 100, outputTokens: 10 };
    const prompt = turns.find((turn) => turn.role === "user")?.text ?? "";
    const results = turns.filter((turn) => turn.role === "tool");
    if (results.length < Number(/^steps (\d)/.exec(prompt)?.[1] ?? 0)) {
      return { usage, toolCalls: [{ name: "step", args: { number: results.length, last: results.at(-1)?.result } }] };
    }
    return { usage, text: prompt === "count" ? `sample ${count++}` : `${system}: ${prompt}` };
  });
}

const startWorld = () =>
  startServer(({ url }, response) => {
    const encoding = /^\/packed\/(\w+)/.exec(url)?.[1];
    if (url === "/silence") return;
    if (url === "/events") response.writeHead(200, { "content-type": "text/event-stream" }).write("data: first\n\n");
    else if (encoding)
      response
        .writeHead(200, { "content-encoding": encoding })
        .end((encoding === "br" ? brotliCompressSync : gzipSync)("unpacked é"));
    else response.writeHead(200, ACCOUNT_HEADERS).end(url);
  });

async function runAll() {
  const project = createProject({
    "faults.bench-case.ts": readFileSync(new URL("known-faults.cases.mjs", import.meta.url)),
  });
  const [provider, world] = await Promise.all([startModel(), startWorld()]);
  const served = () => provider.requests.length + world.requests.length;
  const env = { ...provider.env, WORLD_URL: world.url, OPENAI_API_KEY: KEY };
  const run = async (mode, args, more) => {
    const before = served();
    const { output } = await project.vitest(args, { ...env, RETREAD_MODE: mode, ...more });
    if (!project.exists(".retread/report.json")) throw new Error(output);
    const written = globSync(["cassettes", "__baselines__", ".retread", ".vitest-reports"], {
      cwd: project.root,
      dot: true,
    });
    return {
      output,
      requests: served() - before,
      cases: Object.fromEntries(project.report().cases.map((result) => [result.id, result])),
      files: Object.fromEntries(written.map((file) => [file, project.read(file)])),
    };
  };
  const CHANGED = "1";
  return {
    record: await run("record", []),
    replay: await run("replay", [], { CHANGED }),
    ablate: await run("ablate", ["-t", "current-request"], { CHANGED }),
    heal: await run("heal", ["-t", "secrets", "--reporter=default", "--reporter=blob"], { CHANGED }),
    prune: await project.retread(["prune", "--json"], { ...env, CHANGED }),
  };
}

let shared;
const runs = () => (shared ??= runAll());

async function passes(...ids) {
  const { record, replay } = await runs();
  for (const id of ids) {
    const outcomes = [record, replay].map(({ cases }) => cases[id].message ?? cases[id].status);
    expect(outcomes, id).toEqual(["passed", "passed"]);
  }
}

/** The message of a case that passed when recorded, and diverges now. */
async function diverges(id) {
  const { record, replay } = await runs();
  expect(record.cases[id].message ?? record.cases[id].status).toBe("passed");
  expect(replay.cases[id]).toMatchObject({ status: "failed", failureClass: "divergence" });
  return replay.cases[id].message;
}

describe("matching", { timeout: 300_000 }, () => {
  test("a request with another body gets no recorded reply", async () => {
    expect(await diverges("body-matters")).toContain("Delete it");
  });

  test("checks see the request just sent, not the recorded one", async () => {
    expect((await runs()).ablate.cases["current-request"]).toMatchObject({
      failureClass: "failed-check",
      message: expect.stringContaining("balance: -5"),
    });
  });

  test("each turn of a tool loop gets its own reply", () => passes("history"));

  test("callers that share a user message keep their own replies", () => passes("callers"));

  test("a recording matches its own request, however odd the body", () => passes("odd-bodies"));

  test("a recording is served once, to an equal request only, and must be used", async () => {
    for (const id of ["served-once", "almost-equal", "left-unused"]) await diverges(id);
    await passes("equal-requests");
  });

  test("a tool's random id does not break the next match", () => passes("random-id"));

  test("independent calls match in any order", () => passes("call-order"));

  test("a miss fails the case though the agent hides it, and a client's new version is no miss", async () => {
    expect(await diverges("swallowed-miss")).toContain("Something new");
    await passes("new-header");
  });

  test("a miss names the step and the field, and shows both values", async () => {
    const message = await diverges("explained");
    for (const part of [/step 3/i, "messages[4].content", "- seat: 12A", "+ seat: 14C"]) expect(message).toMatch(part);
  });

  test("each trial replays its own sample", async () => {
    await passes("trials");
    const { record, replay } = await runs();
    const [recorded, replayed] = [record, replay].map(({ cases }) =>
      cases.trials.trials.map((trial) => trial.behaviour.finalResponse),
    );
    expect(new Set(recorded).size).toBe(5);
    expect(replayed).toEqual(recorded);
  });

  test("sub-agents' tokens are counted", () => passes("sub-agents"));
});

describe("interception", { timeout: 300_000 }, () => {
  test("a stream that never ends is passed on as it arrives", () => passes("endless-stream"));

  test("a compressed body agrees with its headers", () => passes("compressed"));

  test("an abort ends a request before it starts, while it waits and while it streams", () => passes("aborts"));

  test("a client made while the file loads is intercepted, so a replay sends nothing", async () => {
    await passes("captured-early");
    expect((await runs()).replay.requests).toBe(0);
  });

  test("a case's handlers reach neither a concurrent case nor a later one", () =>
    passes("handlers-left", "handlers-right", "handlers-after"));
});

describe("files", { timeout: 300_000 }, () => {
  const holding = (files, pattern) => Object.keys(files).filter((file) => pattern.test(files[file]));

  test("no way of writing skips redaction: record, crash, divergence or heal", async () => {
    const { record, replay, heal } = await runs();
    expect([record, replay, heal].map(({ cases }) => cases.secrets.trials[0].status)).toEqual([
      "passed",
      "failed",
      "passed",
    ]);
    expect(record.cases["secrets-crash"].failureClass).toBe("harness-crash");
    expect(heal.files["cassettes/secrets.json"]).toContain("Now [retread:secret ");
    const secret = new RegExp(`${KEY}|bearer-of-bad-news`);
    for (const { files, output } of [record, replay, heal]) expect(holding({ ...files, output }, secret)).toEqual([]);
  });

  test("a reply's cookies and account ids are not stored", async () => {
    const { files } = (await runs()).record;
    expect(files["cassettes/secrets.json"]).toContain("/account");
    expect(holding(files, /(crumbs|acme|proj)-4711/)).toEqual([]);
  });

  test("the cassette and the baseline of a deleted case are reported", async () => {
    const { replay, prune } = await runs();
    // The case is gone only under a condition, so its cassette is listed and not deleted.
    expect(JSON.parse(prune.stdout)).toMatchObject({ orphans: [], kept: [{ cassette: "cassettes/deleted.json" }] });
    expect(JSON.parse(replay.files[".retread/report.json"]).summary.missing).toEqual(["deleted"]);
  });
});
