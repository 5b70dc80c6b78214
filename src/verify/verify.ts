import type { AnyHarness } from "../harness/types.ts";
import { isObject } from "../shared/json.ts";
import type { Trajectory } from "../trajectory/types.ts";
import type { CompiledOptions } from "./compiled.ts";
import { runVerification, type VerifyOptions } from "./run-verification.ts";
import type { ExternalOptions } from "./external.ts";
import type { Judge } from "./judge-types.ts";
import type { ModelSelfOptions } from "./model-self.ts";
import type { Verdict } from "./types.ts";
import type { JudgesOptions, VoteOptions, VoteVerdict } from "./vote.ts";

/** The options of a call that gives them as one object, or gives the one called `main` alone and the rest after it. */
function optionsOf<Options>(main: string, first: unknown, rest: object | undefined): Options {
  const isAlone =
    !isObject(first) || first instanceof RegExp || typeof (first as Partial<AnyHarness>).run === "function";
  return { ...(isAlone ? { [main]: first } : (first as object)), ...rest } as Options;
}

/**
 * The four levels of verification, strongest first. Each resolves to a passing verdict, and otherwise fails the case.
 *
 * @example
 * await verify.compiled(trajectory, { command: ["node", "--test"], files: "hidden-tests" });
 */
export const verify = {
  /** Runs an outside program, such as a compiler or a test suite, on a frozen copy of the workspace. */
  compiled(
    this: void,
    trajectory: Trajectory,
    command: CompiledOptions | CompiledOptions["command"],
    more?: Omit<CompiledOptions, "command">,
  ): Promise<Verdict> {
    const options = optionsOf<CompiledOptions>("command", command, more);
    return runVerification(trajectory, options, async () =>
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
    const options = optionsOf<ExternalOptions>("judge", judge, more);
    return runVerification(trajectory, options, async () =>
      (await import("./external.ts")).externalVerdict(trajectory, options),
    );
  },

  /** Counts several independent judges or outputs against a quorum. A tie is no pass. */
  vote(
    this: void,
    trajectory: Trajectory,
    judges: Judge[] | VoteOptions,
    more?: Omit<JudgesOptions, "judges">,
  ): Promise<VoteVerdict> {
    const options = optionsOf<VoteOptions>("judges", judges, more);
    return runVerification(trajectory, options, async () =>
      (await import("./vote.ts")).voteVerdict(trajectory, options),
    );
  },

  /** Takes the agent's own word. This is the weakest evidence, and reports say so. */
  modelSelf(
    this: void,
    trajectory: Trajectory,
    success?: ModelSelfOptions | ModelSelfOptions["success"],
    more?: VerifyOptions,
  ): Promise<Verdict> {
    const options = optionsOf<ModelSelfOptions>("success", success, more);
    return runVerification(trajectory, options, async () =>
      (await import("./model-self.ts")).modelSelfVerdict(trajectory, options),
    );
  },
};
