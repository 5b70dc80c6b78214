import { expect as pin, test } from "vitest";
import { call, run, step, thrown, thrownEitherWay, underBothExpects, unreadable } from "./support.ts";

const booking = run([
  [call("search", { from: "OSL", to: "CDG" }), call("weather", { city: "Paris" })],
  call("book", { flight: { id: "AF1", seat: "4A" }, note: "window" }),
  "Booked.",
]);

underBothExpects("toMatchTrajectory", (expect) => {
  test("strict wants the same calls in order, but for those of one group", () => {
    expect(booking).toMatchTrajectory(["search", "weather", "book"]);
    expect(booking).toMatchTrajectory([["weather", "search"], "book"]);
    expect(booking).toMatchTrajectory(booking.toolCalls);
    expect(booking).toMatchTrajectory(run([booking.steps[0].toolCalls.toReversed(), booking.toolCalls[2]]));
    expect(run(["Hi"])).toMatchTrajectory([]);
    expect(booking).not.toMatchTrajectory(["weather", "search", "book"]);
  });

  test("the other modes leave the order free, and count repeats", () => {
    expect(booking).toMatchTrajectory(["book", "weather", "search"], { mode: "unordered" });
    expect(booking).toMatchTrajectory(["book", "pay", "weather", "search"], { mode: "subset" });
    expect(booking).toMatchTrajectory(["book", "search"], { mode: "superset" });
    expect(booking).not.toMatchTrajectory(["book", "book"], { mode: "superset" });
    expect(booking).not.toMatchTrajectory(["book", "search"], { mode: "subset" });
  });

  test("a loose call does not take the only partner of a strict one", () => {
    const reads = run([call("read", { path: "a" }), call("read", { path: "b" })]);
    expect(reads).toMatchTrajectory(["read", { name: "read", args: { path: "a" } }], { mode: "unordered" });
  });

  test.each([
    [
      "exact",
      { flight: { seat: /A$/, id: expect.any(String) }, note: "window" },
      { flight: { id: "AF1" }, note: "window" },
    ],
    ["superset", { flight: { id: "AF1" } }, { flight: { id: "AF2" } }],
    [
      "subset",
      { flight: { id: "AF1", seat: "4A", meal: "fish" }, note: "window" },
      { flight: { id: "AF1", seat: "4A" } },
    ],
    [["flight.id"], { flight: { id: "AF1", seat: "9F" } }, { flight: { id: "AF2", seat: "4A" } }],
    [(actual, reference) => actual.note.startsWith(reference.note), { note: "win" }, { note: "window seat" }],
  ])("compares arguments by the rule %s", (rule, fitting, other) => {
    for (const options of [{ args: rule }, { args: "ignore", argsByTool: { book: rule } }]) {
      expect(booking).toMatchTrajectory([{ name: "book", args: fitting }], { mode: "superset", ...options });
      expect(booking).not.toMatchTrajectory([{ name: "book", args: other }], { mode: "superset", ...options });
    }
  });

  test("looks at one agent of both runs", () => {
    const team = (name) => run([call("ask"), step({ agent: "helper", toolCalls: [call(name)] })]);
    expect(team("a")).toMatchTrajectory(team("b"), { agent: "main" });
    expect(team("a")).not.toMatchTrajectory(team("b"), { agent: "helper" });
  });

  test("names the step and the argument", () => {
    const failure = (...args) => thrown(() => expect(booking).toMatchTrajectory(...args));
    pin(failure(["search", "weather", { name: "book", args: { flight: { id: "AF1", seat: "9F" } } }]))
      .toMatchInlineSnapshot(`
      "Expected the agent to make exactly the reference's calls, in order.

      At the first difference, the reference has:
        call 3 of 3: "book" with { flight: { id: "AF1", seat: "9F" } }

      The run has:
        step 2: book { flight: { id: "AF1", seat: "4A" }, note: "window" }

      The nearest call, at step 2, differs:
        args.flight.seat: expected "9F", got "4A"
        args.note: expected nothing, got "window""
    `);
    pin(failure(["search"])).toMatchInlineSnapshot(`
      "Expected the agent to make exactly the reference's calls, in order.

      After the reference ends, the run has:
        step 1: weather { city: "Paris" }
        step 2: book { flight: { id: "AF1", seat: "4A" }, note: "window" }"
    `);
    pin(failure(["search", "weather", "book", "pay"])).toMatchInlineSnapshot(`
      "Expected the agent to make exactly the reference's calls, in order.

      At the first difference, the reference has:
        call 4 of 4: "pay"

      It made 3 tool calls:
        step 1: search { from: "OSL", to: "CDG" }
        step 1: weather { city: "Paris" }
        step 2: book { flight: { id: "AF1", seat: "4A" }, note: "window" }"
    `);
    pin(failure(["pay", "book", "search"], { mode: "unordered" })).toMatchInlineSnapshot(`
      "Expected the agent to make exactly the reference's calls, in any order.

      The run lacks 1 reference call:
        call 1 of 3: "pay"

      The reference lacks 1 call of the run:
        step 1: weather { city: "Paris" }"
    `);
  });

  test("is negated", () => {
    pin(thrown(() => expect(booking).not.toMatchTrajectory(["book"], { mode: "superset" }))).toMatchInlineSnapshot(`
      "Expected the agent not to make at least the reference's calls.

      It made 3 tool calls:
        step 1: search { from: "OSL", to: "CDG" }
        step 1: weather { city: "Paris" }
        step 2: book { flight: { id: "AF1", seat: "4A" }, note: "window" }"
    `);
  });

  test("refuses misuse", () => {
    const misuse = (...args) => thrownEitherWay(expect(booking), "toMatchTrajectory", ...args);
    pin(
      [
        misuse("search"),
        misuse(["search"], { mode: "loose" }),
        misuse([], { mode: "superset" }),
        misuse([{ name: "book", arguments: {} }]),
        misuse(booking, { argsByTool: { book: ["flight.di"] } }),
        misuse(booking, { argsByTool: { book: [] } }),
        misuse(booking, { args: async () => false }),
        misuse(run([], unreadable)),
      ].join("\n"),
    ).toMatchInlineSnapshot(`
      "[bad-configuration] toMatchTrajectory: calls: must be a Trajectory, or a list of calls, but it is "search".
      [bad-configuration] toMatchTrajectory: options.mode: must be one of strict, unordered, subset, superset, but it is "loose".
      [bad-configuration] toMatchTrajectory: every run is a superset of an empty reference.
      [bad-configuration] toMatchTrajectory: calls[0]: Unknown option "arguments". Use one of: name, args.
      [bad-configuration] toMatchTrajectory: no reference call has an argument at "flight.di". Check the path's spelling.
      [bad-configuration] toMatchTrajectory: options.argsByTool.book: must not be empty.
      [bad-configuration] toMatchTrajectory: a predicate must return true or false, but it returned a Promise.
      [bad-configuration] toMatchTrajectory: the reference has model calls that Retread cannot read."
    `);
  });

  test("answers only what the trajectory knows", () => {
    const partial = run([call("a")], unreadable);
    expect(partial).toMatchTrajectory(["a"], { mode: "superset" });
    expect(partial).not.toMatchTrajectory(["b"], { mode: "subset" });
    for (const mode of ["strict", "unordered", "subset"]) {
      pin(thrownEitherWay(expect(partial), "toMatchTrajectory", ["a"], { mode })).toMatch(/^\[inconclusive\]/);
    }
  });
});
