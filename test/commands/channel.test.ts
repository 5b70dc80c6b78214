import fc from "fast-check";
import { expect, test } from "vitest";
import { commandChannel, textOf } from "../../src/network/channels/command/index.ts";
import { ModelCommands } from "../../src/network/channels/command/model-commands.ts";
import { occurrences } from "../../src/shared/edits.ts";

test("a secret is hidden however the two streams cut it up", () => {
  const pieces = fc.array(fc.tuple(fc.constantFrom(1, 2), fc.constantFrom("a", "b", "ab", "ba", "abab", "c")));
  const hide = (text) => occurrences(text, "aba", "#");
  fc.assert(
    fc.property(pieces, (output) => {
      const stored = commandChannel.store({ reply: { output } }, hide).output;
      for (const stream of [1, 2]) expect(textOf(stored, stream)).toBe(textOf(output, stream).replaceAll("aba", "#"));
    }),
    { seed: 1 },
  );
});

test.for([
  [{ command: "ls -la\n" }, ["/bin/sh", "-c", "ls -la"], true],
  [{ command: ["bash", "-lc", "ls"] }, ["bash", "-lc", "ls"], true],
  [{ command: "grep 'a b' x" }, ["grep", "a b", "x"], true],
  [{ argv: ["grep", "a b"] }, ["grep", "a b"], true],
  [{ program: "git", args: ["log", "-1"] }, ["git", "log", "-1"], true],
  [{ pattern: "total" }, ["sh", "-c", "grep total"], false],
  [{ args: ["log"] }, ["git", "log"], false],
  [{ command: "ls" }, ["sh", "-c", "cd src && ls"], false],
  [{ command: "ls" }, ["ls", "-a"], false],
])("with the arguments %j, %j is the model's: %s", ([args, argv, isModels]) => {
  const commands = new ModelCommands([{ decoded: { toolCalls: [{ args }] } }]);
  expect(commands.claim({ argv }) !== undefined).toBe(isModels);
  expect(commands.claim({ argv })).toBeUndefined();
});
