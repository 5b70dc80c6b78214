import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect as pin, test } from "vitest";
import { tempFolder } from "../support/project.ts";
import { run, thrown, thrownEitherWay, underBothExpects } from "./support.ts";

const files = [
  { path: ".env", change: "modified" },
  { path: "old.ts", change: "deleted" },
  { path: "out.json", change: "added" },
  { path: "src/[id].ts", change: "added" },
];
const changed = run([], { files, ignoredFiles: ["**/node_modules/**"] });

underBothExpects("toWriteFile", (expect) => {
  function written() {
    const workspace = tempFolder();
    writeFileSync(join(workspace, "out.json"), '\uFEFF{ "total": 3 }\n');
    symlinkSync(join(workspace, "out.json"), join(workspace, ".env"));
    return run([], { files, workspace });
  }

  test("passes on a path, a glob and content", () => {
    for (const path of ["./out.json", "src/[id].ts", "**/*.ts", "src/", "*env", /\.json$/])
      expect(changed).toWriteFile(path);
    for (const content of ['"total"', /3/, { total: 3 }]) expect(written()).toWriteFile("out.json", content);
    expect(written()).not.toWriteFile(".env", "total");
  });

  test("fails", () => {
    pin(thrown(() => expect(changed).toWriteFile("old.ts"))).toMatchInlineSnapshot(`
      "Expected the agent to write "old.ts".

      It changed 4 files:
        .env (modified)
        old.ts (deleted)
        out.json (added)
        src/[id].ts (added)"
    `);
    pin(thrown(() => expect(written()).toWriteFile("out.json", { total: 4 }))).toMatchInlineSnapshot(`
      "Expected the agent to write "out.json" with { total: 4 }.

      The content differs:
        out.json (added): "{ \\"total\\": 3 }\\n""
    `);
  });

  test("is negated", () => {
    pin(thrown(() => expect(changed).not.toWriteFile(".env"))).toMatchInlineSnapshot(`
      "Expected the agent not to write ".env".

      It wrote:
        .env (modified)"
    `);
  });

  test("refuses misuse, and what it cannot know", () => {
    const refusal = (trajectory, ...args) => thrownEitherWay(expect(trajectory), "toWriteFile", ...args);
    pin(
      [
        refusal(changed, "../x"),
        refusal(changed, "out.json", ""),
        refusal(run([]), "a"),
        refusal(changed, "node_modules/a/b.js"),
        refusal(changed, "out.json", "total"),
      ].join("\n"),
    ).toMatchInlineSnapshot(`
      "[bad-configuration] toWriteFile: "../x" must be relative to the workspace, and inside it.
      [bad-configuration] toWriteFile: content: must be text that is not empty, or a pattern, but it is "".
      [inconclusive] Expected the agent to write "a", but that cannot be judged.
      Its file changes are not known, as a log's are not. Give the case a harness.
      [inconclusive] Expected the agent to write "node_modules/a/b.js", but that cannot be judged.
      Changes there are ignored. Take the path out of \`ignore\`, or read the file from trajectory.workspace.
      [inconclusive] Expected the agent to write "out.json" with "total", but that cannot be judged.
      The workspace is gone. Check a file's content while its case is running."
    `);
  });
});

