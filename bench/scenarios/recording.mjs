import { duration, measure, table, target } from "../support/measure.mjs";
import { createProject, RETREAD_CONFIG } from "../support/project.mjs";
import { withProvider } from "../support/provider.mjs";
import { workload } from "../support/workload.mjs";

const DIRECT = `
import { test } from "vitest";
import { timeFirstBytes } from "./lib/first-byte.mjs";
test("direct", { timeout: 0 }, timeFirstBytes);`;

const RECORDED = `
import { benchCase, defineHarness } from "vitest-retread";
import { timeFirstBytes } from "./lib/first-byte.mjs";
benchCase("recorded", { harness: defineHarness({ name: "timer", run: timeFirstBytes }), prompt: "Go", checkReplay: false });`;

export async function recording(context) {
  const conversations = workload(context, context.scaled(30));
  const results = await withProvider({ answer: () => "One moment, please." }, (url) => {
    const firstByte = (files, env) => async () => {
      const project = createProject(context, { ...files, "settings.json": { url, conversations } });
      await project.vitest({ env });
      return project.json("first-byte.json");
    };
    return measure(context.rounds, {
      Recording: firstByte(
        { "vitest.config.mjs": RETREAD_CONFIG, "a.bench-case.ts": RECORDED },
        { RETREAD_MODE: "record" },
      ),
      "Without Retread": firstByte({ "a.test.ts": DIRECT }),
    });
  });
  const added = results.Recording.p50 - results["Without Retread"].p50;
  return [
    table(
      ["", "Median wait for a call's first byte"],
      Object.entries(results).map(([name, time]) => [name, duration(time)]),
    ),
    target("at most 2 ms more", `${added.toFixed(2)} ms`, added <= 2),
  ];
}
