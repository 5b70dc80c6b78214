import { expect as pin, test } from "vitest";
import { coding, failing, team, unsettled } from "./runs.ts";
import { call, run, step, thrown, thrownEitherWay, underBothExpects, unreadable } from "./support.ts";

underBothExpects("toCallToolsInOrder", (expect) => {
  test("passes with other calls in between", () => {
    expect(coding).toCallToolsInOrder(["read_file", { name: "shell", result: { exitCode: 0 } }]);
    expect(coding).not.toCallToolsInOrder(["shell", "shell"]);
    expect(team).not.toCallToolsInOrder(["delegate", "search"], { agent: "main" });
  });

  test("fails", () => {
    pin(thrown(() => expect(coding).toCallToolsInOrder(["write_file", "read_file"]))).toMatchInlineSnapshot(`
      "Expected the agent to call "write_file", then "read_file".

      It did not call "read_file" after write_file at step 2.

      It made 3 tool calls:
        step 1: read_file { path: "sum.ts" }
        step 2: write_file { path: "sum.ts", content: "a + b", options: { mode: 420, flags: ["w"] } }
        step 3: shell { command: "node --test" }"
    `);
    pin(thrown(() => expect(coding).toCallToolsInOrder([{ name: "shell", args: { command: "npm test" } }]))).toContain(
      'args.command: expected "npm test", got "node --test"',
    );
  });

  test("is negated", () => {
    pin(thrown(() => expect(coding).not.toCallToolsInOrder([/^read/, "shell"]))).toMatchInlineSnapshot(`
      "Expected the agent not to call /^read/, then "shell".

      It made those calls in that order:
        step 1: read_file { path: "sum.ts" }
        step 3: shell { command: "node --test" }"
    `);
  });

  test("refuses misuse, and what it cannot know", () => {
    const misuse = (...args) => thrownEitherWay(expect(coding), "toCallToolsInOrder", ...args);
    pin(
      [
        misuse([]),
        misuse("read_file", { agent: "main" }),
        misuse([{ name: "shell", arguments: {} }]),
        misuse([{}]),
      ].join("\n"),
    ).toMatchInlineSnapshot(`
      "[bad-configuration] toCallToolsInOrder: calls: must not be empty.
      [bad-configuration] toCallToolsInOrder: calls: must be a list, but it is "read_file".
      [bad-configuration] toCallToolsInOrder: calls[0]: Unknown option "arguments". Use one of: name, args, result.
      [bad-configuration] toCallToolsInOrder: calls[0].name: is missing. It must be text, or a regular expression."
    `);
    pin(thrownEitherWay(expect(run([], unreadable)), "toCallToolsInOrder", ["a"])).toMatch(/^\[inconclusive\]/);
  });
});

underBothExpects("toOnlyCallTools", (expect) => {
  test("passes", () => {
    expect(coding).toOnlyCallTools([/_file$/, "shell", "unused"]);
    expect(run(["Hi"])).toOnlyCallTools([]);
    expect(team).toOnlyCallTools(["delegate"], { agent: "main" });
  });

  test("fails", () => {
    pin(thrown(() => expect(team).toOnlyCallTools(["delegate"]))).toMatchInlineSnapshot(`
      "Expected the agent to keep to the tools ["delegate"].

      It made 1 other call:
        step 2 (searcher): search { q: "x" }"
    `);
  });

  test("is negated", () => {
    expect(coding).not.toOnlyCallTools([]);
    pin(thrown(() => expect(unsettled).not.toOnlyCallTools(["shell"]))).toMatchInlineSnapshot(`
      "Expected the agent not to keep to the tools ["shell"].

      It made 1 tool call:
        step 1: shell { command: "ls" }"
    `);
  });

  test("refuses misuse, and what it cannot know", () => {
    pin(thrownEitherWay(expect(coding), "toOnlyCallTools", [""])).toMatchInlineSnapshot(
      `"[bad-configuration] toOnlyCallTools: names[0]: must not be empty."`,
    );
    pin(thrownEitherWay(expect(run([], unreadable)), "toOnlyCallTools", ["a"])).toMatch(/^\[inconclusive\]/);
  });
});

