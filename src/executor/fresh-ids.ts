import { RetreadError } from "../shared/errors.ts";
import { Execution } from "./execution.ts";
import { standInFor } from "./plan.ts";

/**
 * A log has had no check replay, so a run on it pairs any two ids that stand in the same place. This runs the harness
 * again, and throws if it gives one of them twice: that id is then a constant that changed.
 */
export async function confirmFreshIds(first: Execution): Promise<void> {
  const { plan, traffic, volatile } = first;
  if (!(plan.spec.options.checkReplay ?? plan.spec.settings.checkReplay)) return;
  const second = new Execution(plan, { ...traffic, model: await standInFor(plan, false) });
  try {
    await second.run();
  } finally {
    await second.close();
    second.workspace.remove();
  }
  for (const logged of volatile.ids.numbers.keys()) {
    const current = volatile.renamings.pairs.get(logged);
    if (current !== second.volatile.renamings.pairs.get(logged)) continue;
    throw new RetreadError(
      "divergence",
      `Divergence from ${plan.shown(plan.log!)}: where the log has the id ${logged}, this run has ${current} every time.\n` +
        "If that id may differ, add a pattern for it to the case's volatile list.",
    );
  }
}
