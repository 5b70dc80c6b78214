import { symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { collectResults, handoffLoss } from "../../src/verify/index.ts";
import { programmaticCollect } from "../../src/verify/programmatic-collect.ts";
import { folderWith } from "./support.ts";

const Answer = z.object({ id: z.string(), value: z.number() });
const answer = (id, value = 1) => JSON.stringify({ id, value });

describe("collectResults", () => {
  test("reads single results, lists and lines, in the natural order of their ids", () => {
    const dir = folderWith({
      "z.json": `\uFEFF${answer("q1")}\r\n`,
      "team/a.JSON": `[${answer("q10")}, ${answer("q2")}]`,
      "b.jsonl": `${answer("q3")}\r\n\r\n${answer("q11")}\n`,
      "notes.md": "not a result",
    });
    expect(collectResults(dir, Answer, { expected: 5 })).toMatchObject({
      ids: ["q1", "q2", "q3", "q10", "q11"],
      problems: [],
    });
  });

  test("names what is missing, duplicated, invalid or unexpected", () => {
    const dir = folderWith({
      "1.json": answer("a"),
      "2.json": answer("a", 2),
      "3.jsonl": `${answer("x")}\n${answer("b", "one")}\n{"id":`,
      "4.json": Buffer.from(answer("é"), "latin1"),
    });
    symlinkSync(join(dir, "1.json"), join(dir, "5.json"));
    const collected = collectResults(dir, Answer, { expected: ["a", "b"] });
    expect(collected.results).toEqual([
      { id: "a", value: 1 },
      { id: "x", value: 1 },
    ]);
    expect(collected.problems).toEqual([
      "3.jsonl:2 is invalid: value: Invalid input: expected number, received string",
      expect.stringContaining("3.jsonl:3 is invalid: it is not JSON"),
      expect.stringMatching(/^4.json is invalid: .*utf-8/i),
      "5.json is invalid: it is not a regular file.",
      '"a" is duplicated: 1.json, 2.json',
      '"b" is missing',
      '"x" was not expected',
    ]);
  });

  test("takes a JSON Schema, and ids from another field or the file's name", () => {
    const dir = folderWith({ "a.json": '{"n": 7}', "b.json": '{"n": "7"}' });
    const schema = { type: "object", properties: { n: { type: "number" } } };
    expect(collectResults(dir, schema)).toMatchObject({
      ids: ["a"],
      invalid: [{ file: "b.json", problem: expect.stringMatching(/^n: /) }],
    });
    expect(collectResults(dir, schema, { id: "n" }).ids).toEqual(["7"]);
    expect(collectResults(dir, schema, { id: "key" }).invalid[0].problem).toContain("no id");
  });

  test("an id that JSON would round is invalid", () => {
    expect(collectResults(folderWith({ "a.json": '{"id": 9007199254740993}' })).problems[0]).toContain("too large");
  });

  test("a list is one result when the schema asks for lists", () => {
    expect(collectResults(folderWith({ "a.json": "[1, 2]" }), z.array(z.number())).results).toEqual([[1, 2]]);
  });

  test("finding nothing is a problem, which fails a case", () => {
    const trajectory = { workspace: folderWith() };
    expect(() => programmaticCollect(trajectory, true)).toThrow("there are no results in");
    expect(() => programmaticCollect(trajectory, { dir: "out", expected: 2 })).toThrow(
      "The results in out are not complete:\n- expected 2 results, and found 0",
    );
  });

  test("refuses options in place of a schema, and unknown options", () => {
    expect(() => collectResults(".", { expected: 3 })).toThrow("must be a Standard Schema");
    expect(() => collectResults(".", Answer, { expect: 3 })).toThrow(
      'Unknown option "expect". Did you mean "expected"?',
    );
  });
});

describe("handoffLoss", () => {
  test("373 answers of which 207 survive", () => {
    const produced = Array.from({ length: 373 }, (_, id) => ({ id, value: id * 2 }));
    const loss = handoffLoss(produced, produced.slice(0, 207));
    expect(loss.summary).toBe("207 of 373 kept (55.5%): 166 lost");
    expect(loss.lost).toHaveLength(166);
  });

  test("compares by id and value, so a right count is not enough", () => {
    const reported = [
      { id: "a", n: 1 },
      { id: "b", n: 2 },
      { id: "b", n: 9 },
      { id: "x", n: 3 },
    ];
    expect(handoffLoss(new Map(Object.entries({ a: 1, b: 2, c: 3 })), reported, { value: "n" })).toMatchObject({
      kept: 1,
      lost: ["c"],
      altered: [{ id: "b", produced: 2, reported: 9 }],
      invented: ["x"],
      duplicated: ["b"],
    });
  });

  test.each([
    [[], [], {}, "no produced results"],
    [[{ key: 1 }], [], {}, 'produced[0] has no id: {"key":1}'],
    [["a", "a"], [], {}, 'the id "a" was produced twice'],
    [["a"], "a", {}, "as a list or an object, not string"],
    [[{ id: 1 }], [{ id: 1 }], { value: "typo" }, "has no value to compare"],
  ])("refuses %j against %j", (produced, reported, options, message) => {
    expect(() => handoffLoss(produced, reported, options)).toThrow(message);
  });

  test("every produced result is kept, lost or altered, as a direct comparison finds", () => {
    const results = fc.dictionary(fc.constantFrom("a", "b", "c", "d"), fc.nat(2), { minKeys: 1 });
    const property = fc.property(results, results, (produced, reported) => {
      const { kept, lost, altered } = handoffLoss(produced, reported);
      const ids = Object.keys(produced);
      expect(kept).toBe(ids.filter((id) => produced[id] === reported[id]).length);
      expect(lost).toEqual(ids.filter((id) => !(id in reported)));
      expect(kept + lost.length + altered.length).toBe(ids.length);
    });
    fc.assert(property, { seed: 1 });
  });
});
