// The paper's controls, as variants of one case:
//
//   npx retread run --id loop-controls && npx retread compare
//
// The script decides these scores, so they show the method and are no evidence of quality.
import { benchCase, verify } from "vitest-retread";
import { harnessOfHarness } from "vitest-retread/loop";
import { hiddenTests, options, script, specification } from "./team.ts";

const harness = {
  full: harnessOfHarness(options),
  "no-plan-update": harnessOfHarness({ ...options, planUpdate: false }),
  "no-evidence": harnessOfHarness({ ...options, evidenceFeedback: false }),
  "no-warm-start": harnessOfHarness({ ...options, warmStart: false }),
  "plain-once": harnessOfHarness({ ...options, plain: "once" }),
  "plain-repeated": harnessOfHarness({ ...options, plain: "repeated" }),
};

benchCase("loop-controls", { harness, prompt: specification, script }, async ({ trajectory }) => {
  // Here half of the hidden tests are enough to pass, and the score tells the variants apart.
  await verify.compiled(trajectory, { ...hiddenTests, minScore: 0.5 });
});