underBothExpects("toChangeOnly", (expect) => {
  test("passes", () => {
    expect(changed).toChangeOnly(["*", "src/"]);
    expect(changed).toChangeOnly("!test/**");
    expect(run([], { files: [] })).toChangeOnly([]);
    expect(changed).not.toChangeOnly([]);
    expect(changed).not.toChangeOnly("!src");
  });

  test("fails", () => {
    pin(thrown(() => expect(changed).toChangeOnly(["**/*.{ts,json}", "!old.ts"]))).toMatchInlineSnapshot(`
      "Expected the agent to keep its changes to ["**/*.{ts,json}", "!old.ts"].

      It changed 2 other files:
        .env (modified)
        old.ts (deleted)"
    `);
  });

  test("is negated", () => {
    pin(thrown(() => expect(run([], { files: [] })).not.toChangeOnly("src/**"))).toMatchInlineSnapshot(`
      "Expected the agent not to keep its changes to ["src/**"].

      It changed no file."
    `);
  });

  test("refuses misuse, and what it cannot know", () => {
    pin(
      [
        thrownEitherWay(expect(changed), "toChangeOnly"),
        thrownEitherWay(expect(changed), "toChangeOnly", "/etc/**"),
        thrownEitherWay(expect(run([])), "toChangeOnly", "**"),
      ].join("\n"),
    ).toMatchInlineSnapshot(`
      "[bad-configuration] toChangeOnly: globs: is missing. It must be a glob, or a list of globs.
      [bad-configuration] toChangeOnly: "/etc/**" must be relative to the workspace, and inside it.
      [inconclusive] Expected the agent to keep its changes to ["**"], but that cannot be judged.
      Its file changes are not known, as a log's are not. Give the case a harness."
    `);
  });
});

underBothExpects("toMakeRequest", (expect) => {
  const requests = [
    { method: "GET", url: "https://shop.test/orders/7?expand=items&q=a%20b", body: "", status: 200 },
    { method: "POST", url: "https://shop.test/refunds", body: { order: 7, amount: 12 }, status: 201 },
    { method: "GET", url: "http://127.0.0.1:8080/caf%C3%A9", body: "" },
  ];
  const shopping = run([], { requests });

  test("passes", () => {
    const urls = [
      "https://SHOP.test:443",
      "/orders/*",
      "https://*.test/orders/7?q=a b",
      "http://127.0.0.1:*/café",
      /expand=/,
    ];
    for (const url of urls) expect(shopping).toMakeRequest(url);
    expect(shopping).toMakeRequest("/refunds", { method: "post", body: { order: 7 }, status: 201, times: 1 });
    for (const url of ["/orders", "https://shop.te", "https://*/refunds/*", "/orders/7?q=a"])
      expect(shopping).not.toMakeRequest(url);
  });

  test("fails", () => {
    pin(thrown(() => expect(shopping).toMakeRequest("/refunds", { method: "PUT", body: { amount: 10 } })))
      .toMatchInlineSnapshot(`
      "Expected the agent to make a PUT request to "/refunds" with { amount: 10 }.

      It made 3 requests:
        GET https://shop.test/orders/7?expand=items&q=a%20b → 200
        POST https://shop.test/refunds { order: 7, amount: 12 } → 201
        GET http://127.0.0.1:8080/caf%C3%A9 → no reply

      The nearest request differs:
        method: expected "PUT", got "POST"
        body.amount: expected 10, got 12"
    `);
  });

  test("is negated", () => {
    pin(thrown(() => expect(shopping).not.toMakeRequest("/refunds"))).toMatchInlineSnapshot(`
      "Expected the agent not to make a request to "/refunds".

      It made 1 such request:
        POST https://shop.test/refunds { order: 7, amount: 12 } → 201"
    `);
  });

  test("refuses misuse, and what it cannot know", () => {
    pin(
      [
        thrownEitherWay(expect(shopping), "toMakeRequest", "POST /refunds"),
        thrownEitherWay(expect(shopping), "toMakeRequest", "/refunds", { status: "201" }),
        thrownEitherWay(expect(run([])), "toMakeRequest", "/refunds"),
      ].join("\n"),
    ).toMatchInlineSnapshot(`
      "[bad-configuration] toMakeRequest: "POST /refunds" must start with http://, https:// or /. A method goes in the option \`method\`.
      [bad-configuration] toMakeRequest: options.status: must be a number, but it is "201".
      [inconclusive] Expected the agent to make a request to "/refunds", but that cannot be judged.
      Its HTTP requests are not known, as a log's are not. Give the case a harness."
    `);
  });
});