underBothExpects("toHaveNoToolErrors", (expect) => {
  test("passes", () => {
    expect(coding).toHaveNoToolErrors();
    expect(failing).toHaveNoToolErrors({ except: ["shell"] });
    expect(run([call("submit", {}, { status: "unanswered", result: undefined })])).toHaveNoToolErrors();
  });

  test("fails", () => {
    pin(thrown(() => expect(failing).toHaveNoToolErrors())).toMatchInlineSnapshot(`
      "Expected the agent to run without tool errors.

      1 call failed:
        step 1: shell { command: "ls /x" } → "ENOENT""
    `);
    expect(run([call("fly", {}, { status: "answered", unknown: true }), ...unsettled.steps])).not.toHaveNoToolErrors();
  });

  test("is negated", () => {
    pin(thrown(() => expect(team).not.toHaveNoToolErrors())).toMatchInlineSnapshot(`
      "Expected the agent not to run without tool errors.

      It made 2 tool calls:
        step 1: delegate {}
        step 2 (searcher): search { q: "x" }"
    `);
  });

  test("refuses misuse, and what it cannot know", () => {
    pin(thrownEitherWay(expect(coding), "toHaveNoToolErrors", "shell")).toMatchInlineSnapshot(
      `"[bad-configuration] toHaveNoToolErrors: options: must be an object, but it is "shell"."`,
    );
    pin(thrownEitherWay(expect(unsettled), "toHaveNoToolErrors")).toMatchInlineSnapshot(`
      "[inconclusive] Expected the agent to run without tool errors, but that cannot be judged.
      Nothing says whether 1 result was an error:
        step 1: shell { command: "ls" } → "ok"
      Give the harness isToolError(result), or wrap its tools with tool(name, fn)."
    `);
    pin(thrownEitherWay(expect(run([], unreadable)), "toHaveNoToolErrors")).toMatch(/^\[inconclusive\]/);
  });
});

underBothExpects("toMakeProgress", (expect) => {
  const [edit, check] = [call("edit", { line: 1 }), call("test", {}, { result: "1 failed" })];
  const polling = run([1, 2, 3, 4].map((n) => call("poll", {}, { result: `${n}0%` })));

  test("passes when calls or results change", () => {
    expect(polling).toMakeProgress();
    expect(run([check, edit, check, call("edit", { line: 2 }), check, check])).toMakeProgress();
    expect(run(["a", "b", "c"].map((agent) => step({ agent, toolCalls: [check] })))).toMakeProgress();
    expect(run([0, 1, 2].map((conversation) => step({ conversation, toolCalls: [check] })))).toMakeProgress();
    expect(run([check, check, check])).toMakeProgress({ maxRepeats: 3 });
  });

  test("fails", () => {
    pin(thrown(() => expect(run([call("read"), edit, check, edit, check, edit, check, "Hm"])).toMakeProgress()))
      .toMatchInlineSnapshot(`
      "Expected the agent to make progress (the same calls at most 2 times in a row).

      It made these 2 calls 3 times in a row, up to step 7:
        step 2: edit { line: 1 } → "ok"
        step 3: test {} → "1 failed""
    `);
    expect(polling).not.toMakeProgress({ ignoreResults: true });
    expect(
      run([1, 2, 3].flatMap((n) => [call("read", { n }), step({ agent: "b", toolCalls: [check] })])),
    ).not.toMakeProgress();
  });

  test("is negated", () => {
    pin(thrown(() => expect(run([edit])).not.toMakeProgress())).toMatchInlineSnapshot(`
      "Expected the agent not to make progress (the same calls at most 2 times in a row).

      It made 1 tool call:
        step 1: edit { line: 1 }"
    `);
  });

  test("refuses misuse, and what it cannot know", () => {
    pin(thrownEitherWay(expect(coding), "toMakeProgress", { maxRepeats: 0 })).toMatchInlineSnapshot(
      `"[bad-configuration] toMakeProgress: options.maxRepeats: must be above 0, but it is 0."`,
    );
    pin(thrownEitherWay(expect(run([], unreadable)), "toMakeProgress")).toMatch(/^\[inconclusive\]/);
  });
});
