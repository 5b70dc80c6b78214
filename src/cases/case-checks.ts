import { asError } from "../executor/run-checks.ts";
import type { TrialChecks } from "../executor/types.ts";
import { namedScoresOf } from "../executor/verdict.ts";
import { withGetter } from "../shared/attachment.ts";
import { configError, messageOf, RetreadError } from "../shared/errors.ts";
import type { Collected } from "../verify/collect-results.ts";
import type { CaseDefinition, TestHost } from "./types.ts";

/** The checks that a `benchCase` makes of one trial. */
export function caseChecks(definition: CaseDefinition, trial: number, host: TestHost): TrialChecks {
  const { id, programmaticCollect: option, variant, check } = definition;
  return {
    needsNoTimeout: !check && !definition.scorers && option === undefined,
    async run(trajectory) {
      // The scorers come first, so that a trial which fails its check has its scores too.
      const verdicts = definition.scorers
        ? await (await import("../scorers/run-scorers.ts")).runScorers(trajectory, definition)
        : [];
      const collected =
        option === undefined || option === false
          ? undefined
          : (await import("../verify/programmatic-collect.ts")).programmaticCollect(trajectory, option);
      const scores = namedScoresOf(verdicts) ?? {};
      const context = withGetter({ trajectory, trial, variant, scores }, "collected", (): Collected => {
        if (collected) return collected;
        throw configError(`The check of "${id}" reads \`collected\`, which needs the programmaticCollect option.`);
      });
      const errors: unknown[] = [];
      try {
        await check?.(context);
      } catch (error) {
        errors.push(asError(error));
      }
      const failure = asOne([...host.takeSoftErrors(), ...errors]);
      if (failure) throw failure;
    },
  };
}

/** Several failures as one. One of a known class stands alone, so that failed assertions do not hide it. */
export function asOne(errors: unknown[]): unknown {
  if (errors.length <= 1) return errors[0];
  const known = errors.find((error) => error instanceof RetreadError);
  return known ?? new AggregateError(errors, errors.map(messageOf).join("\n"));
}
