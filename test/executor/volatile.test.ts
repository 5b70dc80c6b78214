import { execSync } from "node:child_process";
import { randomBytes, randomInt, randomUUID } from "node:crypto";
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { calls, createCase, lastResult, toolLoop } from "../support/trial.ts";

afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
});

function travelTo(moment, zone = "UTC") {
  vi.stubEnv("TZ", zone);
  vi.useFakeTimers({ toFake: ["Date"], now: new Date(moment) });
}

/** The model passes what `make` gave on to `use`. */
const echo = [calls("make"), (request) => calls("use", { value: lastResult(request) }), "Done."];

test("a path that a reply holds, split across deltas, leads into this run's workspace", async () => {
  const { roundTrip, text } = createCase({ script: echo });
  const agent = ({ workspace }) =>
    toolLoop({ make: () => join(workspace, "out.txt"), use: ({ value }) => writeFileSync(value, workspace) });
  const { replayed } = await roundTrip(agent, [], {
    check: ({ workspace }) => expect(readFileSync(join(workspace, "out.txt"), "utf8")).toBe(workspace),
  });
  expect(text()).not.toContain("retread-");
  expect(replayed.renamings).toEqual([{ recorded: "{{retread:workspace}}", current: replayed.trajectory.workspace }]);
});

test("text that looks like a placeholder stays as it is", async () => {
  const { roundTrip } = createCase({ script: echo });
  const { replayed } = await roundTrip(() =>
    toolLoop({ make: () => "{{retread:workspace}} {{volatile:1}}", use: () => "ok" }),
  );
  expect(replayed.trajectory.toolCalls[1].args).toEqual({ value: "{{retread:workspace}} {{volatile:1}}" });
});

describe("a fresh id is learned, and renamed in replies", () => {
  const makers = {
    uuid: () => randomUUID(),
    "between letters": () => `tmp${randomUUID()}old`,
    prefixed: () => `order_${randomBytes(8).toString("hex")}`,
    base64url: () => randomBytes(16).toString("base64url"),
    base64: (
      (made = ["+k3Jd9/Qm0PzLx8vTn2Rwa==", "Zr7uYc1BhG5sWq4eKd0Xmg==", "Vb6/Hn3+Cy8tMf2jRa9Epw=="]) =>
      () =>
        made.shift()
    )(),
    digits: () => `Created ${randomInt(6e11, 9e11)} for you.`,
    "in a path": (workspace) => basename(mkdtempSync(join(workspace, "job-7a"))),
    "after an escape": () => JSON.stringify({ log: `made\n${randomUUID()}` }),
  };
  test.for(Object.keys(makers))("%s", async (name) => {
    const agent = ({ workspace }) => {
      const made = makers[name](workspace);
      return toolLoop({ make: () => made, use: ({ value }) => (value === made ? "found" : "unknown") });
    };
    const { replayed } = await createCase({ script: echo }).roundTrip(agent);
    expect(replayed.trajectory.toolCalls[1].result).toBe("found");
    expect(replayed.renamings).toHaveLength(1);
  });
});

test("ids stay one-to-one", async () => {
  const customer = "7c9e6679-7425-40de-944b-e07fc1f90ae7";
  const { run } = createCase({ script: [calls("make"), "Done."] });
  const agent = (pick) => () =>
    toolLoop({ make: () => pick(randomUUID(), randomUUID()).join(" ") }, { prompt: `Serve ${customer}` });
  await run(
    "record",
    agent((a, b) => [a, b, a]),
  );
  const outcomes = [];
  for (const pick of [
    (a, b) => [a, b, a],
    (a, b) => [a, b, b],
    (a) => [a, a, a],
    (a) => [a, customer, a],
    (a) => [a, "undefined", a],
  ]) {
    outcomes.push((await run("replay", agent(pick))).status);
  }
  expect(outcomes).toEqual(["passed", "failed", "failed", "failed", "failed"]);
});

