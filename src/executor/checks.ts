import type { Call } from "../cassette/types.ts";
import { RetreadError } from "../shared/errors.ts";
import { LEVELS } from "../verify/levels.ts";
import { linkRun } from "../verify/run-link.ts";
import type { Verdict, VerificationLevel } from "../verify/types.ts";
import type { Execution } from "./execution.ts";
import { findOutage } from "./outage.ts";
import type { Judge } from "./recording.ts";

/** What a trial's checks did: their verdicts, their judges and the files that they read. */
export class Checks {
  readonly verdicts: Verdict[] = [];
  readonly dependencies: string[] = [];
  /** The judges that got their answers, for the check replay. */
  readonly judges: Judge[] = [];
  readonly #execution: Execution;
  readonly #pending: Promise<unknown>[] = [];
  #rejection: unknown;

  constructor(execution: Execution) {
    this.#execution = execution;
    linkRun(execution.trajectory, {
      caseDir: execution.plan.caseDir,
      signal: execution.controller.signal,
      addVerdict: (verdict) => void this.verdicts.push(verdict),
      dependOn: (path) => void this.dependencies.push(path),
      track: (work) => void this.#pending.push(work.catch((error: unknown) => (this.#rejection ??= error))),
      judge: async (work) => {
        const number = this.judges.push(work);
        try {
          return await execution.judge(work, number);
        } finally {
          // Whatever the judge made of a refusal or an outage, it is no verdict.
          // oxlint-disable-next-line no-unsafe-finally
          if (this.judgeFailure) throw this.judgeFailure;
        }
      },
    });
  }

  get judgeCalls(): Call[] {
    return this.#execution.session.calls.filter(({ judge }) => judge);
  }

  get judgeFailure(): RetreadError | undefined {
    const { session, plan } = this.#execution;
    const refusal = session.refusals.judge;
    if (plan.mode === "ablate" && refusal?.failureClass === "divergence") {
      return new RetreadError(
        "inconclusive",
        `The judge's evidence changed, so its recorded verdict does not hold for this ablation.\n${refusal.message}`,
      );
    }
    return refusal ?? (plan.spec.options.allowProviderErrors ? undefined : findOutage(this.judgeCalls)?.error);
  }

  /** Waits for the verifications that nobody awaited. */
  async settle(): Promise<void> {
    while (this.#pending.length > 0) await Promise.all(this.#pending.splice(0));
  }

  /** A pass rests on its strongest evidence, and a failure on the strongest that failed. */
  get level(): VerificationLevel {
    const failed = this.verdicts.filter(({ outcome }) => outcome === "fail");
    const deciding = failed.length > 0 ? failed : this.verdicts.filter(({ outcome }) => outcome === "pass");
    return LEVELS.find((level) => deciding.some((verdict) => verdict.level === level)) ?? "none";
  }

  /** Why checks that threw nothing are still no pass. */
  objection(): unknown {
    if (this.#rejection !== undefined) return this.#rejection;
    const { trajectory, plan, session, traffic, facts } = this.#execution;
    const verdict =
      this.verdicts.find(({ outcome }) => outcome === "inconclusive") ??
      this.verdicts.find(({ outcome }) => outcome === "fail");
    if (verdict)
      return new RetreadError(
        verdict.outcome === "fail" ? "failed-verification" : "inconclusive",
        `${verdict.name}: ${verdict.reason}`,
      );
    if (facts.inconclusive) return new RetreadError("inconclusive", facts.inconclusive);

    const unused = traffic.goesLive.model || plan.mode === "ablate" ? [] : session.unused("judge");
    if (unused.length > 0) return session.misses.explainUnused(unused);
    const leftOver = plan.mode === "ablate" ? undefined : traffic.model?.standIn.leftOver();
    if (leftOver !== undefined) return new RetreadError("divergence", leftOver);

    const { allowUnknownTools: allowed = [] } = plan.spec.options;
    const unknown = trajectory.toolCalls.find(
      (call) => call.unknown && allowed !== true && !(allowed && allowed.includes(call.name)),
    );
    if (unknown) {
      const name = JSON.stringify(unknown.name);
      const step = trajectory.steps.findIndex(({ toolCalls }) => toolCalls.includes(unknown)) + 1;
      return new RetreadError(
        "failed-check",
        `At step ${step} the model called the tool ${name}, which the harness does not have. If the case expects that, add allowUnknownTools: [${name}].`,
      );
    }

    const least = plan.spec.settings.minVerification ?? "none";
    if (LEVELS.indexOf(this.level) <= LEVELS.indexOf(least)) return undefined;
    return new RetreadError(
      "inconclusive",
      `This pass rests on the verification level "${this.level}", and minVerification asks for "${least}" or stronger. Add such a verification to the case.`,
    );
  }
}
