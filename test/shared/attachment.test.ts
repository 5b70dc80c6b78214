import { expect, test } from "vitest";
import { Attachment, withGetter } from "../../src/shared/attachment.ts";

test("an attachment belongs to one object, and is in no copy or comparison", () => {
  const [first, second] = [new Attachment(), new Attachment()];
  const owner = { a: 1 };
  first.set(owner, "old");
  first.set(owner, "new");
  expect([first.get(owner), second.get(owner), first.get({ ...owner })]).toEqual(["new", undefined, undefined]);
  expect(owner).toStrictEqual({ a: 1 });
});

test("objects with a getter of one name each read their own value, when it is asked for", () => {
  let reads = 0;
  const [one, other] = ["one", "other"].map((value) => withGetter({ name: "" }, "name", () => (reads++, value)));
  expect(reads).toBe(0);
  expect([{ ...one }, structuredClone(other), Object.create(one).name]).toEqual([
    { name: "one" },
    { name: "other" },
    "one",
  ]);
});