test.for([
  ["db at localhost:54321", "db at localhost:5432"],
  ["db at localhost:27017", "db at localhost:27018"],
  ["clip duration_ms: 3000", "clip duration_ms: 9000"],
  ["✓ Held for (30 seconds)", "✓ Held for (90 seconds)"],
  ["Start at  09:00:00", "Start at  17:00:00"],
])("%s is no volatile value", async ([recorded, current]) => {
  const { run } = createCase({ script: ["Done."] });
  await run("record", () => toolLoop({}, { prompt: recorded }));
  expect((await run("replay", () => toolLoop({}, { prompt: current }))).failureClass).toBe("divergence");
});

test("a named group is renamed in replies, however it looks", async () => {
  const names = ["apple", "grape"];
  const agent = (_context, made = `job ${names.shift()}`) =>
    toolLoop({ make: () => made, use: ({ value }) => value === made });
  const { replayed } = await createCase({
    script: echo,
    volatile: [/job (?<id>[a-z]+)/],
    checkReplay: false,
  }).roundTrip(agent);
  expect(replayed.trajectory.toolCalls[1]).toMatchObject({ args: { value: "job grape" }, result: "true" });
});

test("a log's id may be renamed only to one that is fresh in every run", async () => {
  const { run, root } = createCase({ replay: { log: "log.json" } });
  const call = { id: "c1", type: "function", function: { name: "make", arguments: "{}" } };
  const log = [
    { role: "user", content: "Go" },
    { role: "assistant", tool_calls: [call] },
    { role: "tool", tool_call_id: "c1", content: `order ${randomUUID()}` },
    { role: "assistant", content: "Done." },
  ];
  writeFileSync(join(root, "log.json"), JSON.stringify(log));
  expect((await run("replay", () => toolLoop({ make: () => `order ${randomUUID()}` }))).message).toBeUndefined();
  const constant = randomUUID();
  expect((await run("replay", () => toolLoop({ make: () => `order ${constant}` }))).message).toContain(
    `this run has ${constant} every time`,
  );
});

test("durations are masked where they were seen to change, and nowhere else", async () => {
  let runs = 0;
  const agent = (seats) => () =>
    toolLoop({
      make: () => JSON.stringify({ tookMs: ++runs * 7, note: `ran ${runs}.5s`, seats }),
    });
  const { roundTrip, run } = createCase({ script: [calls("make"), "Done."] });
  await roundTrip(agent(3));
  expect((await run("replay", agent(4))).message).toMatch(/- .*"seats":3}\n.*\+ .*"seats":4}/);
});

test.for([
  ["a word", ["sunny", "cloudy"]],
  ["a price", ["costs 12.50", "costs 13.75"]],
  ["a list in another order", ["a.txt b.txt", "b.txt a.txt"]],
])("%s that differs between two runs does not replay", async ([, results]) => {
  const { run, exists, root } = createCase({ script: [calls("weather"), "Done."] });
  const left = results.slice();
  const { message, failureClass } = await run("record", () => toolLoop({ weather: () => left.shift() }));
  expect(failureClass).toBe("divergence");
  expect(message).toContain("This recording does not replay: the tool weather gave another result");
  expect(exists()).toBe(false);
  expect(readFileSync(join(root, ".retread/kept/case.json"), "utf8")).toContain(results[0]);
});

test("a declared pattern masks its text, and renames an id in it, with no check replay", async () => {
  let runs = 0;
  const agent = () => {
    const made = `ticket ${randomBytes(6).toString("hex")}x`;
    return toolLoop({ make: () => made, use: ({ value }) => `${value === made}, mood ${["calm", "tense"][runs++]}` });
  };
  const { replayed } = await createCase({
    script: echo,
    volatile: [/ticket \w+/, "mood \\w+"],
    checkReplay: false,
  }).roundTrip(agent);
  expect(replayed.trajectory.toolCalls[1].result).toBe("true, mood tense");
  expect(runs).toBe(2);
});

