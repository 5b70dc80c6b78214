// A planner, a developer and QA build a program from SPEC.md, meet a regression, roll back, and fix it.
// The model is scripted. The tools, the checks and git are real.
import { expect } from "vitest";
import { benchCase, verify } from "vitest-retread";
import { harnessOfHarness } from "vitest-retread/loop";
import { hiddenTests, options, script, specification } from "./team.ts";

benchCase(
  "loop-builds-stats",
  { harness: harnessOfHarness({ ...options, score: hiddenTests }), prompt: specification, script },
  async ({ trajectory }) => {
    expect(JSON.parse(trajectory.finalResponse)).toMatchObject({
      stop: "complete",
      iterations: [{ decision: "accepted" }, { decision: "rolled-back" }, { decision: "accepted" }],
    });
    expect(trajectory.agents.map(({ name }) => name)).toEqual(["planner", "developer", "qa"]);
    await verify.compiled(trajectory, hiddenTests);
  },
);
