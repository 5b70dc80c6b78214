import type { Trajectory } from "../trajectory/types.ts";
import type { CompiledOptions } from "./compiled.ts";
import { conclude } from "./conclude.ts";
import type { ExternalOptions } from "./external.ts";
import type { Judge } from "./judge-types.ts";
import type { ModelSelfOptions } from "./model-self.ts";
import type { Verdict } from "./types.ts";
import type { VoteOptions, VoteVerdict } from "./vote.ts";

/**
 * The four levels of verification, strongest first. Each resolves to a passing verdict, and otherwise fails the case.
 *
 * @example
 * await verify.compiled(trajectory, { command: ["node", "--test"], files: "hidden-tests" });
 */
export const verify = {
  /** Runs an outside program, such as a compiler or a test suite, on a frozen copy of the workspace. */
  compiled(this: void, trajectory: Trajectory, options: CompiledOptions): Promise<Verdict> {
    return conclude(trajectory, options, async () =>
      (await import("./compiled.ts")).compiledVerdict(trajectory, options),
    );
  },

  /** Asks an independent function, harness or model judge. It is not shown the agent's own claims unless you ask. */
  external(
    this: void,
    trajectory: Trajectory,
    judge: Judge | ExternalOptions,
    more?: Omit<ExternalOptions, "judge">,
  ): Promise<Verdict> {
    const options =
      typeof judge === "function" || "run" in Object(judge)
        ? { judge: judge as Judge, ...more }
        : (judge as ExternalOptions);
    return conclude(trajectory, options, async () =>
      (await import("./external.ts")).externalVerdict(trajectory, options),
    );
  },

  /** Counts several independent judges or outputs against a quorum. A tie is no pass. */
  vote(this: void, trajectory: Trajectory, options: VoteOptions): Promise<VoteVerdict> {
    return conclude(trajectory, options, async () => (await import("./vote.ts")).voteVerdict(trajectory, options));
  },

  /** Takes the agent's own word. This is the weakest evidence, and reports say so. */
  modelSelf(this: void, trajectory: Trajectory, options: ModelSelfOptions = {}): Promise<Verdict> {
    return conclude(trajectory, options, async () =>
      (await import("./model-self.ts")).modelSelfVerdict(trajectory, options),
    );
  },
};