describe("a clock that the user has faked", () => {
  const forms = (now = new Date()) =>
    [
      now.toISOString(),
      now.toISOString().slice(0, 10),
      now.toString(),
      now.toDateString(),
      now.toUTCString(),
      now.toLocaleString("en-US"),
      now.toLocaleDateString("en-GB"),
      now.toLocaleDateString("en-US", { dateStyle: "full" }),
      now.toLocaleDateString("en-US", { month: "long", year: "numeric" }),
      now.toLocaleTimeString("de-DE"),
      Intl.DateTimeFormat().resolvedOptions().timeZone,
      now.getTime(),
      Math.floor(now.getTime() / 1000),
    ].join(" | ");

  test("replays on another day, in another zone, while a flight date must stay", async () => {
    const agent = (flight) => () => toolLoop({}, { prompt: `Now: ${forms()}. Flight: ${flight}.` });
    const { run } = createCase({ script: ["Done."] });
    travelTo("2030-03-09T23:30:00Z", "Europe/Berlin");
    const recorded = await run("record", agent("2030-03-09"));
    travelTo("2031-11-21T04:05:06Z", "America/Los_Angeles");
    const replayed = await run("replay", agent("2030-03-09"));
    expect(replayed.message).toBeUndefined();
    expect(replayed.observed.sample).toBe(recorded.observed.sample);
    expect((await run("replay", agent("2030-03-10"))).failureClass).toBe("divergence");
  });

  test("a date in a reply is never rewritten, and a baseline holds on the day that it names", async () => {
    const { run } = createCase({ script: [calls("book", { day: "2030-04-01" }), "Booked 2030-04-01 on 2030-03-09."] });
    const agent = () => toolLoop({ book: () => "ok" });
    travelTo("2030-03-09T12:00:00Z");
    const recorded = await run("record", agent);
    travelTo("2030-04-01T12:00:00Z");
    const replayed = await run("replay", agent);
    expect(replayed.trajectory.finalResponse).toBe("Booked 2030-04-01 on 2030-03-09.");
    expect(replayed.behaviour).toEqual(recorded.behaviour);
  });
});

test("ids and times that never cross the wire are kept out of the baseline, and real changes are not", async () => {
  const agent =
    (total) =>
    async ({ workspace }) => {
      writeFileSync(
        join(workspace, `order-${randomUUID()}.json`),
        JSON.stringify({ id: randomUUID(), elapsed: randomInt(1e6), total }),
      );
      return `${await toolLoop({})} Receipt ${randomUUID()}`;
    };
  const { roundTrip, run } = createCase({ script: ["Done."] });
  const { recorded } = await roundTrip(agent(5));
  expect(recorded.behaviour.finalResponse).toBe("Done. Receipt {{volatile}}");
  expect((await run("replay", agent(6))).behaviour.files).not.toEqual(recorded.behaviour.files);
});

test("a commit made just after a recording's own replays later, in another zone", async () => {
  const { run } = createCase({ script: [calls("commit"), "Done."] });
  const commit = "git init -q && git -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m Start";
  const agent = (TZ) => (context) => {
    const options = { cwd: context.workspace, env: { PATH: process.env.PATH, TZ } };
    return toolLoop({ commit: () => execSync(`${commit} && git log`, options) });
  };
  expect((await run("record", agent("UTC"))).message).toBeUndefined();
  expect((await run("replay", agent("JST-9"))).message).toBeUndefined();
});

test.for([{ volatile: [/\d{4}-\d\d-\d\d/] }, { dropFields: ["model"] }])("%o admits no other model", async (rules) => {
  const { run } = createCase({ script: ["Done."], ...rules });
  await run("record", () => toolLoop({}, { model: "m-2024-05-13" }));
  for (const mode of ["replay", "ablate"]) {
    const { message } = await run(mode, () => toolLoop({}, { model: "m-2024-08-06" }));
    expect(message).toMatch(/m-2024-05-13[^]*m-2024-08-06|m-2024-08-06[^]*m-2024-05-13/);
  }
});
