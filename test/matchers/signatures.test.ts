import { expect as pin, test } from "vitest";
import { call, run, thrownEitherWay, underBothExpects } from "./support.ts";

const trajectory = run([call("read", { path: "a" }), call("repeat", { times: 2 }), "Done."], {
  files: [
    { path: "a.ts", change: "added" },
    { path: "b.ts", change: "added" },
  ],
  requests: [{ method: "POST", url: "http://shop.test/orders", body: "", status: 200 }],
});

underBothExpects("a matcher's arguments", (expect) => {
  test("may be written in a shorter form", () => {
    expect(trajectory).toCallToolsInOrder("read", /^rep/);
    expect(trajectory).not.toCallToolsInOrder("repeat", "read");
    expect(trajectory).toOnlyCallTools("repeat", "read");
    expect(trajectory).not.toOnlyCallTools("read");
    expect(trajectory).toChangeOnly("a.ts", "b.ts");
    expect(trajectory).toMatchTrajectory(["repeat", "read"], "unordered");
    expect(trajectory).not.toMatchTrajectory(["repeat", "read"], "strict");
    expect(trajectory).toMakeRequest({ method: "POST", url: "/orders" });
    expect(trajectory).not.toMakeRequest({ method: "GET", url: "/orders" });
  });

  test("are never ignored", () => {
    pin(thrownEitherWay(expect(trajectory), "toRespondWith", "Done", { exact: true })).toBe(
      "[bad-configuration] toRespondWith: it takes 1 argument, so { exact: true } has no use.",
    );
    pin(thrownEitherWay(expect(trajectory), "toDelegateTo", "writer", /draft/)).toBe(
      "[bad-configuration] toDelegateTo: options: must be an object, but it is a regular expression.",
    );
  });

  test.each([{ times: 1 }, { args: { path: "a" } }, "repeat"])("are not the misplaced %j", (options) => {
    pin(thrownEitherWay(expect(trajectory), "toCallTool", "read", options)).toContain(
      "stands where the tool's arguments go",
    );
    expect(trajectory).not.toCallTool("read", options, {});
    expect(trajectory).toCallTool("repeat", { times: 2 });
  });

  test("include a time limit, which a scripted run can meet", () => {
    const scripted = run(["Done."], { scripted: true, harnessMs: 1500 });
    expect(scripted).toStayWithin({ seconds: 2 });
    expect(scripted).not.toStayWithin({ seconds: 1 });
  });

  test("include a JSON Schema, whose keywords are checked at every depth", () => {
    const schema = (n) => ({ type: "object", properties: { maximun: { anyOf: [n] } } });
    const answer = run(['{"maximun": 3}']);
    expect(answer).toRespondWithJson(schema({ type: "number", "x-unit": "kg", default: { any: 1 } }));
    pin(thrownEitherWay(expect(answer), "toRespondWithJson", schema({ maximun: 1 }))).toContain(
      'unknown keyword "maximun"',
    );
  });

  test("include a trajectory whose calls are all in its steps", () => {
    pin(thrownEitherWay(expect({ ...trajectory, steps: [] }), "toOnlyCallTools", [])).toContain(
      "the trajectory lists 2 tool calls, and its steps hold 0.",
    );
  });
});
