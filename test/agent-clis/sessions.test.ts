import { expect, onTestFinished, test } from "vitest";
import { clis } from "./clis.mjs";
import { createSessions } from "./sessions/machines.ts";

test.each(Object.keys(clis))("%s replays a whole coding session on another machine", async (name) => {
  const project = createSessions(name, ["whole"]);
  onTestFinished(() => project.remove());
  expect(await project.record()).toMatchObject([{ fault: false }]);
  const [{ fault, commandOutputs }] = await project.replayElsewhere();
  expect(fault).toBe(false);
  expect(commandOutputs).toContainEqual({ command: "ls -la", diff: expect.stringContaining("nobody") });
});
