import { RetreadError } from "../shared/errors.ts";
import { Execution } from "./execution.ts";
import { scriptOf } from "./routing.ts";
import { runHarness } from "./run-harness.ts";

/**
 * A log has had no check replay, so a run on it pairs any two ids that stand in the same place. This runs the harness
 * again, and throws if it gives one of them twice: that id is then a constant that changed.
 */
export async function confirmFreshIds({ trial, recorder: { routing, volatile } }: Execution): Promise<void> {
  if (volatile.ids.numbers.size === 0 || !(trial.options.checkReplay ?? trial.settings.checkReplay)) return;
  const second = new Execution(trial, { ...routing, script: await scriptOf(trial, false) });
  await runHarness(second).finally(() => second.discard());
  for (const logged of volatile.ids.numbers.keys()) {
    const current = volatile.renamings.pairs.get(logged);
    if (current !== second.recorder.volatile.renamings.pairs.get(logged)) continue;
    throw new RetreadError(
      "divergence",
      `Divergence from ${trial.shown(trial.log!)}: where the log has the id ${logged}, this run has ${current} every time.\n` +
        "If that id may differ, add a pattern for it to the case's volatile list.",
    );
  }
}
